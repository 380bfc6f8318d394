"""Which variant of a run may be shipped."""

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.analysis.ranking import candidates, contests, shipping_limits
from reporting.analysis.wording import brief, listing
from reporting.backends.executorch.delegate import Delegate
from reporting.system.errors import BadInput
from reporting.system.schema import suggest


def choose(overview: Overview, name: str | None) -> Entry:
    """By default the recommended export, or else the only one that passed."""
    if name is None:
        entry = _default(overview)
    else:
        named = [entry for entry in overview.entries if name.casefold() in (entry.label.casefold(), entry.variant.name)]
        if len(named) != 1:
            labels = [entry.label for entry in overview.entries]
            raise BadInput(f"{name!r} names no one variant.{suggest(name, labels)} The run has {', '.join(labels)}.")
        (entry,) = named
    if obstacle := _obstacle(entry):
        raise BadInput(f"{entry.label} cannot be shipped: {obstacle}")
    return entry


def _obstacle(entry: Entry) -> str | None:
    if entry.outcome == "fails":
        return f"it failed. {brief(entry.problems[0])}"
    if entry.checks[0].outcome != "holds":
        return f"it was not measured. {brief(entry.checks[0].detail)}"
    if entry.variant.export is None:
        return "it runs in PyTorch, and has no exported file."
    if not isinstance(entry.backend, Delegate):
        return f"`ship` writes ExecuTorch programs, and it runs on {entry.backend.title}."
    return None


def _default(overview: Overview) -> Entry:
    proven = [[each.entry for each in candidates(field) if each.outcome == "holds"] for field in contests(overview)]
    if len(recommended := [entries[0] for entries in proven if entries]) == 1:
        return recommended[0]
    passing = [
        entry
        for entry in overview.entries
        if not _obstacle(entry) and all(check.outcome == "holds" for check in (*entry.checks, *shipping_limits(entry)))
    ]
    if len(passing) == 1:
        return passing[0]
    if passing:
        names = listing([entry.label for entry in passing], 8)
        raise BadInput(f"The run recommends no single export. Choose with --variant: {names} passed their checks.")
    raise BadInput("The run has no export that passed every check and limit. Its report says why.")
