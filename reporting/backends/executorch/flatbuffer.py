"""Reads a delegate's graph in place: flatc would take a second for each of a program's hundreds of delegates."""

from collections.abc import Iterator

from flatbuffers.number_types import Uint8Flags
from flatbuffers.table import Table

# XNNPACK's and Vulkan's graphs both have their values in the third field, each a table with one union.
_VALUES = 2


def field(index: int) -> int:
    """Where a table lists its field of this index."""
    return 4 + 2 * index


def inner(table: Table, index: int) -> Table:
    return Table(table.Bytes, table.Indirect(table.Pos + table.Offset(field(index))))


def graph_values(graph: bytes, member: int) -> Iterator[Table]:
    """Those that are this member of the union."""
    root = Table(graph, int.from_bytes(graph[:4], "little"))
    values = root.Offset(field(_VALUES))
    for index in range(root.VectorLen(values)):
        value = Table(graph, root.Indirect(root.Vector(values) + 4 * index))
        if value.GetSlot(field(0), 0, Uint8Flags) == member:
            yield inner(value, 1)
