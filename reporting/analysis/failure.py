"""What stopped a run, as one cause and the step to take next."""

from reporting.analysis.wording import split_first_sentence
from reporting.backends.registry import backend_named
from reporting.results.schema import UNFINISHED, Check, Failure, Results
from reporting.system.errors import BadInput, MissingRequirement

NEXT_STEPS = {
    1: "The run folder's `logs` and `notebooks` show how far it got.",
    BadInput.exit_code: "Correct that, and run it again.",
    MissingRequirement.exit_code: "`parakeet-report doctor` shows what this machine has.",
}


def stoppage_of(results: Results, failure: Failure) -> Check:
    """The first line of its detail is the cause. Any others are evidence, or further causes."""
    if failure.message == UNFINISHED:
        return Check.of(failure.stage, "undecided", failure.message)
    first, _, rest = _in_todays_words(results, failure.message).strip().partition("\n")
    cause, step = _without_names(results, first), ""
    if failure.exit_code == MissingRequirement.exit_code:
        # Such a message says what is missing, and then how to get it.
        cause, step = split_first_sentence(cause)
    remedy = step or NEXT_STEPS.get(failure.exit_code, "")
    return Check(name=failure.stage, passed=False, detail=f"{cause}\n{rest}".strip(), remedy=remedy)


def _in_todays_words(results: Results, message: str) -> str:
    for name in dict.fromkeys(variant.backend for variant in results.variants if results.machines):
        message = backend_named(name).restate(message, results.machines[0])
    return message


def _without_names(results: Results, line: str) -> str:
    """A cause that several variants share comes after a list of them, which would bury it."""
    names, _, cause = line.partition(": ")
    listed = set(names.split(", "))
    return cause if len(listed) > 1 and listed <= {variant.name for variant in results.variants} else line
