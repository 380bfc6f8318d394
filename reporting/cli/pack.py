from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import NotebooksOption, OverridesOption, ProfileArgument, conclude, say_failures, show


def pack(
    profile: ProfileArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bundle's folder.")],
    overrides: OverridesOption = None,
    notebooks: NotebooksOption = None,
) -> None:
    """Export here, to measure on another machine."""
    from reporting.pipeline import driver

    packed = driver.pack(profile, overrides or (), out=out, notebooks=notebooks)
    if packed.results.failure:
        conclude(packed)
    say_failures(packed)
    show(f"Bundle: {packed.folder}\nIts README says how to measure. Then bring it back for `parakeet-report unpack`.")
    raise typer.Exit(packed.exit_code)
