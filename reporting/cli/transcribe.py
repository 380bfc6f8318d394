from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import OverridesOption, show
from reporting.config.choices import REFERENCE


def transcribe(
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO...", help="Recordings, in any common format.")],
    variant: Annotated[str, typer.Option(metavar="NAME", help="BACKEND-PRECISION, with any options.")] = REFERENCE,
    overrides: OverridesOption = None,
) -> None:
    """Print one transcript a line. -p sets the model or the runtime."""
    from reporting.commands.transcription import transcripts

    for text in transcripts(audio, variant, overrides or ()):
        show(" ".join(text.split()))
