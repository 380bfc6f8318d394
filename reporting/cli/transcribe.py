from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import OverridesOption, show


def transcribe(
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO...", help="Recordings, in any common format.")],
    variant: Annotated[str, typer.Option(metavar="NAME", help="Such as xnnpack-8da4w.")] = "torch-fp32",
    overrides: OverridesOption = None,
) -> None:
    """Print one transcript a line. -p sets the model or the runtime."""
    from reporting.commands.transcription import transcripts

    for text in transcripts(audio, variant, overrides or ()):
        show(" ".join(text.split()))
