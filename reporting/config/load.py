"""The one way in for parameters, whether from a file, `-p` or a notebook cell."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reporting.config.layers import ParameterLayer, file_layers, override_layers
from reporting.config.locations import IS_A_URL, missing_paths
from reporting.config.problems import explain_errors
from reporting.config.repeats import over_releases
from reporting.config.run import Params
from reporting.config.yaml_file import dump_yaml
from reporting.results.limits import Accuracy, Gate
from reporting.system.errors import BadInput
from reporting.system.schema import Key, as_list

MAX_SHOWN = 50
_PROVABLE = {"accuracy": Accuracy.provable, "gate": Gate.provable}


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
