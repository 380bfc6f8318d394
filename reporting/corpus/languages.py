"""A clip's language: as its corpus writes it, or else as its transcript shows it."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from reporting.results.schema import Clip
from reporting.system.schema import language_code

_NAMES = (
    "bg:bulgarian cs:czech da:danish de:german el:greek en:english es:spanish et:estonian fi:finnish fr:french "
    "hr:croatian hu:hungarian it:italian lt:lithuanian lv:latvian mt:maltese nl:dutch pl:polish pt:portuguese "
    "ro:romanian ru:russian sk:slovak sl:slovenian sv:swedish uk:ukrainian ja:japanese zh:chinese"
)
CODES = {name: code for code, _, name in (pair.partition(":") for pair in _NAMES.split())}
# Probabilities. One clip has to be surer than a whole set, since a few names can pass for another language.
_SURE_OF_SET, _SURE_OF_CLIP = 0.7, 0.95
_ENOUGH_CHARACTERS = 5000


@lru_cache(maxsize=256)
def code_of(language: str) -> str:
    return CODES.get(language.lower()) or language_code(language)


def named_by(tag: str) -> str | None:
    """The language of a tag in a file's name, such as `de_de` or `en-US`. Any short word would pass for a code."""
    code = tag.lower().replace("-", "_").partition("_")[0]
    return code if code in CODES.values() else None


def detect_languages(transcripts: Sequence[str | None]) -> list[str]:
    """Each one's own where that is plain to see, else that of them all, else English."""
    texts = [(text or "")[:_ENOUGH_CHARACTERS].lower() for text in transcripts]
    common = _detected(" ".join(filter(None, texts))[:_ENOUGH_CHARACTERS], _SURE_OF_SET) or "en"
    return [_detected(text, _SURE_OF_CLIP) or common for text in texts]


def detect_unlabelled(clips: list[Clip], heard: Mapping[str, str]) -> None:
    """Clips with no human transcript were taken for English. This corrects them from what the model `heard`."""
    unlabelled = [clip for clip in clips if clip.reference is None and clip.language == "en" and not clip.condition]
    detected = detect_languages([heard.get(clip.id) for clip in unlabelled])
    languages = {clip.id: code for clip, code in zip(unlabelled, detected, strict=True)}
    for clip in clips:
        clip.language = languages.get(clip.source or clip.id, clip.language)


def _detected(text: str, least: float) -> str | None:
    code, probability = _identifier().classify(text) if text else (None, 0)
    return code if probability >= least else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(CODES.values()))
    return identifier
