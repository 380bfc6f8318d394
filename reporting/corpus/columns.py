"""What each column of a manifest holds, going by its name."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

# Each in order of preference, without case or punctuation: `audio.path` and `Audio Path` are `audiopath`.
_PATHS = (
    *("audiofilepath", "path", "audiopath", "filepath", "audiofile", "filename", "wavfilename"),
    *("audio", "file", "wav", "audiofilename", "wavpath"),
)
_IDS = ("id", "audioid", "uttid", "utteranceid")
_REFERENCES = (
    *("text", "sentence", "transcript", "transcription", "reference"),
    *("normalizedtext", "textnormalized", "normalizedtranscription", "rawtext", "rawtranscription", "wrd", "words"),
)
_LANGUAGES = ("language", "lang", "locale", "sourcelang")
_ROLES = {"offset": "start", "start": "start", "begin": "start", "end": "end", "stop": "end", "duration": "duration"}
_UNITS = {"s|secs?|seconds?": "s", "ms|millis|milliseconds?": "ms", "samples?": "samples"}
_TIME = re.compile(rf"(?:segment|seg)?({'|'.join(_ROLES)})(?:time)?(?:in)?({'|'.join(_UNITS)})?")
_ABOUT_TEXT = re.compile(r"text|sentence|transcri|reference|words|caption|label|utterance|truth")
_NOT_TEXT = re.compile(r"(ids?|path|file|domain|len|length|count|lang|language)$")
_ABOUT_TIME = re.compile(r"(?<![a-z])(start|begin|end|stop|o(ff|n)set|from|to|timestamps?|segments|tmin|tmax)(?![a-z])")


@dataclass(frozen=True)
class TimeColumn:
    key: str
    unit: str | None


@dataclass(frozen=True)
class Columns:
    """Each holds keys as the manifest spells them."""

    paths: list[str]
    ids: list[str]
    references: list[str]
    languages: list[str]
    splits: list[str]
    times: dict[str, list[TimeColumn]]
    """By role: start, end or duration."""
    has_chosen: bool
    """Whether the column that the user named is here."""

    @property
    def recordings(self) -> list[str]:
        """A table of transcripts may name its recordings by their ids alone."""
        return self.paths or (self.ids if self.references else [])


@lru_cache(maxsize=4096)
def plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def refuse_repeats(keys: Iterable[str]) -> None:
    seen = set()
    for key in keys:
        if plain(key) in seen and (plain(key) in _PATHS + _REFERENCES or _TIME.fullmatch(plain(key))):
            raise ValueError(f"{key} appears twice")
        seen.add(plain(key))


@lru_cache(maxsize=256)
def columns_of(keys: tuple[str, ...], chosen: str | None = None) -> Columns:
    spelt = {plain(key): key for key in keys}

    def present(names: Iterable[str]) -> list[str]:
        return [spelt[name] for name in names if name in spelt]

    times: dict[str, list[TimeColumn]] = {}
    for name, key in spelt.items():
        if found := _TIME.fullmatch(name):
            unit = next((unit for words, unit in _UNITS.items() if re.fullmatch(words, found[2] or "")), None)
            # NeMo defines its `offset` in seconds.
            times.setdefault(_ROLES[found[1]], []).append(TimeColumn(key, "s" if name == "offset" else unit))
    named = present([plain(chosen)] if chosen else [])
    return Columns(
        present(_PATHS),
        present(_IDS),
        named or present(_REFERENCES),
        present(_LANGUAGES),
        present(["split"]),
        times,
        bool(named),
    )


def text_in(fields: Mapping[str, Any], key: str) -> str:
    value = fields[key]
    if isinstance(value, bool | list | dict | bytes):
        raise ValueError(f"{key} must be text.")
    # pandas writes a missing value as NaN.
    return "" if value is None or value != value else str(value).strip()


@lru_cache(maxsize=256)
def misspelt_reference(keys: tuple[str, ...]) -> str | None:
    for key in keys:
        near = get_close_matches(plain(key)[:100], _REFERENCES[:5], n=1, cutoff=0.8)
        if near and not _NOT_TEXT.search(plain(key)):
            return f"{key!r} is not read as the reference. Name it {near[0]!r}, or set reference_column to {key!r}."
    return None


def unused_columns(rows: Sequence[Mapping[str, Any]], chosen: str | None) -> Iterator[str]:
    """A sentence for each column of these rows that looks like references or times, and is not read."""
    values: dict[str, list[Any]] = {}
    used: list[str] = []
    references: list[str] = []
    for fields in rows:
        columns = columns_of(tuple(fields), chosen)
        references += columns.references[:1]
        used += [*columns.paths, *columns.languages, *(time.key for role in columns.times.values() for time in role)]
        for key, value in fields.items():
            if value not in (None, "", []):
                values.setdefault(key, []).append(value)
    for key in (key for key in values if key not in used and key not in references):
        texts = [value for value in values[key] if isinstance(value, str) and re.search(r"[^\W\d]", value)]
        named_so = bool(_ABOUT_TEXT.search(plain(key))) and not _NOT_TEXT.search(plain(key))
        wordy = 2 * sum(len(text.split()) > 2 for text in texts) >= len(values[key])
        if texts and ((named_so and wordy) if references else (named_so or wordy)):
            instead = f" The references come from {references[0]!r}." if references else ""
            yield f"the column {key!r} looks like references, and is not used.{instead} " + (
                f"To use it, set reference_column to {key!r}."
            )
        elif _ABOUT_TIME.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower()):
            yield f"the column {key!r} looks like times, and is not used. Excerpts are read from `start` and `end`."
