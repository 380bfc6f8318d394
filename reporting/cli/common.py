"""The options and the endings that several commands share."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from reporting.system.terminal import LAUNCHER, for_screen

if TYPE_CHECKING:
    from reporting.notebook.views import Compared, Run

# In the order of --help. Each is the function of that name, in the file of that name.
COMMANDS = (
    *("run", "check", "doctor", "transcribe", "diagnose", "compare", "render"),
    *("merge", "site", "ship", "pack", "unpack", "init", "cache"),
)
_A_COMMAND = re.compile(rf"(?<![\w/.-])(\./)?parakeet-report(?= ({'|'.join(COMMANDS)})\b)")

ProfileArgument = Annotated[
    str, typer.Argument(metavar="PARAMS", help="A YAML file, or a bundled profile such as smoke, quick or cpu.")
]
OverridesOption = Annotated[
    list[str] | None, typer.Option("-p", "--param", metavar="KEY=VALUE", help="Sets one parameter. Repeatable.")
]
NotebooksOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Edited stage notebooks. By default those that `init` put here, if any."),
]
RunsArgument = Annotated[list[Path], typer.Argument(metavar="DIR...", help="Run folders.")]
StrictOption = Annotated[bool, typer.Option("--strict", help="Exit 4 if the verdict is UNDECIDED.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def say(text: str) -> None:
    print(_for_terminal(text), file=sys.stderr)


def show(text: object) -> None:
    print(_for_terminal(str(text)), flush=True)


def _for_terminal(text: str) -> str:
    launcher = shlex.quote(os.environ.get(LAUNCHER, "parakeet-report"))
    return for_screen(_A_COMMAND.sub(lambda _: launcher, text))


def show_verdict(judged: "Run | Compared") -> None:
    from reporting.present.formats.terminal import terminal_text

    show(terminal_text(judged.decision))


def say_errors(run: "Run") -> None:
    """In full, since the verdict quotes only the start of one."""
    if run.results.failure:
        say(f"error: {run.results.failure.message}")
        return
    for variant in run.results.variants:
        if variant.error:
            say(f"{variant.name} {variant.status}: {variant.error}")


def conclude(run: "Run") -> NoReturn:
    say_errors(run)
    show_verdict(run)
    if run.report.exists():
        show(f"Report: {run.report}")
    raise typer.Exit(run.exit_code)
