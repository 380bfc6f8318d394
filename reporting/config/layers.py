"""The sources of parameters, in rising priority: extended profiles, the file, then each override."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reporting.config.audio_sets import AUDIO_KEYS
from reporting.config.locations import IS_A_URL, absolute, anchor_paths, exists
from reporting.config.problems import section_of
from reporting.config.run import Params
from reporting.config.yaml_file import MAX_BYTES, MAX_DEPTH, parse_yaml
from reporting.results.migrations import migrate_params
from reporting.system.errors import BadInput
from reporting.system.files import resolved
from reporting.system.paths import bundled
from reporting.system.schema import Key, Schema, is_nothing, members, suggest

_STRUCTURED = ("variants", "pair", "runtime", "executorch", "accuracy", "gate", "notebooks", "conditions")


@dataclass
class ParameterLayer:
    label: str
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[Key, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def profile_names() -> list[str]:
    return sorted(file.stem for file in bundled("params").glob("*.yaml"))


def file_layers(source: str | Path, folder: Path = Path(), chain: tuple[Path, ...] = ()) -> list[ParameterLayer]:
    file = _find(str(source), folder)
    if resolved(file) in chain:
        raise BadInput(f"{file} extends itself, in a cycle.")
    if len(chain) >= MAX_DEPTH:
        raise BadInput(f"{file} is past the limit of {MAX_DEPTH} files that extend each other.")
    document = parse_yaml(_read(file), str(file))
    values = {} if is_nothing(document.value) else document.value
    if not isinstance(values, dict):
        raise BadInput(f"{file}, line {document.lines[()]}: expected `key: value` lines, such as `repeats: 10`.")
    values = migrate_params(_without_blanks(values, Params))
    parent = values.pop("extends", None)
    problems = [f"{file}, line {line}: {problem}" for line, problem in document.problems]
    layer = ParameterLayer(str(file), anchor_paths(values, file.parent), document.lines, problems)
    if is_nothing(parent):
        return [layer]
    try:
        if not isinstance(parent, str):
            raise BadInput("must be one file or profile.")
        return [*file_layers(parent, file.parent, (*chain, resolved(file))), layer]
    except BadInput as error:
        layer.problems.append(f"{file}, line {document.lines['extends',]}: extends: {error}")
        return [layer]


def _without_blanks(value: Any, section: type[BaseModel]) -> Any:
    """A key with nothing after it is as good as not written, unless it can be null."""
    if isinstance(value, list):
        return [_without_blanks(item, section) for item in value if item != ""]
    if not isinstance(value, dict):
        return value
    kept = dict(value)
    for key, known in section.model_fields.items():
        if kept.get(key) == "" and type(None) not in members(known.annotation):
            del kept[key]
        elif key in kept:
            kept[key] = _without_blanks(kept[key], section_of(known) or Schema)
    return kept


def override_layers(overrides: Sequence[str] | Mapping[str, Any]) -> Iterator[ParameterLayer]:
    if isinstance(overrides, Mapping):
        yield from (_override("parameter", str(key), value) for key, value in overrides.items())
        return
    texts = [overrides] if isinstance(overrides, str) else overrides
    if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
        raise BadInput(f'`overrides` takes a mapping such as {{"repeats": 10}}, not {reprlib.repr(overrides)}.')
    for override in texts:
        key, equals, text = override.partition("=")
        if not equals or not key.strip():
            yield ParameterLayer("-p", problems=[f"-p {override[:80]!r}: expected KEY=VALUE, such as repeats=10."])
            continue
        try:
            yield _override("-p", key.strip(), _parse_value(key.strip(), text))
        except BadInput as error:
            yield ParameterLayer("-p", problems=[str(error)])


def _parse_value(key: str, text: str) -> Any:
    """Only keys that hold a list or a mapping are read as YAML: any other value is taken letter for letter."""
    # A recording's or a folder's own name may start with a bracket.
    lists_paths = key in ("model", *AUDIO_KEYS) and text.rstrip().endswith("]") and not exists(text)
    if not (key in _STRUCTURED or lists_paths) or not text.lstrip().startswith(("[", "{")):
        return text
    document = parse_yaml(text, f"-p {key}")
    if document.problems:
        raise BadInput("\n".join(f"-p {key}: {problem}" for _, problem in document.problems))
    return document.value


def _override(label: str, dotted: str, value: Any) -> ParameterLayer:
    steps = dotted.split(".", MAX_DEPTH)
    if steps[0] == "extends":
        return ParameterLayer(
            label, problems=[f"{label}: extends: belongs in a file. Name the profile itself instead."]
        )
    if steps[0] == "variants" and len(steps) > 1:
        example = "variants=[{precision: 8da4w, group_size: 128}]"
        return ParameterLayer(label, problems=[f"{label}: {dotted}: variants are set as a whole, such as '{example}'."])
    for step in reversed(steps):
        value = {step: value}
    return ParameterLayer(label, anchor_paths(value, Path()))


def _find(name: str, folder: Path) -> Path:
    if "://" in name:
        raise BadInput(f"The parameter file {IS_A_URL}")
    profiles = profile_names()
    profile = [bundled("params") / f"{name.lower()}.yaml"] if name.lower() in profiles else []
    path = absolute(name, folder)
    try:
        for candidate in (path, *profile, Path(f"{path}.yaml"), path / "params.yaml"):
            if candidate.exists() and not candidate.is_dir():
                return candidate
    except OSError as error:
        raise BadInput(f"{name[:200]}: {error.strerror}.") from error
    raise BadInput(
        f"{name} is neither a parameter file nor a bundled profile.{suggest(path.stem, profiles)} "
        f"The profiles are {', '.join(profiles)}."
    )


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise BadInput(f"{file} is larger than the limit of {MAX_BYTES:,} bytes for a parameter file.")
    return content
