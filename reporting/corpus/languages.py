"""Languages as corpora write them: a code, or a name in English."""

from functools import lru_cache

from reporting.system.schema import language_code

_NAMES = (
    "bg:bulgarian cs:czech da:danish de:german el:greek en:english es:spanish et:estonian fi:finnish fr:french "
    "hr:croatian hu:hungarian it:italian lt:lithuanian lv:latvian mt:maltese nl:dutch pl:polish pt:portuguese "
    "ro:romanian ru:russian sk:slovak sl:slovenian sv:swedish uk:ukrainian ja:japanese zh:chinese"
)
CODES = {name: code for code, _, name in (pair.partition(":") for pair in _NAMES.split())}


@lru_cache(maxsize=256)
def code_of(language: str) -> str:
    return CODES.get(language.lower()) or language_code(language)


def named_by(tag: str) -> str | None:
    """The language of a tag in a file's name, such as `de_de` or `en-US`. Any short word would pass for a code."""
    code = tag.lower().replace("-", "_").partition("_")[0]
    return code if code in CODES.values() else None
