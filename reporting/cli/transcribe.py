from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import OverridesOption
from reporting.system.errors import BadInput


def transcribe(
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO...", help="Recordings, in any common format.")],
    variant: Annotated[str, typer.Option(metavar="NAME", help="BACKEND-PRECISION, with any options.")] = "torch-fp32",
    words: Annotated[bool, typer.Option("--words", help="Print each word with its start and end, as JSON.")] = False,
    srt: Annotated[bool, typer.Option("--srt", help="Print subtitles.")] = False,
    no_retry: Annotated[bool, typer.Option("--no-retry", help="Do not decode again speech that got no words.")] = False,
    overrides: OverridesOption = None,
) -> None:
    """Print one transcript a line. -p sets the model or the runtime."""
    from reporting.commands.transcription import transcribe_files
    from reporting.parakeet.transcriber.command import print_transcript

    if words and srt:
        raise BadInput("Give --words or --srt, not both.")
    for transcript in transcribe_files(audio, variant, overrides or (), timed=words or srt, retry=not no_retry):
        print_transcript(transcript, "words" if words else "srt" if srt else "text")
