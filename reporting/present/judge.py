"""Writes the decision into the results, for programs that read results.json."""

from reporting.analysis.decision import decide
from reporting.analysis.overview import overview_of
from reporting.present.checks import STOPPED, checks_of
from reporting.present.warnings import run_warnings, variant_warnings
from reporting.results.schema import Failure, Results
from reporting.system.errors import MissingRequirement

NOTHING_MEASURED = Failure(
    stage="compare",
    message="Nothing was measured: every variant was skipped.",
    exit_code=MissingRequirement.exit_code,
)


def judge(results: Results) -> Results:
    """For a run that has ended. It works in place, and judging again changes nothing."""
    _settle_unfinished(results)
    decision = decide(results)
    for entry in decision.overview.entries:
        variant = entry.variant
        variant.wer, variant.rtfx = entry.wer, entry.speed.rtfx if entry.speed else None
        if variant.error is None:
            variant.checks, variant.status = checks_of(entry)[1:], "failed" if entry.outcome == "fails" else "ok"
            variant.warnings = list(dict.fromkeys([*variant.warnings, *variant_warnings(entry)]))
    results.warnings = list(dict.fromkeys([*results.warnings, *run_warnings(decision.overview)]))
    results.verdict = decision.word
    return results


def _settle_unfinished(results: Results) -> None:
    """Gives an error to every variant that lacks a full set of measurements."""
    for entry in overview_of(results).entries:
        variant = entry.variant
        if variant.error is not None or variant.status == "skipped":
            variant.status = "skipped" if variant.status == "skipped" else "failed"
            variant.error = variant.error or "Skipped."
        elif not entry.measured and results.failure:
            variant.status, variant.error = "skipped", STOPPED
        elif not entry.measured:
            variant.fail(checks_of(entry)[0].detail)
    if results.failure is None and all(variant.status == "skipped" for variant in results.variants):
        results.failure = NOTHING_MEASURED
