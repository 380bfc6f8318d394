"""What the notebooks draw of each stage. They need no torch, so they cost a run little."""

from collections.abc import Callable
from dataclasses import replace

from reporting.notebook.pictures import graph, speech, weights
from reporting.present.canvas import Plot, styled
from reporting.results.schema import Results
from reporting.system.errors import BadInput
from reporting.system.schema import suggest

# Each returns a plot, or says why this run has none.
_PICTURES: dict[str, Callable[[Results], Plot | graph.Graphs | str]] = {
    "audio": speech.waveform_and_features,
    "rounding": weights.rounding,
    "sizes": weights.size_by_part,
    "graph": graph.before_and_after,
    "tokens": speech.tokens_over_audio,
}


class Note(str):
    def __repr__(self) -> str:
        return str(self)


def picture(results: Results, name: str, variant: str | None) -> Plot | graph.Graphs | Note:
    if name not in _PICTURES:
        raise BadInput(f"There is no picture {name!r}. The pictures are {', '.join(_PICTURES)}.")
    if variant is not None:
        names = [each.name for each in results.variants]
        if variant not in names:
            raise BadInput(f"The run has no variant {variant!r}.{suggest(variant, names)}")
        results = replace(results, variants=[results.variants[names.index(variant)]])
    with styled():
        drawn = _PICTURES[name](results)
    return Note(drawn) if isinstance(drawn, str) else drawn
