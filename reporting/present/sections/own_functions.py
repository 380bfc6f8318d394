"""The user's own functions that a run's variants name, as text to show."""

from typing import NamedTuple

from reporting.backends.contract.variant import options_of
from reporting.results.schema import Results, VariantResult


class Source(NamedTuple):
    name: str
    text: str


def functions_of(variant: VariantResult) -> dict[str, Source]:
    options = options_of(variant)
    found = {"edit": options.edit, "rounding": options.rounding}
    return {key: Source(each["name"], each["source"]) for key, each in found.items() if each}


def sources_of(results: Results) -> list[Source]:
    return list(dict.fromkeys(source for variant in results.variants for source in functions_of(variant).values()))
