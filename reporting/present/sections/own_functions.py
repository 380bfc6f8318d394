"""The user's own functions that a run's variants name, as text to show."""

from typing import NamedTuple

from reporting.results.schema import Results, VariantResult


class Source(NamedTuple):
    name: str
    text: str


def functions_of(variant: VariantResult) -> dict[str, Source]:
    found = {key: variant.options.get(key) for key in ("edit", "rounding")}
    return {
        key: Source(str(each.get("name")), str(each.get("source")))
        for key, each in found.items()
        if isinstance(each, dict)
    }


def sources_of(results: Results) -> list[Source]:
    return list(dict.fromkeys(source for variant in results.variants for source in functions_of(variant).values()))
