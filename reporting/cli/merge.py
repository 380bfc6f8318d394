from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import RunsArgument, conclude


def merge(runs: RunsArgument, out: Annotated[Path, typer.Option(metavar="DIR", help="The merged run folder.")]) -> None:
    """Join shards and devices into one report."""
    from reporting.commands import stored

    conclude(stored.merge(runs, out))
