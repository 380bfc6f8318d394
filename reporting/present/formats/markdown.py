"""summary.md, for a CI job's summary or a pull request."""

from collections.abc import Iterable, Iterator

from reporting.analysis.overview import Overview
from reporting.analysis.two_runs import Comparison
from reporting.present.causes import LOOK_CLOSER
from reporting.present.comparison import comparison_notes, comparison_table, describe_run
from reporting.present.escaping import markdown, markdown_with_code, one_line, printable
from reporting.present.sections.accuracy import group_tables
from reporting.present.sections.changes import base_table
from reporting.present.sections.headline import headline_table
from reporting.present.sections.problems import open_findings, said_beyond_the_reason
from reporting.present.sections.published import published_table
from reporting.present.sections.speech import speech_tables
from reporting.present.sections.variants import key_of
from reporting.present.tables import Table, table_markdown
from reporting.present.verdict import TO_SETTLE, Verdict, comparison_verdict, verdict_on
from reporting.present.warnings import warnings_of
from reporting.present.wording import DEVICE_KINDS
from reporting.results.schema import Results


def summary_markdown(results: Results) -> str:
    verdict = verdict_on(results)
    overview, headline = verdict.decision.overview, headline_table(verdict.decision)
    return _document(
        *_verdict(verdict),
        f"# {markdown(results.title)}",
        table_markdown(headline) if headline.rows else "",
        *_open_findings(verdict),
        _titled("Base against head", base_table(overview)),
        *(_titled(table.title, table) for table in (*group_tables(overview), *speech_tables(overview))),
        _titled("Beside the published figures", published_table(overview)),
        _bullets("Warnings", warnings_of(overview)),
        _bullets("What the names mean", _explanations(overview, headline)) if headline.rows else "",
    )


def comparison_markdown(comparison: Comparison) -> str:
    return _document(*_verdict(comparison_verdict(comparison)), comparison_details(comparison))


def comparison_details(comparison: Comparison) -> str:
    return _document(
        "# Base against new",
        *_open_findings(comparison_verdict(comparison)),
        _titled("Measures", comparison_table(comparison)),
        _bullets("Notes", comparison_notes(comparison)),
        _bullets("Runs", [f"Base: {describe_run(comparison.base)}", f"New: {describe_run(comparison.new)}"]),
    ).rstrip()


def _verdict(verdict: Verdict) -> Iterator[str]:
    said = [markdown(verdict.statement), markdown_with_code(verdict.next_step), markdown(verdict.scope)]
    yield " ".join(filter(None, [f"**{verdict.word}**:", *said, markdown(verdict.winner)]))
    for cause in verdict.causes:
        sentences = [*cause.sentences, *cause.details, LOOK_CLOSER if cause.command else ""]
        yield f"**{markdown(cause.subject)}**: {markdown_with_code(' '.join(sentences))}"
        yield cause.command and f"    {one_line(cause.command)}"
    yield markdown(f"{verdict.pick} {TO_SETTLE}" if verdict.settle else verdict.pick)
    yield verdict.settle and f"    {one_line(verdict.settle)}"
    if verdict.devices:
        yield markdown(f"Device: {'; '.join(f'{each.name} ({DEVICE_KINDS[each.kind]})' for each in verdict.devices)}")
    yield from (f"> {markdown(caveat)}" for caveat in verdict.caveats)


def _open_findings(verdict: Verdict) -> Iterator[str]:
    yield "\n".join(f"    {line}" for line in printable(said_beyond_the_reason(verdict)).splitlines())
    yield from (_bullets(heading, findings) for heading, findings in open_findings(verdict).items())


def _explanations(overview: Overview, headline: Table) -> Iterator[str]:
    yield from (f"{cell.text}: {cell.note}" for cell in key_of(overview))
    yield from (f"{row[0].text}: {row[0].hint}" for row in headline.rows if row[0].hint)


def _bullets(heading: str, items: Iterable[str]) -> str:
    lines = [f"- {markdown(item)}" for item in items]
    return "\n".join([f"## {heading}", "", *lines]) if lines else ""


def _titled(heading: str, table: Table) -> str:
    return f"## {heading}\n\n{table_markdown(table)}" if table.rows else ""


def _document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
