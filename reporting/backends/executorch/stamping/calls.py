"""Finds the template layers in a list of calls, be they a method's instructions or a delegate's operators."""

from collections.abc import Sequence

from reporting.backends.executorch.stamping.constants import CannotStamp
from reporting.parakeet.conformer import NORMS_PER_LAYER


def layer_spans(operators: Sequence[str], templates: int) -> list[range]:
    """A layer runs from its first layer norm through its last, and the next one starts there."""
    norms = [position for position, name in enumerate(operators) if "native_layer_norm" in name]
    if len(norms) != templates * NORMS_PER_LAYER:
        raise CannotStamp(f"{len(norms)} layer norms stand where {templates * NORMS_PER_LAYER} were expected")
    bounds = [norms[0], *(last + 1 for last in norms[NORMS_PER_LAYER - 1 :: NORMS_PER_LAYER])]
    return [range(bounds[index], bounds[index + 1]) for index in range(templates)]
