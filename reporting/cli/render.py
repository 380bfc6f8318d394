from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import show, show_verdict


def render(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]) -> None:
    """Write the report again from stored results, measuring nothing."""
    from reporting.commands import stored

    run = stored.render(folder)
    show_verdict(run)
    show(f"Report: {run.report}")
