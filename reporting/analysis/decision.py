"""The one decision about a run: its verdict and its pick. Every output and every command reads it from here."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from reporting.analysis.causes import Cause, cause_of
from reporting.analysis.choice import Choice, Pick, candidate_of
from reporting.analysis.entries import Entry
from reporting.analysis.findings import Finding, Limit, MissingShards, Stopped, worst
from reporting.analysis.overview import Overview, overview_of
from reporting.analysis.ranking import Ranking, contenders, contests, rank
from reporting.results.schema import Outcome, Results, Word

WORDS: dict[Outcome, Word] = {"holds": "PASS", "undecided": "UNDECIDED", "fails": "FAIL"}
UNDECIDED_EXIT_CODE = 4


class Ground(NamedTuple):
    """A finding, and the variant that it is about. Without one, it is about the run as a whole."""

    entry: Entry | None
    finding: Finding

    @property
    def binding(self) -> bool:
        """An experiment's findings are shown, and decide nothing."""
        return self.entry is None or not self.entry.is_experiment


@dataclass(frozen=True)
class Decision:
    overview: Overview
    grounds: list[Ground]
    stopped_with: int = 0
    """The exit code of whatever kept the checks from being made."""
    causes: list[Cause] = field(default_factory=list)
    """Where to look, for the variants that did not pass."""
    rankings: list[Ranking] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    """Like the rankings, one for each machine."""

    @cached_property
    def outcome(self) -> Outcome:
        return worst(ground.finding for ground in self.grounds if ground.binding)

    @property
    def word(self) -> Word:
        return WORDS[self.outcome]

    def exit_code(self, strict: bool = False) -> int:
        if self.stopped_with or self.outcome == "fails":
            return self.stopped_with or 1
        return UNDECIDED_EXIT_CODE if strict and self.outcome == "undecided" else 0

    @property
    def picks(self) -> list[Pick]:
        return [choice.pick for choice in self.choices if choice.pick]

    @property
    def pick(self) -> Pick | None:
        """None as well where a merge of several machines has one for each."""
        return self.picks[0] if len(self.picks) == 1 else None


def decide(results: Results, *, is_interim: bool = False) -> Decision:
    overview = overview_of(results, is_interim=is_interim)
    exports = ([candidate_of(entry) for entry in field if entry.variant.export] for field in contenders(overview))
    return Decision(
        overview,
        [
            *(Ground(None, finding) for finding in run_findings(results)),
            *(Ground(entry, finding) for entry in overview.entries for finding in entry.findings),
        ],
        stopped_with=results.failure.exit_code if results.failure else 0,
        causes=[cause_of(e, e.base, e.findings) for e in overview.entries if e.outcome != "holds"],
        rankings=list(map(rank, contests(overview))),
        choices=[Choice(candidates) for candidates in exports if candidates],
    )


def still_needed(results: Results) -> set[str]:
    """The variants that should transcribe more clips now, with their references. Empty once the pick is settled.

    An export goes on until it is proven, a faster one is, or it is out and not the pick. A variant with an undecided
    limit goes on beside them, and by itself if the user asked to have a limit proven.
    """
    decision = decide(results, is_interim=True)
    wanted = [entry for entry in decision.overview.entries if entry.state == "unheard"]
    for choice in decision.choices:
        for candidate in choice.candidates:
            if candidate.standing == "proven":
                break
            if not candidate.is_out or choice.pick == Pick(candidate):
                wanted.append(candidate.entry)
    if wanted or decision.overview.settings.accuracy.prove:
        limits = ((entry, finding) for entry, finding in decision.grounds if isinstance(finding, Limit))
        wanted += [entry for entry, limit in limits if entry and limit.outcome == entry.outcome == "undecided"]
    sides = {side for entry in wanted for side in (entry, entry.reference) if side}
    recorded = decision.overview.groups[0].clips
    return {side.variant.name for side in sides if any(clip.id not in side.variant.transcripts for clip in recorded)}


def run_findings(results: Results) -> Iterator[Finding]:
    if results.failure:
        yield Stopped("undecided" if results.failure.unfinished else "fails", results.failure)
    if missing := missing_shards(results.shards):
        yield MissingShards("undecided", missing)


def missing_shards(shards: list[str]) -> list[str]:
    totals = sorted({int(total) for shard in shards if (total := shard.partition("/")[2]).isdecimal()})
    present = {"/".join(part.lstrip("0") for part in shard.split("/")) for shard in shards}
    return [name for total in totals for index in range(1, total + 1) if (name := f"{index}/{total}") not in present]
