"""Pass or fail, why, on what, and who won."""

from dataclasses import dataclass

from reporting.analysis.judge import INCONCLUSIVE
from reporting.analysis.merge import MISSING_SHARDS
from reporting.analysis.overview import Entry, Overview, overview_of
from reporting.analysis.ranking import Ranking, winners
from reporting.analysis.wording import count, listing, milliseconds, number
from reporting.present.escaping import one_line
from reporting.results import Device, Results

DEVICE_KINDS = {"cpu": "CPU, hardware", "gpu": "hardware GPU", "software": "software renderer, not a GPU"}
REASON_LENGTH = 220


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str
    winner: str
    devices: list[Device]
    caveats: list[str]

    @property
    def word(self) -> str:
        return "Pass" if self.passed else "Fail"


def verdict_of(overview: Overview) -> Verdict:
    results = overview.results
    devices = {entry.place: entry.variant.device for entry in overview.entries if entry.variant.device}
    passed = results.exit_code == 0 and bool(overview.timed)
    return Verdict(passed, _reason(overview), _winner(overview), list(devices.values()), _caveats(overview))


def verdict_line(results: Results) -> str:
    overview = overview_of(results)
    verdict = verdict_of(overview)
    devices = [f"{device.name} ({DEVICE_KINDS[device.kind]})" for device in verdict.devices]
    where = f"On {listing(devices)}." if devices else ""
    return one_line(f"{verdict.word.upper()}: {verdict.reason} {verdict.winner} {where}")


def brief(message: str) -> str:
    """The first line of a message, as a sentence that fits the verdict."""
    line = (message.strip().splitlines() or ["No cause was recorded"])[0].rstrip(":")
    if len(line) > REASON_LENGTH:
        # The cause may follow a long list of variants, so both ends stay.
        start, end = line[: REASON_LENGTH // 2], line[-REASON_LENGTH // 2 :]
        line = f"{start.rsplit(' ', 1)[0]} … {end.split(' ', 1)[-1]}"
    return line if line.endswith((".", "?", "!")) else f"{line}."


def _reason(overview: Overview) -> str:
    if failure := overview.results.failure:
        return brief(failure.message)
    passed, failed, skipped = (
        [entry for entry in overview.entries if entry.variant.status == status]
        for status in ("ok", "failed", "skipped")
    )
    if failed:
        first, others = failed[0], [entry.label for entry in failed[1:]]
        also = f" Also failed: {listing(others)}." if others else ""
        return f"{first.label} failed. {brief(next(iter(first.problems), ''))}{also}"
    if not overview.timed:
        return "Nothing has been measured."
    who = (
        passed[0].label if len(passed) == 1 else "Both variants" if len(passed) == 2 else f"All {len(passed)} variants"
    )
    if skipped:
        return f"{count(len(passed), 'variant')} passed every check; {listing([e.label for e in skipped])} did not run."
    return f"{who} passed every check."


def _winner(overview: Overview) -> str:
    if not overview.timed:
        return ""
    if overview.results.failure:
        return "No winner, since the run did not finish."
    if overview.weights != "real":
        return "No winner, since these are not the real weights."
    rankings = winners(overview)
    if not rankings:
        on_software = any(entry.software and entry.variant.status == "ok" for entry in overview.entries)
        return "No winner: a software renderer's times say nothing of a GPU." if on_software else "No winner."
    if len(rankings) == 1:
        return describe_ranking(rankings[0])
    return " ".join(f"On {ranking.fastest.place}, {describe_ranking(ranking, short=True)}" for ranking in rankings)


def describe_ranking(ranking: Ranking, short: bool = False) -> str:
    best = ranking.fastest
    cold = bool(best.speed and best.speed.cold)
    time = milliseconds(ranking.time.value) + (" cold" if cold else "")
    names = [entry.variant.name for entry in (best, *ranking.tied)]
    if ranking.tied and ranking.time.low is None:
        return f"{names[0]} was fastest, at {time}, but one process cannot tell it from {listing(names[1:])}."
    if ranking.tied:
        return f"{listing(names, 4)} tie as the fastest, from {time}: their intervals overlap."
    if ranking.contenders == 1:
        return f"{names[0]} is the only contender, at {time}."
    return f"{names[0]} wins at {time}{'' if short else _advantage(best)}."


def _advantage(entry: Entry) -> str:
    if entry.baseline and entry.speed_up and entry.speed_up.value > 1 and entry.speed_up.excludes(1):
        return f", {number(entry.speed_up.value)}× as fast as {entry.baseline.variant.name}"
    return ""


def _caveats(overview: Overview) -> list[str]:
    caveats = [warning for warning in overview.results.warnings if warning.startswith(MISSING_SHARDS)]
    if overview.weights == "tiny":
        caveats.append("Tiny stand-in model: this run tests the pipeline. Its figures say nothing about Parakeet.")
    if overview.weights == "random":
        caveats.append("Random weights: only the encoder is timed, and accuracy is not checked.")
    if software := [entry.label for entry in overview.entries if entry.software]:
        caveats.append(f"Software renderer: the times of {listing(software)} are a CPU's, posing as a GPU.")
    return caveats


def warnings_of(overview: Overview) -> list[str]:
    """The run's, then the variants', each said once with all that it applies to."""
    owners: dict[str, list[str]] = {}
    for entry in overview.entries:
        unsure = [check.detail for check in entry.variant.checks if check.detail.startswith(INCONCLUSIVE)]
        for warning in [*entry.variant.warnings, *unsure]:
            owners.setdefault(warning, []).append(entry.label)
    general = [warning for warning in overview.results.warnings if not warning.startswith(MISSING_SHARDS)]
    return [*general, *(f"{listing(labels, 6)}: {warning}" for warning, labels in owners.items())]
