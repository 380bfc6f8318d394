# ruff: noqa: F401
"""The Python API: all that the command does. `reporting` offers these names, and imports them on first use."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from reporting.commands.bundles import pack, unpack
from reporting.commands.diagnose import diagnose
from reporting.commands.housekeeping import cache, prune
from reporting.commands.preview import preview
from reporting.commands.render import render
from reporting.commands.run import run
from reporting.commands.runs.project import Overrides, init
from reporting.commands.ship import ship
from reporting.commands.stored import compare, load, merge, site
from reporting.commands.validation import check
from reporting.commands.workspace import Workspace, open_workspace
from reporting.config.choices import REFERENCE
from reporting.config.run import Params
from reporting.notebook.views import Compared, Run
from reporting.system.errors import BadInput, MissingRequirement, ReportError

if TYPE_CHECKING:
    from reporting.commands.doctor import Checkup


def doctor(require: Literal["hardware", "software"] | None = None, gpu: str | None = None) -> "Checkup":
    """This machine's devices and runtimes. `.problem` says why a requirement is not met."""
    from reporting.commands.doctor import check_up

    return check_up(require, gpu)


def transcribe(
    audio: str | Path | Sequence[str | Path], variant: str = REFERENCE, overrides: Overrides = ()
) -> list[str]:
    """One transcript for each file."""
    from reporting.commands.transcription import transcribe_files

    files = [audio] if isinstance(audio, str | Path) else audio
    return [each.text for each in transcribe_files(files, variant, overrides)]
