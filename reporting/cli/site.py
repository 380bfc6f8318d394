from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import RunsArgument, show


def site(runs: RunsArgument, out: Annotated[Path, typer.Option(metavar="DIR", help="The site's folder.")]) -> None:
    """Build a static history site of many runs."""
    from reporting.commands import stored

    show(f"Site: {stored.site(runs, out)}")
