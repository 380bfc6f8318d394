"""Several models in one run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from reporting.config.variant import Variant
from reporting.parakeet.names import short_name, weights_of


def repeated_for(models: Sequence[Any], variants: Sequence[Variant]) -> Iterator[dict[str, Any]]:
    """The variants once more for each further model of the run. One that is tied to a model of its own is not."""
    free = [variant for variant in variants if variant.model is None and variant.program is None]
    names = {variant.name for variant in free}
    labels = [short_name(str(model)) for model in models]
    for index, (model, label) in enumerate(zip(models, labels, strict=True)):
        suffix = f"-{label}-{earlier + 1}" if (earlier := labels[:index].count(label)) else f"-{label}"
        for variant in free:
            base = f"{variant.base}{suffix}" if variant.base in names else variant.base
            yield variant.model_dump(mode="json") | {"name": variant.name + suffix, "model": model, "base": base}


def require_one_kind(models: Iterable[str]) -> None:
    kinds = {weights_of(model): model for model in models}
    if len(kinds) > 1:
        raise ValueError(
            f"use the models {' and '.join(kinds.values())}, whose figures cannot be compared: "
            "a run's weights are all real, all tiny or all random."
        )
