"""A request is the empty results that a run starts from. It alone carries the parameters to the notebooks."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import reduce
from importlib.metadata import version
from operator import getitem
from pathlib import Path
from types import FunctionType

from pydantic_core import to_json

from reporting.commands.project import Overrides, ProfileName, find_profile
from reporting.config.functions import Function
from reporting.config.layers import override_layers, profile_names
from reporting.config.load import load_params
from reporting.config.locations import absolute
from reporting.config.run import Params
from reporting.config.variant import Variant
from reporting.results.schema import Results, VariantResult
from reporting.system.children import capture
from reporting.system.errors import BadInput
from reporting.system.terminal import program

_RUNTIME_VARIABLE = re.compile(r"PARAKEET_REPORT_(\w+_)?(PYTHON|LIBRARY|RUNNER|HELPER)")


def request_for(profile: ProfileName, overrides: Overrides, shard: str | None = None) -> Results:
    profile = find_profile(profile)
    whole = load_params(profile, overrides)
    request = new_results(select_shard(whole, shard), _command(profile, overrides, shard))
    # Every shard records the whole sweep, so that `merge` knows the order of its columns.
    request.params, request.shard = whole.model_dump(mode="json"), shard
    return request


def params_of(request: Results) -> Params:
    """Already validated, so no file is looked for: its paths may be another machine's."""
    return select_shard(Params.model_validate(request.params), request.shard)


def _command(profile: ProfileName, overrides: Overrides, shard: str | None) -> str:
    """Its paths are absolute, so that it works from any folder."""
    is_bundled = isinstance(profile, str) and profile.lower() in profile_names() and not absolute(profile).is_file()
    words = [program(), "run", str(profile if is_bundled else absolute(profile))]
    if isinstance(overrides, Mapping):
        overrides = [f"{key}={_as_typed(value)}" for key, value in overrides.items()]
    for pair in [overrides] if isinstance(overrides, str) else overrides:
        words += ["-p", _anchored(pair)]
    return shlex.join(words + (["--shard", shard] if shard else []))


def _anchored(pair: str) -> str:
    key, (layer,) = pair.partition("=")[0].strip(), override_layers([pair])
    if not layer.values:
        return pair
    value = reduce(getitem, key.split("."), layer.values)
    return f"{key}={_as_typed(value)}" if b'"/' in to_json(value) else pair


def _as_typed(value: object) -> str:
    """`-p` takes text letter for letter, so quotes would become part of it."""
    return str(value) if isinstance(value, str | Path) else to_json(value, fallback=_as_json).decode()


def _as_json(value: object) -> object:
    return Function.model_validate(value).model_dump() if isinstance(value, FunctionType) else str(value)


def new_results(params: Params, command: str = "") -> Results:
    return Results(
        title=params.title,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        tool_version=version("parakeet-report"),
        params=params.model_dump(mode="json"),
        command=_with_variables(command, params),
        commit=_commit(),
        variants=[
            VariantResult(name=v.name, backend=v.backend, precision=v.precision, options=v.model_dump(mode="json"))
            for v in params.variants
        ],
    )


def _with_variables(command: str, params: Params) -> str:
    """A runtime that a variable named is in no parameter, so the command that repeats the run has to set it."""
    used = {path for variant in params.variants for path in dict(params.runtime_of(variant)).values()}
    settings = [
        f"{name}={shlex.quote(str(absolute(value)))} "
        for name, value in sorted(os.environ.items())
        if _RUNTIME_VARIABLE.fullmatch(name) and absolute(value) in used
    ]
    return "".join(settings) + command


def _commit() -> str | None:
    with suppress(OSError, subprocess.TimeoutExpired):
        answer = capture(["git", "rev-parse", "--verify", "--quiet", "HEAD"], timeout=10)
        return answer.stdout.strip() or None
    return None


def select_shard(params: Params, shard: str | None) -> Params:
    """Deals the variants out in turn. Each shard also keeps what its checks compare against."""
    if shard is None:
        return params
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadInput(f"--shard takes I/N with I from 1 to N, such as 2/4, not {shard!r}.")
    index, count = int(match[1]), int(match[2])
    # The first of each model's.
    references = list({params.model_of(each): each for each in params.variants[::-1] if _is_reference(each)}.values())
    dealt = [variant for variant in params.variants if variant not in references]
    share = dealt[index - 1 :: count]
    bases = {variant.name: variant.base for variant in params.variants}
    kept: set[str] = set()
    for variant in share:
        name: str | None = variant.name
        while name and name not in kept:
            kept.add(name)
            name = bases.get(name)
    # A reference that no variant needs is in every shard, since none is dealt it.
    elsewhere = set(map(params.model_of, dealt)) - {params.model_of(each) for each in dealt if each.name in kept}
    kept |= {each.name for each in references if not share or params.model_of(each) not in elsewhere}
    if not kept:
        raise BadInput(f"Shard {shard} would be empty, with {len(dealt)} variants to share out. Use fewer shards.")
    return params.model_copy(update={"variants": tuple(v for v in params.variants if v.name in kept)})


def _is_reference(variant: Variant) -> bool:
    return variant.options.is_eager and variant.precision == "fp32" and not variant.edit
