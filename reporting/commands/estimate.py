"""About how long a run under `decide_seconds` will take, said before it starts."""

from math import ceil

from reporting.backends.contract.variant import options_of
from reporting.measure.stats.speed import weights_of
from reporting.results.schema import Results
from reporting.system.cores import usable_cores

# Rough, for the real weights. An export keeps about two cores busy.
_EXPORT_MINUTES, _CALIBRATED_MINUTES = 2, 6


def time_needed(results: Results, decide_seconds: float) -> str:
    variants = [options_of(variant) for variant in results.variants if variant.status == "ok"]
    exports = [each for each in variants if not each.is_eager and not each.program]
    minutes = [_CALIBRATED_MINUTES if export.needs_audio else _EXPORT_MINUTES for export in exports]
    measuring = f"up to {ceil(decide_seconds / 60)} min to measure. It stops sooner once a pick is proven."
    if not minutes or weights_of(results) != "real":
        return f"This takes {measuring}"
    exporting = max(*minutes, ceil(sum(minutes) / max(1, len(usable_cores()) // 2)))
    return f"After any downloads, this takes about {exporting} min for exports that are not cached, then {measuring}"
