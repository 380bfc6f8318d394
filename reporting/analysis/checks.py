"""All of one variant's checks: that it was measured, what it heard, and how it stands against its `base`."""

from collections.abc import Iterator

from reporting.analysis.accuracy import accuracy_checks
from reporting.analysis.deltas import Delta, deltas, gate_of
from reporting.analysis.entries import Entry
from reporting.analysis.wording import count
from reporting.measure.stats.race import took_turns
from reporting.measure.stats.speed import speed_of, weights_of
from reporting.results.limits import Accuracy
from reporting.results.schema import Check, Results, VariantResult

MEASURED, AGAINST_BASE = "measured", "against base"
NOT_REACHED = "Not measured"
"""Starts the error of a variant that the run never got to."""
STOPPED = f"{NOT_REACHED}, because the run stopped."


def checks_of(entry: Entry, limits: Accuracy) -> list[Check]:
    checks = [_measured(entry)]
    if checks[0].outcome == "holds":
        checks += [*accuracy_checks(entry, limits), *_base_checks(entry)]
    return checks


def what_is_missing(results: Results, variant: VariantResult) -> str | None:
    unheard = [] if weights_of(results) == "random" else [c for c in results.clips if c.id not in variant.transcripts]
    if speed_of(results, variant) is None and not variant.simulated:
        return "Not timed."
    return f"No transcript for {count(len(unheard), 'clip')}." if unheard else None


def base_deltas(entry: Entry) -> list[Delta]:
    """Against the variant's `base`, if the two took turns."""
    base = entry.base
    if base is None or base.variant.error or entry.variant.error or not took_turns(base.variant, entry.variant):
        return []
    return list(deltas(base, entry, gate_of(entry.results), paired=True))


def _measured(entry: Entry) -> Check:
    variant, failure = entry.variant, entry.results.failure
    if variant.error is None and variant.status != "skipped":
        missing = what_is_missing(entry.results, variant)
        return Check.of(MEASURED, "undecided" if missing else "holds", missing or "Measured", "Measure it.")
    error = variant.error or "Skipped."
    # What stopped the run is one failure, and not one more for each variant that it kept from running.
    stopped = failure is not None and (error.startswith(NOT_REACHED) or error in failure.message)
    if stopped:
        return Check.of(MEASURED, "undecided", STOPPED)
    if variant.status == "skipped":
        return Check.of(MEASURED, "undecided", error, "Measure it, or take it out of `variants`.")
    return Check.of(MEASURED, "fails", error)


def _base_checks(entry: Entry) -> Iterator[Check]:
    variant, base = entry.variant, entry.base
    if not (name := variant.options.get("base")):
        return
    earlier = [check for check in variant.checks if check.name.endswith(AGAINST_BASE)]
    if earlier and (base is None or base.variant.run != variant.run):
        # A merge kept another shard's copy of the base, so what the interleaved pair showed stands.
        for check in earlier:
            from_first_release = check.detail.startswith("Inconclusive")
            yield Check.of(check.name, "undecided", check.detail, "Run it again.") if from_first_release else check
    elif changes := base_deltas(entry):
        yield from (delta.check(f"{delta.metric} {AGAINST_BASE}", f"Against {name}, ") for delta in changes)
    else:
        cause = "was not measured" if base is None or base.variant.error else "ran on another machine"
        detail = f"It could not be gated: its base, {name}, {cause}"
        yield Check.of(f"gate {AGAINST_BASE}", "undecided", detail, "Measure both on one machine, in one run.")
