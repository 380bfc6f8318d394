from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import NotebooksOption, OverridesOption, ProfileArgument, StrictOption, conclude


def run(
    profile: ProfileArgument = "quick",
    overrides: OverridesOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder. [default: output/PARAMS]")] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run share I of N of the variants, counted from 1.")
    ] = None,
    notebooks: NotebooksOption = None,
    strict: StrictOption = False,
) -> None:
    """Set up devices, export, measure, and write the report."""
    from reporting.commands.run import run as run_profile

    conclude(run_profile(profile, overrides or (), out, shard=shard, notebooks=notebooks, strict=strict))
