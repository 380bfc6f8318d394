"""Where to look when a variant regresses, in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from reporting.analysis.causes import Cause, Move, Times, can_be_diagnosed
from reporting.present.commands import Command
from reporting.present.wording import count, listing, milliseconds, percent
from reporting.results.schema import Diagnosis

MOST_NAMED = 4


@dataclass(frozen=True)
class Explanation:
    subject: str
    sentences: list[str]
    """Operators and parameters are in backticks."""
    details: list[str]
    """The operators that moved, which a page folds away."""
    command: str
    """The `diagnose` command, where the words are wrong."""

    @property
    def closer(self) -> list[str]:
        return [f"To see every layer, run `{self.command}`."] if self.command else []

    def __str__(self) -> str:
        return " ".join([f"{self.subject}:", *self.sentences, *self.details, *self.closer])


def explain(cause: Cause) -> Explanation | None:
    entry, command = cause.entry, ""
    if cause.misheard and can_be_diagnosed(entry):
        command = Command.of(entry.results).line(
            "diagnose", "--variant", entry.variant.name, "--clip", cause.misheard.id
        )
    sentences = list(_sentences(cause))
    details = [f"In {_code(move.method)}, {'; '.join(_moved(move))}." for move in cause.moves]
    return Explanation(entry.label, sentences, details, command) if sentences or command else None


def _sentences(cause: Cause) -> Iterator[str]:
    if changes := [f"{_code(key)} ({was} to {now})" for key, (was, now) in cause.settings.items()]:
        yield f"It differs from its base in {listing(changes)}."
    if cause.misheard and (diagnosis := cause.entry.variant.diagnosis):
        yield _departures(diagnosis)
    if cause.same_program:
        yield "Both sides ran the same program, byte for byte, so the export is not the cause."
    if left := sum(move.left.total() for move in cause.moves):
        yield f"{count(left, 'operator')} left the delegate for the CPU."
    elif cause.moves:
        yield "The program is partitioned differently."
    if cause.stages:
        names = {name: "the encoder" if name == "Encoder" else name.lower() for name in cause.stages}
        yield f"The added time is in {_rises(cause.stages, names)}."
    if cause.operators:
        names = {name: _code(name) for name in list(cause.operators)[:MOST_NAMED]}
        yield f"In one traced call, the time rose most in {_rises(cause.operators, names)}."


def _departures(diagnosis: Diagnosis) -> str:
    if not diagnosis.departures:
        return "Run layer by layer, every stage matches PyTorch with the same quantization."
    (stage, distance), *later = diagnosis.departures.items()
    how = "its output is not finite" if distance is None else f"its output is {percent(distance, 1)} away"
    also = f" So {'do' if later[1:] else 'does'} {listing([name for name, _ in later])}." if later else ""
    return f"The first stage that departs from PyTorch is {stage}: given the same input, {how}.{also}"


def _moved(move: Move) -> Iterator[str]:
    if move.left:
        yield f"{_operators(move.left)} now {'run' if len(move.left) > 1 else 'runs'} on the CPU, outside the delegate"
    if move.entered:
        yield f"{_operators(move.entered)} no longer {'run' if len(move.entered) > 1 else 'runs'} outside the delegate"
    before, after = move.delegate_calls
    if before != after:
        yield f"it makes {count(after, 'delegate call')} where the base makes {before:,}"


def _operators(counts: Counter[str]) -> str:
    """Those that compute come first. The copies and size arithmetic around them only follow them out of a delegate."""

    def follows(name: str) -> bool:
        return not name.startswith("aten::") or name.endswith(("_copy", "::clone", "::sym_size"))

    ranked = sorted(counts, key=lambda name: (follows(name), -counts[name], name))
    return listing([f"{_code(name)} ×{counts[name]:,}" for name in ranked], MOST_NAMED)


def _rises(times: Times, names: dict[str, str]) -> str:
    return listing([f"{said} ({' to '.join(map(milliseconds, times[name]))})" for name, said in names.items()])


def _code(name: str) -> str:
    return f"`{name.replace('`', '')}`"
