from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import RunsArgument, StrictOption, conclude


def merge(
    runs: RunsArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The merged run folder.")],
    strict: StrictOption = False,
) -> None:
    """Join shards and devices into one report."""
    from reporting.commands import stored

    conclude(stored.merge(runs, out, strict=strict))
