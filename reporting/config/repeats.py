"""A list of models, or of ExecuTorch releases, becomes variants that each name their own."""

from collections.abc import Sequence
from typing import Any

from reporting.config.naming import release_word
from reporting.config.run import Params
from reporting.parakeet.names import short_name

Values = dict[str, Any]


def over_releases(values: Values) -> Params:
    """Each variant that names no release of its own runs once with each."""
    listed = values.get("executorch")
    if not isinstance(listed, list | tuple) or not listed:
        return _over_models(values)
    checked = (Params.model_validate({"executorch": each}).executorch for each in listed)
    releases = list(dict.fromkeys(filter(None, checked)))
    params = _over_models(values | {"executorch": None})
    free = {each.name for each in params.variants if params.takes_executorch(each) and not each.executorch}
    dumped, suffixes = params.model_dump(mode="json"), _suffixes(list(map(release_word, releases)))
    variants: list[Values] = []
    for variant in dumped["variants"]:
        copies = [_copy(variant, end, free, executorch=each) for each, end in zip(releases, suffixes, strict=True)]
        # One that is not repeated is gated against the first copy of its base.
        variants += copies if variant["name"] in free else [variant | {"base": (copies or [variant])[0]["base"]}]
    return Params.model_validate(dumped | {"variants": variants})


def _over_models(values: Values) -> Params:
    """The first model is the run's. Each variant that is tied to no model runs once more with each of the others."""
    models = values.get("model")
    if not isinstance(models, list) or not models:
        return Params.model_validate(values)
    first, *others = dict.fromkeys(models) if all(isinstance(model, str) for model in models) else [models]
    params = Params.model_validate(values | {"model": first})
    free = {each.name for each in params.variants if each.model is None and each.program is None}
    variants = [each.model_dump(mode="json") for each in params.variants]
    suffixes = zip(others, _suffixes([short_name(str(model)) for model in others]), strict=True)
    copies = [_copy(v, end, free, model=model) for model, end in suffixes for v in variants if v["name"] in free]
    return Params.model_validate(values | {"model": first, "variants": variants + copies})


def _suffixes(words: Sequence[str]) -> list[str]:
    """A word that comes again gets a number."""
    return [f"-{word}-{n + 1}" if (n := words[:at].count(word)) else f"-{word}" for at, word in enumerate(words)]


def _copy(variant: Values, suffix: str, repeated: set[str], **own: Any) -> Values:
    """Where its base is repeated too, it is gated against the copy with the same suffix."""
    base = variant["base"] + suffix if variant["base"] in repeated else variant["base"]
    return variant | own | {"name": variant["name"] + suffix, "base": base}
