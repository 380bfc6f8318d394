"""What the API returns. In Jupyter each displays as a table, with the user's text escaped."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markdown_it import MarkdownIt

from reporting.analysis.choice import Pick
from reporting.analysis.two_runs import Comparison
from reporting.present.formats.markdown import comparison_markdown, summary_markdown
from reporting.present.formats.records import comparison_records, timing_records, variant_records
from reporting.present.formats.terminal import terminal_text
from reporting.present.verdict import Verdict, comparison_verdict, verdict_on
from reporting.results.schema import Results, Word
from reporting.results.store import load_results, shareable
from reporting.system.errors import BadInput

if TYPE_CHECKING:
    from pandas import DataFrame


COLOURS = {"PASS": "#1a8a5f", "UNDECIDED": "#b27700", "FAIL": "#d1342a"}


@dataclass(frozen=True, repr=False)
class Page:
    """JupyterLab serves nothing outside its root, and may run on another machine, so the page itself is embedded."""

    file: Path
    html: str

    def __repr__(self) -> str:
        return str(self.file)

    def _repr_html_(self) -> str:
        frame = (
            'sandbox="allow-scripts" title="The report" style="width: 100%; height: 720px; border: 1px solid #aab1b9"'
        )
        # Without a base of its own, a link within the page would load Jupyter's address into the frame.
        source = escape(self.html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<p>{escape(str(self.file))}</p><iframe {frame} srcdoc="{source}"></iframe>'


class _Judged:
    strict: bool
    """UNDECIDED then has the exit code 4."""

    @cached_property
    def decision(self) -> Verdict:
        raise NotImplementedError

    @property
    def outcome(self) -> Word:
        return self.decision.word

    @property
    def exit_code(self) -> int:
        return self.decision.exit_code(self.strict)

    @property
    def verdict(self) -> str:
        return self.decision.line

    def _html(self, summary: str) -> str:
        """The summary that CI shows, whose users' text is already escaped, in its verdict's colour."""
        colour = COLOURS[self.outcome]
        html = MarkdownIt("js-default").render(summary).replace("h1>", "h3>").replace("h2>", "h4>")
        html = html.replace("<strong>", f'<strong style="color: {colour}; font-size: 1.4em">', 1)
        style = f"border-left: 5px solid {colour}; padding-left: 1em"
        return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{html}</div>'


@dataclass(frozen=True, repr=False)
class Run(_Judged):
    """Results, whole or as far as a stage has brought them, and the folder that holds them."""

    results: Results
    folder: Path
    strict: bool = False

    @cached_property
    def decision(self) -> Verdict:
        return verdict_on(self.results)

    @property
    def pick(self) -> Pick | None:
        """The export to ship, with its `.variant`, `.grade` and `.loss`."""
        return self.decision.decision.pick

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def to_frame(self) -> "DataFrame":
        """A row for each variant."""
        return _frame(variant_records(self.results))

    def timings(self) -> "DataFrame":
        """A row for each inference."""
        return _frame(timing_records(self.results))

    def table(self, name: str) -> "DataFrame":
        """`clips`, `accuracy`, `devices`, `drivers`, `exports`, `methods`, `processes`, `phases`,
        `transcripts` or `checks`."""
        from reporting.notebook.stage_tables import table

        return table(self.results, str(name))

    def picture(self, name: str, variant: str | None = None) -> Any:
        """`audio`, `rounding`, `sizes`, `graph` or `tokens`. `variant` says whose graph, by default the last one's."""
        from reporting.notebook.pictures import picture

        return picture(self.results, str(name), variant)

    def page(self) -> Page:
        """report.html, for a notebook to show in place."""
        with suppress(BadInput, OSError):
            stored = load_results(self.folder)
            if (stored.started, stored.params) == (self.results.started, shareable(self.results).params):
                return Page(self.report, self.report.read_text(encoding="utf-8"))
        raise BadInput(
            f"{self.folder} holds no report of this run. If another notebook has used the folder since, "
            "run the cell that calls report() again."
        )

    def figures(self) -> list[Any]:
        """The report's plots."""
        from reporting.present.sections.plots import report_figures

        return list(report_figures(self.results))

    def __repr__(self) -> str:
        return f"{self.results.title}\n{terminal_text(self.decision)}"

    def _repr_html_(self) -> str:
        return self._html(summary_markdown(self.results))


@dataclass(frozen=True, repr=False)
class Compared(_Judged):
    """Two runs side by side, and the folder that holds their comparison."""

    comparison: Comparison
    folder: Path
    strict: bool = False

    @cached_property
    def decision(self) -> Verdict:
        return comparison_verdict(self.comparison)

    def to_frame(self) -> "DataFrame":
        """A row for each variant and measure. Times are in seconds and sizes in bytes."""
        return _frame(comparison_records(self.comparison))

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        return self._html(comparison_markdown(self.comparison))


def _frame(records: Iterable[dict[str, Any]]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(records)
