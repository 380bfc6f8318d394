"""What GitHub tells a job, and how a step answers."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from reporting.system.errors import BadInput


@dataclass(frozen=True)
class Head:
    """The commit that a pull request offers."""

    commit: str
    repository: str
    branch: str
    number: int | None
    """A `workflow_run` event does not give it for a fork."""


@dataclass(frozen=True)
class Job:
    name: str
    """Of the check: it names the artifact, and tells this check's comment from another's."""
    repository: str
    event: str
    head: Head | None
    address: str
    """The page of the workflow run that measured."""
    folder: Path
    """The run folder."""

    @classmethod
    def from_environment(cls) -> Self:
        name, repository = given("name"), os.environ["GITHUB_REPOSITORY"]
        if not re.fullmatch(r"\w+([ .-]\w+)*", name):
            raise BadInput(f"The input `name` takes words joined by single spaces, dots or hyphens, not {name!r}.")
        payload = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        run = payload["workflow_run"]["id"] if "workflow_run" in payload else os.environ["GITHUB_RUN_ID"]
        address = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/actions/runs/{run}"
        folder = Path(os.environ["RUNNER_TEMP"], "parakeet-report", "runs", name)
        return cls(name, repository, os.environ["GITHUB_EVENT_NAME"], _head_of(payload), address, folder)

    @property
    def from_fork(self) -> bool:
        return self.head is not None and self.head.repository != self.repository

    @property
    def summary(self) -> str:
        """A job that left no summary has failed, and must not leave an earlier PASS standing."""
        file = self.folder / "summary.md"
        if file.is_file():
            return file.read_text(encoding="utf-8", errors="replace")
        return "**FAIL**: The job stopped before it wrote a report. Its log has the cause.\n"


def given(name: str) -> str:
    """One of the action's inputs."""
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def switched_on(name: str) -> bool:
    if given(name).lower() not in ("true", "false"):
        raise BadInput(f"The input `{name}` takes true or false, not {given(name)!r}.")
    return given(name).lower() == "true"


def set_outputs(**values: object) -> None:
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in values.items()))


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def annotate(level: Literal["notice", "warning", "error"], message: str) -> None:
    """Shows the message on the page of the workflow run."""
    print(f"::{level}::{message.replace('%', '%25').replace(chr(13), '%0D').replace(chr(10), '%0A')}", flush=True)


def _head_of(payload: dict[str, Any]) -> Head | None:
    # The repository is null once a fork has been deleted.
    if pull := payload.get("pull_request"):
        head = pull["head"]
        return Head(head["sha"], (head["repo"] or {}).get("full_name", ""), head["ref"], pull["number"])
    run = payload.get("workflow_run")
    if run and run["event"].startswith("pull_request"):
        return Head(run["head_sha"], (run["head_repository"] or {}).get("full_name", ""), run["head_branch"], None)
    return None
