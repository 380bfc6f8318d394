from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import show


def ship(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the app's files.")],
    variant: Annotated[str | None, typer.Option(metavar="NAME", help="By default the run's pick.")] = None,
    untested: Annotated[
        bool, typer.Option("--untested", help="Do not try the folder, for an export that this machine cannot run.")
    ] = False,
) -> None:
    """Write a measured export as an app that transcribes any recording, with its licence and figures."""
    from reporting.commands.shipping.ship import ship as ship_variant

    show(f"Files: {ship_variant(run, variant, out=out, untested=untested)}")
