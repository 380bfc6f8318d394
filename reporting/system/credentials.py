"""Recognises passwords and tokens, and takes them out of text."""

import os
import re

_SECRET_NAME = re.compile(
    r"TOKEN(?!IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|AUTH(?!OR(?!IZ))"
    r"|(^|_|API|ACCESS|PRIVATE)KEYS?($|_)|_(PASS|PAT|PWD)$",
    re.IGNORECASE,
)
_SHORTEST_SECRET = 8
# A URL that was taken for a path has lost a slash, and one that a message shortened may have lost its @.
_SECRET_SHAPES = re.compile(
    r"""(?P<before>://|\b(?:https?|ftp|s3):/(?!/))
        (?: [^/\s:@\[]*:(?!\d+(?:[^\w@]|$)) (?:\S*(?=@)|[^\s/'"]+) | [^/\s]+(?=@) )
      | (?P<key>(?<=\S)[?&][\w-]{0,40}(?:token|key|sig|signature|secret|password|credential|auth)=)
        (?!\{\w+\}) [^\s&'"]+
      | \bhf_[a-z0-9]{30,} | \bgh[pousr]_[a-z0-9]{30,}""",
    re.VERBOSE | re.IGNORECASE,
)


def is_secret(name: str, value: str) -> bool:
    """Of an environment variable: by its name, or by a credential in its value, as a proxy's address may have."""
    return bool(_SECRET_NAME.search(name) or _SECRET_SHAPES.search(value))


def secret_values() -> list[str]:
    values = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
    return sorted((value for value in values if len(value) >= _SHORTEST_SECRET), key=len, reverse=True)


def without_secrets(text: str, values: list[str] | None = None) -> str:
    """For the user's own screen, where paths help. A caller with many texts passes `secret_values()`."""
    for value in secret_values() if values is None else values:
        text = text.replace(value, "[redacted]")
    return _SECRET_SHAPES.sub(r"\g<before>\g<key>[redacted]", text)
