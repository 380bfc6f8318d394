"""The key `executorch`: what it may hold, and a run's list of them."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator

from reporting.system.environments.releases import OLDEST, is_wheel, numbers_of


def _release_or_wheel(text: str) -> str:
    if is_wheel(text):
        return text
    if not re.fullmatch(r"\d+\.\d+\.\d+((a|b|rc|\.post|\.dev)\d+)?", text):
        raise ValueError(f"must be a release with three numbers, such as 1.6.0, or a .whl file, not {text[:80]!r}.")
    if numbers_of(text) < numbers_of(OLDEST):
        raise ValueError(f"{text} is too old: {OLDEST} is the oldest release that exports this model.")
    return text


ExecuTorch = Annotated[str, AfterValidator(_release_or_wheel)]


def label_of(executorch: str) -> str:
    """Its word in a variant's name. Paths stay out of names."""
    return "wheel" if is_wheel(executorch) else f"et{executorch}"


def swept_over(releases: Sequence[str], variants: list[dict[str, Any]], free: set[str]) -> Iterator[dict[str, Any]]:
    """Each variant named in `free`, once for each release. It keeps the base of its own release."""
    words = [label_of(release) for release in releases]
    suffixes = [f"-{word}-{n + 1}" if (n := words[:i].count(word)) else f"-{word}" for i, word in enumerate(words)]
    for variant in variants:
        for release, suffix in zip(releases, suffixes, strict=True):
            base = {"base": variant["base"] + suffix} if variant["base"] in free else {}
            if variant["name"] not in free:
                yield variant | base
                break
            yield variant | base | {"name": variant["name"] + suffix, "executorch": release}
