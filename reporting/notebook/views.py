"""What the API returns. In Jupyter each displays as a table, with the user's text escaped."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporting.results import Results, Word

if TYPE_CHECKING:
    from pandas import DataFrame

    from reporting.analysis.two_runs import Comparison
    from reporting.analysis.verdict import Verdict


@dataclass(frozen=True, repr=False)
class Run:
    """Results, whole or as far as a stage has brought them, and the folder that holds them."""

    results: Results
    folder: Path
    strict: bool = False
    """UNDECIDED then has the exit code 4."""

    @cached_property
    def decision(self) -> "Verdict":
        from reporting.analysis.verdict import verdict_on

        return verdict_on(self.results)

    @property
    def outcome(self) -> Word:
        return self.decision.word

    @property
    def exit_code(self) -> int:
        return self.decision.exit_code(self.strict)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def verdict(self) -> str:
        return self.decision.line

    def to_frame(self) -> "DataFrame":
        """A row for each variant."""
        from reporting.present.formats.frames import results_frame

        return results_frame(self.results)

    def timings(self) -> "DataFrame":
        """A row for each inference."""
        from reporting.present.formats.frames import timings_frame

        return timings_frame(self.results)

    def table(self, name: str) -> "DataFrame":
        """`clips`, `accuracy`, `devices`, `drivers`, `exports`, `methods`, `processes`, `phases`,
        `transcripts` or `checks`."""
        from reporting.notebook.stage_tables import table

        return table(self.results, name)

    def figures(self) -> list[Any]:
        """The report's plots."""
        from reporting.present.sections.plots import report_figures

        return list(report_figures(self.results))

    def __repr__(self) -> str:
        return f"{self.results.title}\n{self.verdict}"

    def _repr_html_(self) -> str:
        return _page(self.results.title, self.verdict, self.to_frame().set_index("name").dropna(axis=1, how="all").T)


@dataclass(frozen=True, repr=False)
class Compared:
    """Two runs side by side, and the folder that holds their comparison."""

    comparison: "Comparison"
    folder: Path
    strict: bool = False

    @property
    def outcome(self) -> Word:
        return self.comparison.verdict.word

    @property
    def exit_code(self) -> int:
        return self.comparison.verdict.exit_code(self.strict)

    @property
    def verdict(self) -> str:
        return self.comparison.verdict.line

    def to_frame(self) -> "DataFrame":
        from reporting.present.formats.frames import comparison_frame

        return comparison_frame(self.comparison)

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        return _page(f"{self.comparison.new.title} against {self.comparison.base.title}", self.verdict, self.to_frame())


def _page(title: str, verdict: str, frame: "DataFrame") -> str:
    table = frame.to_html(na_rep="", float_format="{:.4g}".format, border=0)
    heading = f'<p><strong>{escape(title)}</strong></p><p style="white-space: pre-wrap">{escape(verdict)}</p>'
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{table}</div>'
