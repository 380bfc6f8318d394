"""Expands the `variants` list: names, mappings, and mappings whose lists sweep."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any

from pydantic import ValidationError

from reporting.config.choices import (
    BACKEND_OPTIONS,
    DEFAULT_BACKEND,
    PART_SETS,
    applies,
    partitioner_keys,
    takes_a_list,
)
from reporting.config.naming import name_of, with_named_options
from reporting.config.problems import explain_errors
from reporting.config.variant import Variant
from reporting.system.schema import Key, as_list, refusal, suggest

MAX_VARIANTS = 256
_TOO_MANY = f"makes more than the limit of {MAX_VARIANTS} variants."
_GROUPS = ("partitioner", "runtime")


def expand_variants(entries: Any) -> list[Variant]:
    """Problems are reported under the index of the entry as it was written."""
    problems: list[tuple[Key, str]] = []
    found: list[tuple[int, Variant]] = []
    tried = 0
    for index, entry in enumerate(as_list(entries)):
        tried += 1
        try:
            combinations = _combinations(with_named_options(entry))
        except ValueError as error:
            problems.append(((index,), str(error)))
            combinations = []
        tried += max(len(combinations) - 1, 0)
        if tried > MAX_VARIANTS:
            raise ValueError(_TOO_MANY)
        variants, refused = _validate_all(combinations)
        problems += [((index, *key), message) for key, message in refused]
        found += [(index, variant) for variant in variants]
    if not tried:
        raise ValueError(f"is empty. Name at least one, such as {DEFAULT_BACKEND}-8da4w.")
    found = list(_number_own_files(found))
    problems += _name_problems(found, complete=not problems)
    if problems:
        raise refusal(dict.fromkeys(problems))
    return [variant for _, variant in found]


def _combinations(entry: Any) -> list[Any]:
    if not isinstance(entry, Mapping):
        return [entry]
    axes = {key: _values(key, value) for key, value in entry.items()}
    if prod(map(len, axes.values())) > MAX_VARIANTS:
        raise ValueError(_TOO_MANY)
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _values(key: str, value: Any) -> list[Any]:
    if key in _GROUPS and isinstance(value, Mapping):
        return _combinations(value)
    if not isinstance(value, list | tuple | range) or key == "name":
        return [value]
    if takes_a_list(key) and not any(
        isinstance(item, list | tuple) or str(item).lower() in PART_SETS for item in value
    ):
        return [value]
    if not value:
        raise ValueError(f"{key} is an empty list, which sweeps over nothing.")
    return list(value)


def _validate_all(combinations: list[Any]) -> tuple[list[Variant], list[tuple[Key, str]]]:
    """An option is dropped where it does not apply, provided that it applies somewhere in the sweep."""
    mappings = [each for each in combinations if isinstance(each, Mapping)]
    used = {key for each in mappings for key in _keys(each) - _inapplicable(each)}
    variants: list[Variant] = []
    problems: list[tuple[Key, str]] = []
    for written in combinations:
        reduced = _without(written, _inapplicable(written) & used) if isinstance(written, Mapping) else written
        try:
            variant = Variant.model_validate(reduced)
        except ValidationError as error:
            problems += explain_errors(error, Variant)
        else:
            if variant not in variants:
                variants.append(variant)
    return variants, problems


def _keys(options: Mapping[str, Any]) -> set[Key]:
    """A partitioner's options count one by one."""
    if not isinstance(partitioner := options.get("partitioner"), Mapping):
        return {(key,) for key in options}
    return {(key,) for key in options if key != "partitioner"} | {("partitioner", key) for key in partitioner}


def _without(options: Mapping[str, Any], dropped: set[Key]) -> dict[str, Any]:
    kept = {key: value for key, value in options.items() if (key,) not in dropped}
    if isinstance(partitioner := kept.get("partitioner"), Mapping):
        kept["partitioner"] = {key: value for key, value in partitioner.items() if ("partitioner", key) not in dropped}
    return kept


def _inapplicable(options: Mapping[str, Any]) -> set[Key]:
    context = {"backend": DEFAULT_BACKEND, "precision": "fp32", **options}
    context |= {key: str(context[key]).strip().lower() for key in ("backend", "precision", "graph") if key in context}
    dropped: set[Key] = {(key,) for key in BACKEND_OPTIONS if not applies(key, context)}
    return dropped | {
        key for key in _keys(options) if len(key) == 2 and key[1] not in partitioner_keys(context["backend"])
    }


def _number_own_files(found: list[tuple[int, Variant]]) -> Iterator[tuple[int, Variant]]:
    """Paths stay out of names, which must match between machines, so a second runtime gives `-runtime-2`."""
    seen: dict[str, list[object]] = {}
    for index, variant in found:
        if variant.name == name_of(variant):
            files = (variant.program, variant.export_python, variant.executorch, variant.runtime, variant.model)
            earlier = seen.setdefault(variant.name, [])
            if earlier and files not in earlier:
                variant = variant.model_copy(update={"name": f"{variant.name}-{len(earlier) + 1}"})
            earlier.append(files)
        yield index, variant


def _name_problems(found: list[tuple[int, Variant]], complete: bool) -> Iterator[tuple[Key, str]]:
    names = [variant.name for _, variant in found]
    bases = {variant.name: variant.base for _, variant in found}
    uses: Counter[str] = Counter()
    for index, variant in found:
        uses[variant.name.casefold()] += 1
        if uses[variant.name.casefold()] == 2:
            advice = "Remove one, or give each its own entry and `name`."
            yield (index,), f"two variants are named {variant.name!r}, and names must be unique. {advice}"
        others = [name for name in names if name != variant.name]
        if complete and variant.base is not None and variant.base not in others:
            advice = f"{suggest(variant.base, others)} The others are: {', '.join(others) or 'none'}."
            yield (index, "base"), f"{variant.base!r} is not another variant of this run.{advice}"
        elif complete and (cycle := _cycle_from(variant.name, bases)):
            yield (index, "base"), f"goes round in a circle: {' → '.join(cycle)}. One of these must have no base."


def _cycle_from(start: str, bases: Mapping[str, str | None]) -> list[str]:
    chain = [start]
    while (base := bases.get(chain[-1])) and base not in chain:
        chain.append(base)
    return [*chain, start] if base == start else []
