from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import NotebooksOption, StrictOption, conclude


def unpack(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="A folder from `pack`, after measuring.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. [default: output/BUNDLE-unpacked]")
    ] = None,
    notebooks: NotebooksOption = None,
    strict: StrictOption = False,
) -> None:
    """Check a measured bundle's hashes, and write its report."""
    from reporting.commands.run import unpack as unpack_bundle

    conclude(unpack_bundle(bundle, out, notebooks=notebooks, strict=strict))
