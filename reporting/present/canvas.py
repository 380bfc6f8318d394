"""The figures' shared look, and their form in a page or a notebook."""

import html
import io
import textwrap
import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator
from matplotlib.transforms import Bbox

from reporting.analysis.entries import Entry
from reporting.present.escaping import one_line
from reporting.present.palette import marker_of, variant_colour
from reporting.present.wording import caveat

# Narrow, so that the labels can still be read when a phone scales it down.
WIDTH_INCHES = 4.3
LINE_INCHES, LINE_LETTERS, MOST_LINES = 0.19, 46, 3
INK, MUTED, RULE, WASH = "#1c2127", "#5b6570", "#e3e6ea", "#f1f3f5"
AMBER = "#8a5a00"
# matplotlib writes each colour into a style attribute, where these rules find it.
_DARK = {"#ffffff": "#14171b", INK: "#e6e9ed", MUTED: "#a3adb8", RULE: "#2e343c", WASH: "#242a31", AMBER: "#e8b84f"}
_DARK_RULES = "".join(
    f'[style*="{paint}: {light}"]{{{paint}:{dark}!important}}'
    for light, dark in _DARK.items()
    for paint in ("fill", "stroke")
)
STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "parakeet-report",
    "text.parse_math": False,
    "font.size": 9.5,
    "font.sans-serif": ["Helvetica Neue", "Segoe UI", "Arial", "DejaVu Sans"],
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#aab1b9",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    alt: str
    svg: bytes
    figure: Figure

    @property
    def source(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"

    def _repr_html_(self) -> str:
        title, caption, alt = map(html.escape, (self.title, self.caption, self.alt))
        return f'<figure><b>{title}</b><br><img src="{self.source}" alt="{alt}"><p>{caption}</p></figure>'

    def __repr__(self) -> str:
        return f"<Plot: {self.title}>"


@contextmanager
def styled() -> Iterator[None]:
    """Shuts out the user's own matplotlib settings, so that a report is a function of its results."""
    with style.context(["default", STYLE]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def new_figure(height: float, legend: list[Entry] | None = None) -> Figure:
    labels = [label_of(entry) for entry in legend or []]
    columns = 2 if sum(sorted(map(len, labels))[-2:]) <= LINE_LETTERS - 2 else 1
    lines = -(-sum(label.count("\n") + 1 for label in labels) // columns)
    figure = Figure(figsize=(WIDTH_INCHES, height + LINE_INCHES * lines), layout="constrained")
    if legend:
        handles = [Line2D([], [], linestyle="", **mark_of(entry)) for entry in legend]
        spacing = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 1, "labelspacing": 0.4, "borderpad": 0}
        figure.legend(handles, labels, loc="outside lower left", ncols=columns, **spacing)
    return figure


def finish(figure: Figure, title: str, caption: str, alt: str, stand_in: str = "") -> Plot:
    if stand_in:
        figure.suptitle(stand_in.capitalize(), x=0.99, ha="right", fontsize="medium", color=AMBER)
    _fix_layout(figure)
    stream = io.BytesIO()
    figure.savefig(
        stream, format="svg", dpi=160, metadata={"Date": None, "Creator": None, "Format": None, "Type": None}
    )
    svg = stream.getvalue().replace(
        b"</style>", f"@media(prefers-color-scheme:dark){{{_DARK_RULES}}}</style>".encode(), 1
    )
    return Plot(title, caption, one_line(f"{title}. {alt}"), svg, figure)


def _fix_layout(figure: Figure) -> None:
    """The solver's last digits vary between processes, and the SVG's ids are hashes of them."""
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    for axes in figure.axes:
        axes.set_position(Bbox(axes.get_position().get_points().round(4)))


def mark_of(entry: Entry) -> dict[str, Any]:
    """A failed variant's marker is hollow."""
    colour = variant_colour(entry.variant.name)
    face = "white" if entry.outcome == "fails" else colour
    return {"color": colour, "marker": marker_of(entry.index), "markerfacecolor": face}


def label_of(entry: Entry) -> str:
    name, longest = one_line(entry.label), (MOST_LINES - 1) * LINE_LETTERS
    if len(name) > longest:
        name = f"{name[: longest - 20]}…{name[-19:]}"
    notes = ", ".join(filter(None, [caveat(entry), "failed" if entry.outcome == "fails" else ""]))
    return textwrap.fill(f"{name} ({notes})" if notes else name, LINE_LETTERS)


def scale_axis(axes: Axes, which: str, values: list[float]) -> str:
    """From zero, or logarithmic where values span more than a linear axis can show. Returns words for the label."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    if not values or min(values) <= 0 or max(values) < 12 * min(values):
        axes.set(**{f"{which}lim": (1.5 * min([0, *values]), 1.1 * max([0, *values]) or 1)})
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter("{x:,g}")
        return ""
    axes.set(**{f"{which}scale": "log", f"{which}lim": (min(values) / 1.5, max(values) * 1.5)})
    axis.set_major_locator(LogLocator(subs=(1, 3) if max(values) < 1000 * min(values) else (1,)))
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_formatter("")
    return ", log scale"
