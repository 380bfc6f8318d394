"""Numbers and lists as the checks and the report write them."""

from collections.abc import Callable, Sequence
from math import floor, log10

from reporting.analysis.intervals import Estimate

ABSENT = "–"


def number(value: float | None) -> str:
    """Three significant digits, and never an exponent."""
    if value is None:
        return ABSENT
    rounded = float(f"{value:.3g}")
    decimals = max(0, 2 - floor(log10(abs(rounded)))) if 0 < abs(rounded) < 100 else 0
    return f"{value:,.{min(decimals, 4)}f}"


def milliseconds(seconds: float | None) -> str:
    return ABSENT if seconds is None else f"{number(seconds * 1000)} ms"


def duration(seconds: float | None) -> str:
    if seconds is None or seconds < 1:
        return milliseconds(seconds)
    return f"{number(seconds)} s" if seconds < 600 else f"{seconds / 60:,.0f} min"


def megabytes(size: float | None) -> str:
    return ABSENT if size is None else f"{number(size / 1e6)} MB"


def percent(fraction: float | None, decimals: int = 2) -> str:
    return ABSENT if fraction is None else f"{fraction * 100:.{decimals}f}%"


def signed(value: float, decimals: int) -> str:
    return f"{value:+z,.{decimals}f}".replace("-", "−")


def change(fraction: float) -> str:
    return f"{signed(fraction * 100, 1)}%"


def points(fraction: float) -> str:
    return f"{signed(fraction * 100, 2)} points"


def count(amount: int, noun: str, *, signed: bool = False) -> str:
    plural = "" if abs(amount) == 1 else "es" if noun.endswith("s") else "s"
    return f"{amount:{'+' if signed else ''},} {noun}{plural}".replace("-", "−", amount < 0)


def interval(estimate: Estimate, show: Callable[[float], str], joiner: str = "–") -> str:
    if estimate.low is None or estimate.high is None:
        return "no interval"
    return f"{show(estimate.low)}{joiner}{show(estimate.high)}"


def listing(items: Sequence[str], most: int = 3) -> str:
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
