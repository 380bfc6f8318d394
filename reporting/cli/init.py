import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import say, show
from reporting.system.terminal import LAUNCHER


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")],
    action: Annotated[
        str | None,
        typer.Option(metavar="OWNER/REPOSITORY@REF", help="Also write GitHub workflows that use the tool held there."),
    ] = None,
) -> None:
    """Copy the notebooks and profiles out for editing. Nothing is overwritten."""
    from reporting.commands import project

    for path, outcome in project.init(folder, action).items():
        show(f"{outcome:9} {path}")
    command = Path(os.environ[LAUNCHER]).absolute() if LAUNCHER in os.environ else "parakeet-report"
    there, python = f"cd {shlex.quote(str(folder))} &&", shlex.quote(sys.executable)
    say(f"To run these copies: {there} {shlex.quote(str(command))} run smoke")
    say(f"To open them: {there} {python} -m jupyterlab notebooks")
    if not find_spec("jupyterlab"):
        say(f"JupyterLab has to be installed first: {python} -m pip install jupyterlab")
    if not action:
        say("For a GitHub workflow that checks pull requests, add `--action OWNER/REPOSITORY@REF`, naming this tool.")
