"""One encoder layer's operators as they were traced, and as lowering divided them."""

import json
from dataclasses import dataclass
from html import escape
from itertools import groupby

from reporting.backends.contract.recipe import LAYER_GRAPH
from reporting.results.schema import Results
from reporting.system.paths import cache_folder

_BOX = "display: inline-block; margin: 2px; padding: 2px 6px; border-radius: 4px; font-size: 12px; color: #1c2127"
_TRACED, _DELEGATE, _KERNEL = "#eceef1", "#cfe6f5", "#fbe3b5"


@dataclass(frozen=True, repr=False)
class Graphs:
    """Text that wraps reads better than a drawing of a hundred nodes."""

    variant: str
    traced: list[str]
    lowered: list[tuple[str | None, list[str]]]
    """In order: a delegate, or None for the runtime's own kernels, with the operators that it took."""

    def __repr__(self) -> str:
        taken = [operators for delegate, operators in self.lowered if delegate]
        left = sum(len(operators) for delegate, operators in self.lowered if not delegate)
        return (
            f"{self.variant}: {len(self.traced)} traced operators became {len(taken)} delegate calls that hold "
            f"{sum(map(len, taken))} operators, and {left} on the runtime's own kernels."
        )

    def _repr_html_(self) -> str:
        before = "".join(_box(_TRACED, "", [name]) for name in self.traced)
        after = "".join(_box(_DELEGATE if d else _KERNEL, d or "CPU kernels", names) for d, names in self.lowered)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>One encoder layer.</b> {escape(repr(self))}</p>'
            f"<p>As traced, in order:</p>{before}<p>After lowering:</p>{after}</div>"
        )


def before_and_after(results: Results) -> Graphs | str:
    for variant in reversed(results.variants):
        if variant.export and (file := cache_folder("exports") / variant.export.key / LAYER_GRAPH).is_file():
            return Graphs(variant.name, **json.loads(file.read_bytes()))
    return "No variant of this run was lowered to ExecuTorch on this machine, so there is no graph to show."


def _box(colour: str, heading: str, names: list[str]) -> str:
    runs = [(name, len(list(same))) for name, same in groupby(names)]
    text = " → ".join(f"{name} ×{count}" if count > 1 else name for name, count in runs)
    return f'<span style="{_BOX}; background: {colour}"><b>{escape(heading)}</b> {escape(text)}</span>'
