from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import say, show


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")],
    action: Annotated[
        str | None,
        typer.Option(metavar="OWNER/REPOSITORY@REF", help="Also write GitHub workflows that use the tool held there."),
    ] = None,
) -> None:
    """Copy the notebooks and profiles out for editing. Nothing is overwritten."""
    from reporting.commands.runs import project

    for path, outcome in project.init(folder, action).items():
        show(f"{outcome:9} {path}")
    say(f"In {folder}, `jupyter lab notebooks` opens them, and `parakeet-report run` uses these copies.")
    if not action:
        say("For a GitHub workflow that checks pull requests, add `--action OWNER/REPOSITORY@REF`, naming this tool.")
