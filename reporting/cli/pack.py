import shlex
from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import NotebooksOption, OverridesOption, ProfileArgument, conclude, say_errors, show


def pack(
    profile: ProfileArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bundle's folder.")],
    overrides: OverridesOption = None,
    notebooks: NotebooksOption = None,
) -> None:
    """Export here, to measure on another machine."""
    from reporting.commands.run import pack as pack_bundle

    packed = pack_bundle(profile, overrides or (), out=out, notebooks=notebooks)
    if packed.results.failure:
        conclude(packed)
    say_errors(packed)
    show(f"Bundle: {packed.folder}\nCopy it to the measuring machine, and run `python measure.py` in it.")
    show(f"Copy its measured.json back here, and run `parakeet-report unpack {shlex.quote(str(out))}`.")
    raise typer.Exit(packed.exit_code)
