"""What a variant's keys may hold, and which keys apply to which variants."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import AfterValidator, ValidationError

from reporting.backends.contract.backend import Backend
from reporting.backends.registry import backend_named, built_in, installed, load_part
from reporting.config.problems import explain_errors
from reporting.parakeet.quantization.widths import DECODING_PARTS, LAYER_PARTS, POSITIONS, WIDTHS, Part, Selector
from reporting.system.environments.releases import OLDEST, is_wheel, numbers_of
from reporting.system.schema import Schema, is_nothing, members, refusal, suggest

DEFAULT_BACKEND = "xnnpack"
REFERENCE = "torch-fp32"
DecoderBackend = Literal["xnnpack", "portable"]

PRECISIONS = {backend.name: backend.precisions for backend in built_in()}
ALL_PARTS: tuple[Part, ...] = get_args(Part)
# NeMo holds the pointwise convolutions as convolutions, so upstream's script leaves them float.
UPSTREAM_PARTS: tuple[Part, ...] = ("feed_forward", "attention", "projections", "decoder")
PART_SETS = {"all": ALL_PARTS, "upstream": UPSTREAM_PARTS}

BACKEND_OPTIONS = {key: option for backend in built_in() for key, option in backend.options.items()}
"""The keys of a variant that apply only where its backend lists them."""
OWN_OPTIONS = {key: option for key, option in BACKEND_OPTIONS.items() if option.meaning}
"""Those that a backend declares in its own folder."""
_EXAMPLE = "such as {joint: 8, 20-23: 8, 0.attention: float}"


def _release_or_wheel(text: str) -> str:
    if is_wheel(text):
        return text
    if not re.fullmatch(r"\d+\.\d+\.\d+((a|b|rc|\.post|\.dev)\d+)?", text):
        raise ValueError(f"must be a release with three numbers, such as 1.6.0, or a .whl file, not {text[:80]!r}.")
    if numbers_of(text) < numbers_of(OLDEST):
        raise ValueError(f"{text} is too old: {OLDEST} is the oldest release that exports this model.")
    return text


ExecuTorch = Annotated[str, AfterValidator(_release_or_wheel)]


def applies(key: str, variant: Mapping[str, Any]) -> bool:
    option = backend_named(variant["backend"]).options.get(key)
    return option is not None and all(condition.holds(variant) for condition in option.only)


def scope_of(key: str, backends: Iterable[Backend]) -> str:
    """Where a key applies, in words."""
    by_condition: dict[str, list[str]] = {}
    for backend in (each for each in backends if key in each.options):
        words = " and ".join(condition.words for condition in backend.options[key].only)
        by_condition.setdefault(words, []).append(backend.name)
    scopes = []
    for words, (*others, last) in by_condition.items():
        names = f"{', '.join(others)} and {last}" if others else last
        scopes.append(f"{names}, {words}" if words else names)
    return "; ".join(scopes)


def supported_names() -> list[str]:
    return [f"{name}-{precision}" for name, backend in installed().items() for precision in backend.precisions]


def read_bits(value: Any) -> dict[str, str]:
    """From a mapping, or from `joint:8+20..23:8`, as a variant's name spells it."""
    if is_nothing(value):
        return {}
    if not isinstance(value, str | Mapping):
        raise ValueError(f"must be a mapping, {_EXAMPLE}.")
    pairs = [rule.partition(":")[::2] for rule in value.split("+")] if isinstance(value, str) else value.items()
    rules: dict[str, str] = {}
    for key, width in pairs:
        selector, width = str(_selector(str(key).strip().lower())), str(width).strip().lower()
        if width not in WIDTHS:
            raise ValueError(f"{selector} must have 4, 8 or float, not {width[:80]!r}.")
        if rules.setdefault(selector, width) != width:
            raise ValueError(f"sets {selector} twice.")
    return dict(sorted(rules.items()))


def _selector(text: str) -> Selector:
    selector = Selector.parse(text)
    if selector is None or selector.layers == range(0):
        raise ValueError(f"{text[:80]!r} names no part, layer or rising range of layers. Use keys {_EXAMPLE}.")
    valid = (*(LAYER_PARTS if selector.layers else ALL_PARTS), POSITIONS)
    if selector.part not in (None, *valid):
        whose = "a layer's parts" if selector.layers else "the parts"
        raise ValueError(f"{text[:80]!r}: {whose} are {', '.join(valid)}.{suggest(selector.part, valid)}")
    return selector


def require_kernels(bits: Mapping[str, str], backend: str, decoder_backend: str | None) -> None:
    for selector, width in bits.items():
        runs_on = backend_named((decoder_backend or backend) if selector in DECODING_PARTS else backend)
        if width != "float" and not any(precision.endswith(f"{width}w") for precision in runs_on.precisions):
            raise ValueError(f"bits gives {selector} {width} bits, and {runs_on.name} has no {width}-bit weights.")


def schema_of(name: str) -> type[Schema]:
    backend = backend_named(name)
    option = backend.options.get("partitioner")
    return load_part(backend, option.schema) if option and option.schema else Schema


def takes_a_list(key: str) -> bool:
    """Whether a list is the value of this key, or this option of a partitioner, and so no sweep."""
    fields = (schema_of(backend.name).model_fields.get(key) for backend in built_in())
    in_partitioner = any(field and get_origin(members(field.annotation)[0]) is tuple for field in fields)
    return key in ("quantize", "keep_float") or in_partitioner


def partitioner_keys(backend: str) -> list[str]:
    return list(schema_of(backend).model_fields)


def validate_options(backend: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as JSON values in a fixed order."""
    valid = partitioner_keys(backend)
    if unknown := [key for key in options if key not in valid]:
        raise refusal(
            ((key,), f"is no option of the {backend} partitioner.{suggest(key, valid)} It has {', '.join(valid)}.")
            for key in unknown
        )
    try:
        return schema_of(backend).model_validate(options).model_dump(mode="json", exclude_none=True)
    except ValidationError as error:
        raise refusal(explain_errors(error, schema_of(backend))) from error
