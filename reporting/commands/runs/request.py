"""A request is the empty results that a run starts from. It alone carries the parameters to the notebooks."""

import shlex
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from types import FunctionType

from pydantic_core import to_json

from reporting.commands.runs.project import Overrides, Profile, find_profile
from reporting.commands.runs.run_folder import new_results
from reporting.commands.runs.shards import select_shard
from reporting.config.functions import Function
from reporting.config.layers import override_layers, profile_names
from reporting.config.load import load_params
from reporting.config.locations import absolute
from reporting.config.run import Params
from reporting.results.schema import Results
from reporting.system.terminal import program


def request_for(profile: Profile, overrides: Overrides, shard: str | None = None) -> Results:
    profile = find_profile(profile)
    whole = load_params(profile, overrides)
    request = new_results(select_shard(whole, shard), _command(profile, overrides, shard))
    # Every shard records the whole sweep, so that `merge` knows the order of its columns.
    request.params, request.shard = whole.model_dump(mode="json"), shard
    return request


def params_of(request: Results) -> Params:
    """Already validated, so no file is looked for: its paths may be another machine's."""
    return select_shard(Params.model_validate(request.params), request.shard)


def _command(profile: Profile, overrides: Overrides, shard: str | None) -> str:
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
