"""summary.md, for a CI job's summary or a pull request."""

from collections.abc import Iterable, Iterator

from reporting.analysis.causes import LOOK_CLOSER
from reporting.analysis.caveats import warnings_of
from reporting.analysis.overview import overview_of
from reporting.analysis.two_runs import Comparison
from reporting.analysis.verdict import DEVICE_KINDS, Verdict, verdict_of
from reporting.present.comparison import comparison_table, describe_run
from reporting.present.escaping import markdown, markdown_with_code, one_line
from reporting.present.sections import evidence
from reporting.present.sections.headline import headline_table
from reporting.present.sections.published import published_table
from reporting.present.tables import Table, table_markdown
from reporting.results import Results


def summary_markdown(results: Results) -> str:
    overview = overview_of(results)
    verdict = verdict_of(overview)
    return _document(
        *_verdict(verdict),
        f"# {markdown(results.title)}",
        table_markdown(headline_table(overview)) if overview.entries else "",
        *_open_findings(verdict),
        _titled("Base against head", evidence.base_table(overview)),
        *(_titled(table.title, table) for table in evidence.group_tables(overview)),
        _titled("Beside the published figures", published_table(overview)),
        _bullets("Warnings", warnings_of(overview)),
    )


def comparison_markdown(comparison: Comparison) -> str:
    return _document(*_verdict(comparison.verdict), comparison_details(comparison))


def comparison_details(comparison: Comparison) -> str:
    return _document(
        "# Base against new",
        *_open_findings(comparison.verdict),
        _titled("Measures", comparison_table(comparison)),
        _bullets("Notes", comparison.notes),
        _bullets("Runs", [f"Base: {describe_run(comparison.base)}", f"New: {describe_run(comparison.new)}"]),
    ).rstrip()


def _verdict(verdict: Verdict) -> Iterator[str]:
    yield f"**{verdict.word}**: {markdown(f'{verdict.reason} {verdict.scope} {verdict.winner}')}"
    for cause in verdict.causes:
        sentences = [*map(markdown_with_code, cause.sentences), *[LOOK_CLOSER] * bool(cause.command)]
        yield f"**{markdown(cause.subject)}**: {' '.join(sentences)}"
        yield cause.command and f"    {one_line(cause.command)}"
    yield markdown(verdict.shipping)
    if verdict.devices:
        yield markdown(f"Device: {'; '.join(f'{each.name} ({DEVICE_KINDS[each.kind]})' for each in verdict.devices)}")
    yield from (f"> {markdown(caveat)}" for caveat in verdict.caveats)


def _open_findings(verdict: Verdict) -> Iterator[str]:
    yield _bullets("What went wrong", (finding.in_full for finding in verdict.having("fails")))
    yield _bullets("What is undecided", (finding.in_full for finding in verdict.having("undecided")))


def _bullets(heading: str, items: Iterable[str]) -> str:
    lines = [f"- {markdown(item)}" for item in items]
    return "\n".join([f"## {heading}", "", *lines]) if lines else ""


def _titled(heading: str, table: Table) -> str:
    return f"## {heading}\n\n{table_markdown(table)}" if table.rows else ""


def _document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
