"""The rows under the verdict, which the page, the summary and the terminal share."""

import re
from typing import NamedTuple

from reporting.present.causes import Explanation
from reporting.present.choice import pick_answer
from reporting.present.verdict import Verdict
from reporting.present.wording import device_name, listing

CAUSES_SHOWN = 2


class Answer(NamedTuple):
    label: str
    text: str
    command: str = ""


def answers_of(verdict: Verdict) -> list[Answer]:
    """After a failure, its cause matters more than any note, and than proving the pick."""
    cause = next((each for each in verdict.causes if each.subject == verdict.deciding.subject), None)
    step, pick = _next(verdict.next_step), Answer("Pick", pick_answer(verdict.decision))
    found = [Answer("Cause", " ".join(cause.sentences[:CAUSES_SHOWN]))] if cause else []
    if cause and cause.command:
        found.append(Answer("Next", "To find the layer at fault, run", cause.command))
        step = step._replace(label="Then")
    found += [step, pick]
    if verdict.outcome != "fails":
        if verdict.settle and not step.command:
            found.append(Answer("Then" if step.text else "Next", "To settle the pick, run", verdict.settle))
        found.append(Answer("Note", " ".join(verdict.notes)))
    return [answer for answer in (*found, Answer("Device", _where(verdict))) if answer.text]


def further_causes(verdict: Verdict) -> list[Explanation]:
    """Those that say more than the first screen has."""
    shown = verdict.deciding.subject
    return [each for each in verdict.causes if each.subject != shown or each.sentences[CAUSES_SHOWN:] or each.details]


def _next(step: str) -> Answer:
    """A command that ends the sentence is set apart, to be copied."""
    found = re.fullmatch(r"(.*\brun) `([^`]+)`\.", step)
    return Answer("Next", *found.groups()) if found else Answer("Next", step)


def _where(verdict: Verdict) -> str:
    pick, devices = verdict.decision.pick, verdict.devices
    if pick and pick.entry.variant.device and devices[1:]:
        own = device_name(pick.entry.variant.device)
        return f"The pick ran on {own}. Also used: {listing([other for other in devices if other != own])}."
    cpus = [machine.cpu for machine in verdict.decision.overview.results.machines]
    return "; ".join(devices) or (f"None was used. The machine has: {listing(cpus)}." if cpus else "")
