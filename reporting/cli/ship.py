from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import show


def ship(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the app's files.")],
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the recommended export, or the only one that passed.")
    ] = None,
) -> None:
    """Write a measured export with its tokenizer, licence, figures and a short decoder."""
    from reporting.commands.ship import ship as ship_variant

    show(f"Files: {ship_variant(run, variant, out=out)}")
