"""A shipped folder's `transcribe.py`."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from reporting.parakeet.transcriber.app import Transcriber
from reporting.parakeet.transcriber.printing import checked_seconds, missed_lines, print_transcript, progress_line
from reporting.parakeet.transcriber.recording import Transcript
from reporting.system.errors import BadInput, ReportError


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit code."""
    parser = argparse.ArgumentParser(description="Prints the words in each recording, one recording a line.")
    parser.add_argument("audio", nargs="+", type=Path, metavar="AUDIO", help="a recording in any common format")
    style = parser.add_mutually_exclusive_group()
    for name, meaning in (("words", "print each word with its start and end, as JSON"), ("srt", "print subtitles")):
        style.add_argument(f"--{name}", dest="style", action="store_const", const=name, default="text", help=meaning)
    parser.add_argument("--no-retry", action="store_true", help="do not decode again speech that got no words")
    parser.add_argument("--threads", type=int, metavar="N", help="by default, every core")
    parser.add_argument("--library", type=Path, metavar="FILE", help="gives ExecuTorch the program's backend")
    options = parser.parse_intermixed_args(arguments)
    if options.threads is not None and options.threads < 1:
        parser.error("--threads takes a number from 1 up")
    try:
        return _transcribe(options)
    except ReportError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # As under `| head`. Python would fail again when it flushes stdout at exit.
        os._exit(141)


def _transcribe(options: argparse.Namespace) -> int:
    readable = {}
    for file in options.audio:
        try:
            readable[file] = checked_seconds(file)
        except BadInput as error:
            print(f"error: {error}", file=sys.stderr)
    if not readable:
        return BadInput.exit_code
    transcriber = Transcriber(threads=options.threads, library=options.library)
    for file in options.audio:
        # An unreadable file keeps its line, so that the others stay in step with the arguments.
        transcript = Transcript([], [])
        if file in readable:
            progress = progress_line(file, readable[file])
            transcript = transcriber.transcribe(file, retry=not options.no_retry, progress=progress)
        for line in missed_lines(file, transcript):
            print(line, file=sys.stderr)
        print_transcript(transcript, options.style)
    return 0 if readable.keys() == set(options.audio) else BadInput.exit_code
