"""Which variant of a run may be shipped."""

from reporting.analysis.choice import candidate_of
from reporting.analysis.decision import Decision
from reporting.analysis.entries import Entry
from reporting.backends.registry import backend_named
from reporting.present.checks import checks_of
from reporting.present.choice import pick_text
from reporting.present.wording import brief, listing
from reporting.system.errors import BadInput
from reporting.system.schema import suggest


def choose(decision: Decision, name: str | None) -> Entry:
    if failure := decision.overview.results.failure:
        raise BadInput(f"Nothing can be shipped from a run that stopped before its end. {brief(failure.message)}")
    entry = _default(decision) if name is None else _named(decision.overview.entries, name)
    if obstacle := _obstacle(entry):
        raise BadInput(f"{entry.label} cannot be shipped: {obstacle}")
    return entry


def _named(entries: list[Entry], name: str) -> Entry:
    named = [entry for entry in entries if name.casefold() in (entry.label.casefold(), entry.variant.name)]
    if len(named) != 1:
        labels = [entry.label for entry in entries]
        raise BadInput(
            f"{name!r} is not one of the run's variants.{suggest(name, labels)} It has {listing(labels, 20)}."
        )
    return named[0]


def _obstacle(entry: Entry) -> str | None:
    backend = backend_named(entry.variant.backend)
    if entry.outcome == "fails":
        return f"it failed. {brief(next(check.detail for check in checks_of(entry) if check.outcome == 'fails'))}"
    if not entry.measured:
        return f"it was not measured. {brief(checks_of(entry)[0].detail)}"
    if entry.variant.export is None:
        return "it runs in PyTorch, and has no exported file."
    if not backend.app_engine:
        return f"{backend.title} has no engine for an app. Name another export with --variant."
    return None


def _default(decision: Decision) -> Entry:
    """The pick. A run that compares no exports, such as one of a stand-in model, may still have only one to offer."""
    if decision.pick:
        return decision.pick.entry
    if decision.choices and not decision.picks:
        raise BadInput(f"{pick_text(decision)} To ship one all the same, name it with --variant.")
    passing = (each for each in decision.overview.entries if not _obstacle(each) and not candidate_of(each).excess)
    offered = [pick.entry for pick in decision.picks] or list(passing)
    if len(offered) == 1:
        return offered[0]
    if offered:
        raise BadInput(f"The run has no single pick. Choose with --variant: {listing([e.label for e in offered], 8)}.")
    raise BadInput("The run has no export that passed its checks and limits. Its report says why.")
