from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import say, show


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")]) -> None:
    """Copy the notebooks and profiles out for editing. Nothing is overwritten."""
    from reporting.runs import project

    for path, outcome in project.init(folder).items():
        show(f"{outcome:9} {path}")
    say(f"In {folder}, `jupyter lab notebooks` opens them, and `parakeet-report run` uses these copies.")
