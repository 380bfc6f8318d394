"""A shipped folder's `transcribe.py`: results on stdout, and progress and problems on stderr."""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from reporting.parakeet.transcriber.app import Transcriber
from reporting.parakeet.transcriber.audio import read_blocks
from reporting.parakeet.transcriber.joining import text_of
from reporting.parakeet.transcriber.recording import Transcript
from reporting.results.spans import SAMPLE_RATE, TimedWord
from reporting.system.errors import BadInput, ReportError

Style = Literal["text", "words", "srt"]

# Common limits for subtitles: two lines of 42 characters, for at most 7 seconds.
_CUE_CHARACTERS, _CUE_S, _CUE_PAUSE_S = 84, 7.0, 1.0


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


def checked_seconds(file: Path) -> float:
    """Reads a whole file, so that a damaged one is refused before the model loads."""
    return sum(map(len, read_blocks(file))) / SAMPLE_RATE


def progress_line(file: Path, seconds: float) -> Callable[[float], None] | None:
    """Only on a terminal."""
    return partial(_show_progress, file, seconds) if sys.stderr.isatty() else None


def _show_progress(file: Path, seconds: float, done: float) -> None:
    line = f"{file.name[-40:]}: {_clock(done)[:8]} of {_clock(seconds)[:8]}" if done < seconds else ""
    print(f"\r\x1b[K{line}\r", end="", file=sys.stderr, flush=True)


def missed_lines(file: Path, transcript: Transcript) -> list[str]:
    return [f"{file}: the speech from {span.start:.1f} to {span.end:.1f} s got no words." for span in transcript.missed]


def print_transcript(transcript: Transcript, style: Style) -> None:
    # JSON and SRT are read as UTF-8, and another encoding may lack the transcript's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if style == "srt":
        print(srt(transcript.words), end="", flush=True)
    elif style == "words":
        words = [{"word": word.word, "start": word.start, "end": word.end} for word in transcript.words]
        print(json.dumps(words, ensure_ascii=False), flush=True)
    else:
        print(transcript.text, flush=True)


def srt(words: Sequence[TimedWord]) -> str:
    cues = list(_cues(words))
    starts = [*(cue[0].start for cue in cues), float("inf")]
    return "".join(
        f"{number}\n{_clock(cue[0].start)} --> {_clock(min(cue[-1].end, starts[number]))}\n{_lines(cue)}\n\n"
        for number, cue in enumerate(cues, 1)
    )


def _cues(words: Sequence[TimedWord]) -> Iterator[list[TimedWord]]:
    """A cue ends with a sentence, at a pause, or when it is full."""
    cue: list[TimedWord] = []
    for word in words:
        if cue and (
            (cue[-1].word.endswith((".", "?", "!")) and word.start - cue[0].start >= _CUE_PAUSE_S)
            or word.start - cue[-1].end >= _CUE_PAUSE_S
            or word.end - cue[0].start > _CUE_S
            or len(text_of([*cue, word])) > _CUE_CHARACTERS
        ):
            yield cue
            cue = []
        cue.append(word)
    if cue:
        yield cue


def _lines(cue: list[TimedWord]) -> str:
    """A long cue breaks at the space nearest its middle."""
    text = text_of(cue)
    if len(text) <= _CUE_CHARACTERS // 2 or len(cue) == 1:
        return text
    spaces = (index for index, character in enumerate(text) if character == " ")
    middle = min(spaces, key=lambda index: abs(index - len(text) / 2))
    return f"{text[:middle]}\n{text[middle + 1 :]}"


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"
