"""summary.md, for a CI job's summary or a pull request."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from reporting.analysis.two_runs import Comparison
from reporting.present.comparison import TITLE, comparison_notes, comparison_table, describe_runs
from reporting.present.escaping import markdown, markdown_with_code, one_line, printable
from reporting.present.first_screen import answers_of, further_causes
from reporting.present.sections.accuracy import clip_tables, group_tables
from reporting.present.sections.changes import base_table
from reporting.present.sections.checks import open_findings, said_beyond_the_reason
from reporting.present.sections.headline import headline_table
from reporting.present.sections.published import published_table
from reporting.present.sections.variants import legend_of
from reporting.present.tables import Cell, Table, table_markdown
from reporting.present.verdict import Verdict, comparison_verdict, verdict_on
from reporting.present.warnings import warnings_of
from reporting.present.wording import gist
from reporting.results.schema import Results


def summary_markdown(results: Results) -> str:
    verdict = verdict_on(results)
    overview, headline = verdict.decision.overview, headline_table(verdict.decision)
    by_group = (replace(table, rows=_worrying(table), caption="") for table in group_tables(overview))
    return _document(
        *_first_screen(verdict),
        f"# {markdown(results.title)}",
        table_markdown(headline) if headline.rows else "",
        *_problems(verdict),
        _titled("Base against head", base_table(overview)),
        *(_titled(f"{table.title}, where a loss looks too large", table) for table in by_group),
        *(_titled(table.title, table) for table in clip_tables(overview)),
        _titled("Beside the published figures", published_table(overview)),
        _bullets("Warnings", (gist(warning)[0] for warning in warnings_of(overview))),
        _bullets(
            "The variants", (f"{cell.text}: {cell.note}" for cell in legend_of(overview) if headline.rows), markdown
        ),
    )


def comparison_markdown(comparison: Comparison) -> str:
    verdict = comparison_verdict(comparison)
    return _document(
        *_first_screen(verdict),
        f"# {TITLE}",
        *_problems(verdict),
        _titled("Measures", comparison_table(comparison)),
        _bullets("Notes", (gist(note)[0] for note in comparison_notes(comparison))),
        _bullets("Runs", describe_runs(comparison), markdown),
    )


def _first_screen(verdict: Verdict) -> Iterator[str]:
    yield f"**{verdict.word}**: {markdown_with_code(verdict.statement)}"
    yield from (f"> {markdown(caveat)}" for caveat in verdict.caveats)
    for label, text, command in answers_of(verdict):
        yield f"**{label}**: {markdown_with_code(text)}"
        yield command and f"    {one_line(command)}"


def _problems(verdict: Verdict) -> Iterator[str]:
    yield "\n".join(f"    {line}" for line in printable(said_beyond_the_reason(verdict)).splitlines())
    yield from (_bullets(heading, findings) for heading, findings in open_findings(verdict).items())
    yield _bullets("Where to look", map(str, further_causes(verdict)))


def _worrying(table: Table) -> list[list[Cell]]:
    return [row for row in table.rows if any(cell.tone for cell in row)]


def _bullets(heading: str, items: Iterable[str], escape: Callable[[str], str] = markdown_with_code) -> str:
    lines = [f"- {escape(item)}" for item in items]
    return "\n".join([f"## {heading}", "", *lines]) if lines else ""


def _titled(heading: str, table: Table) -> str:
    return f"## {heading}\n\n{table_markdown(table)}" if table.rows else ""


def _document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
