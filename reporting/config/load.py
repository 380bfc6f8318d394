"""The one way in for parameters, whether from a file, `-p` or a notebook cell."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reporting.config.layers import ParameterLayer, file_layers, override_layers
from reporting.config.locations import IS_A_URL, missing_paths
from reporting.config.naming import release_word
from reporting.config.problems import explain_errors
from reporting.config.run import Params
from reporting.config.yaml_file import dump_yaml
from reporting.parakeet.names import short_name
from reporting.results.parameters import Accuracy, Gate
from reporting.system.errors import BadInput
from reporting.system.schema import Key, as_list

MAX_SHOWN = 50
_PROVABLE = {"accuracy": Accuracy.provable, "gate": Gate.provable}
Values = dict[str, Any]


def load_params(source: str | Path | None, overrides: Sequence[str] | Mapping[str, Any] = ()) -> Params:
    """`source` is a file or a bundled profile. `overrides` are KEY=VALUE strings, or a mapping of typed values."""
    layers = [*([] if source is None else file_layers(source)), *override_layers(overrides)]
    values: dict[str, Any] = {}
    for layer in layers:
        values |= {key: _merged(key, values.get(key), value) for key, value in layer.values.items()}
    problems = [problem for layer in layers for problem in layer.problems]
    faults = list(missing_paths(values))
    try:
        params = over_releases(values)
    except ValidationError as error:
        faults += [(key, message) for key, message in explain_errors(error, Params) if (key, IS_A_URL) not in faults]
    placed = sorted((_origin(key, layers), _spell(key), message) for key, message in faults)
    problems += [f"{where}: {key}: {message}" for (_, _, where), key, message in placed]
    if len(problems) > MAX_SHOWN:
        problems[MAX_SHOWN:] = [f"... and {len(problems) - MAX_SHOWN} more."]
    if problems:
        raise BadInput("\n".join(problems).encode(errors="backslashreplace").decode())
    return params


def _merged(key: str, earlier: Any, later: Any) -> Any:
    """Sections merge key by key. A limit that is set over resolved parameters joins those to be proven."""
    if key in ("variants", "conditions") or not (isinstance(earlier, Mapping) and isinstance(later, Mapping)):
        return later
    if key in _PROVABLE and "prove" in earlier:
        earlier = {**earlier, "prove": [*as_list(earlier["prove"]), *(later.keys() & _PROVABLE[key])]}
    return {**earlier, **later}


def dump_params(params: Params) -> str:
    """YAML that loads back equal."""
    return dump_yaml(params.model_dump(mode="json"))


def _origin(key: Key, layers: list[ParameterLayer]) -> tuple[int, int, str]:
    """The layer and line that set a key, and how to say so."""

    def reach(index: int) -> tuple[int, int]:
        values = layers[index].values
        if key[0] not in values:
            return 0, index
        section = values[str(key[0])]
        inner = key[0] != "variants" and len(key) > 1 and isinstance(section, Mapping) and key[1] in section
        return 1 + inner, index

    index = max(range(len(layers)), key=reach)
    layer = layers[index]
    line = next((layer.lines[key[:end]] for end in range(len(key), 0, -1) if key[:end] in layer.lines), 0)
    return index, line, f"{layer.label}, line {line}" if line else layer.label


def _spell(key: Key) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in key).removeprefix(".")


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
