"""summary.md, for a CI job's summary or a pull request."""

from collections.abc import Iterable, Iterator

from reporting.analysis.overview import overview_of
from reporting.analysis.regression import Comparison
from reporting.present import evidence
from reporting.present.comparison import WORDS, comparison_table, comparison_verdict, describe_run
from reporting.present.escaping import markdown
from reporting.present.headline import headline_table
from reporting.present.published import published_table
from reporting.present.tables import Table, table_markdown
from reporting.present.verdict import DEVICE_KINDS, Verdict, verdict_of, warnings_of
from reporting.results import Results


def summary_markdown(results: Results) -> str:
    overview = overview_of(results)
    verdict = verdict_of(overview)
    problems = [f"The run stopped at {results.failure.stage}: {results.failure.message}"] if results.failure else []
    problems += [f"{e.label} ({e.variant.status}): {problem}" for e in overview.entries for problem in e.problems]
    return _document(
        f"# {markdown(results.title)}",
        *_verdict(verdict.word, verdict),
        table_markdown(headline_table(overview)) if overview.entries else "",
        *(markdown(evidence.recommendation(overview, field)) for field in evidence.sweeps(overview)),
        _bullets("What went wrong", problems),
        _titled("Base against head", evidence.base_table(overview)),
        _titled("Beside the published figures", published_table(overview)),
        _bullets("Warnings", warnings_of(overview)),
    )


def comparison_markdown(comparison: Comparison) -> str:
    return _document(
        "# Base against new",
        *_verdict(WORDS[comparison.exit_code], comparison_verdict(comparison)),
        _bullets("What differs", comparison.refusals),
        _bullets("Regressions", comparison.regressions),
        _titled("Measures", comparison_table(comparison)),
        _bullets("Notes", comparison.notes),
        _bullets("Runs", [f"Base: {describe_run(comparison.base)}", f"New: {describe_run(comparison.new)}"]),
    )


def _verdict(word: str, verdict: Verdict) -> Iterator[str]:
    yield f"**{word.upper()}**: {markdown(f'{verdict.reason} {verdict.winner}')}"
    if verdict.devices:
        yield markdown(f"Device: {'; '.join(f'{each.name} ({DEVICE_KINDS[each.kind]})' for each in verdict.devices)}")
    yield from (f"> {markdown(caveat)}" for caveat in verdict.caveats)


def _bullets(heading: str, items: Iterable[str]) -> str:
    lines = [f"- {markdown(item)}" for item in items]
    return "\n".join([f"## {heading}", "", *lines]) if lines else ""


def _titled(heading: str, table: Table) -> str:
    return f"## {heading}\n\n{table_markdown(table)}" if table.rows else ""


def _document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
