"""The layouts in which corpora are published. To add one, write its reader and list it here."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reporting.corpus.entries import Problems, Rows
from reporting.corpus.layouts import jsonl, kaldi, lhotse, parquet, stm, subtitles, table
from reporting.corpus.lines import read_lines
from reporting.corpus.names import plain_name

_HEAD_WIDTH = 100_000


@dataclass(frozen=True)
class CorpusLayout:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Path, Problems], Rows]
    matches: Callable[[Path], bool] = lambda file: True
    paths_from_above: bool = False
    """Its paths start where the recipe that wrote it ran, which is some folder above it."""


def _head(file: Path) -> list[str]:
    with closing(read_lines(file)) as lines:
        return list(islice((line[:_HEAD_WIDTH] for line in lines if line.strip(" \t\r\n|,;")), table.HEAD_LINES))


# The first that matches reads the file.
LAYOUTS = (
    CorpusLayout("Kaldi", (".scp", ""), kaldi.read, kaldi.matches, paths_from_above=True),
    CorpusLayout("Parquet", (".parquet",), parquet.read),
    CorpusLayout("STM", (".stm",), stm.read),
    CorpusLayout("subtitles", subtitles.SUFFIXES, subtitles.read),
    CorpusLayout("lhotse", jsonl.SUFFIXES, lhotse.read, lambda file: lhotse.matches(file, _head(file)), True),
    CorpusLayout("JSON lines", jsonl.SUFFIXES, jsonl.read),
    CorpusLayout("FLEURS", table.SUFFIXES, table.read_fleurs, lambda file: table.is_fleurs(_head(file))),
    CorpusLayout("LJSpeech", table.SUFFIXES, table.read_ljspeech, lambda file: table.is_ljspeech(_head(file))),
    CorpusLayout("table", table.SUFFIXES, table.read),
)


def layout_of(file: Path) -> CorpusLayout | None:
    suffix = plain_name(file).suffix
    return next((layout for layout in LAYOUTS if suffix in layout.suffixes and layout.matches(file)), None)
