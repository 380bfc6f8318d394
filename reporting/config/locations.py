"""Makes the paths among parameters absolute, each from the folder of the file that wrote it."""

# os.path, since pathlib raises on a name that is too long and on an unknown ~user.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113

import os.path
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reporting.config.audio_sets import AUDIO_KEYS, is_named_set
from reporting.parakeet.folder import NEMO_ADVICE
from reporting.parakeet.names import STANDIN_WEIGHTS
from reporting.system.environments.releases import is_wheel
from reporting.system.schema import Key, as_list, is_nothing

_INTERPRETERS = ("python", "export_python")
_FILES = ("library", "runner", "helper", "program", "notebooks", "executorch")
# FILE.py:FUNCTION is anchored as a whole.
_FUNCTIONS = ("edit", "rounding")
_PATH_KEYS = ("model", *AUDIO_KEYS, *_INTERPRETERS, *_FILES, *_FUNCTIONS)
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@[\w./-]+)?")


def project_root() -> Path:
    """JupyterLab starts a kernel beside its notebook, one level down. Paths start from here, unless they name
    something in the working folder."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here


def absolute(path: str | Path, folder: Path = Path()) -> Path:
    """A link at the end stays a link: resolving a virtual environment's interpreter would leave the environment."""
    joined = (folder / os.path.expanduser(path)).absolute()
    if folder == Path() and not os.path.lexists(joined) and os.path.lexists(project_root() / path):
        joined = project_root() / path
    if ".." not in joined.parts or "\0" in str(joined):
        return joined
    return Path(os.path.normpath(joined.parent.resolve() / joined.name))


def exists(path: str, folder: Path = Path()) -> bool:
    return os.path.exists(absolute(path.strip(), folder))


def is_release(value: object) -> bool:
    """Such as 1.4.1, as against a path."""
    return re.fullmatch(r"\d+(\.\d+)+[\w.+]*", str(value).strip()) is not None


def anchor_paths(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    return {key: _anchor(key, value, folder) for key, value in values.items()}


def missing_paths(values: Mapping[str, Any]) -> Iterator[tuple[Key, str]]:
    """Runtimes are left to device setup, where a missing one has its own exit code."""
    yield from _unusable_models(("model",), values.get("model"))
    for name in AUDIO_KEYS:
        for audio in values[name] if isinstance(values.get(name), list) else [values.get(name)]:
            if isinstance(audio, str) and audio.startswith("/") and not os.path.exists(audio):
                yield (name,), f"{audio} does not exist. Name a file, a folder, `sample` or `librispeech:test-clean`."
    files: list[tuple[Key, Any]] = [(("notebooks", i), file) for i, file in enumerate(as_list(values.get("notebooks")))]
    files += _wheels(("executorch",), values)
    for index, entry in enumerate(as_list(values.get("variants"))):
        if isinstance(entry, Mapping):
            files += _wheels(("variants", index, "executorch"), entry)
            yield from _unusable_models(("variants", index, "model"), entry.get("model"))
            programs = entry.get("program")
            files += [(("variants", index, "program"), p) for p in (programs if type(programs) is list else [programs])]
    for key, file in files:
        if isinstance(file, str) and not is_nothing(file) and not os.path.isfile(file):
            yield key, f"{file} is not a file."


def _unusable_models(key: Key, value: Any) -> Iterator[tuple[Key, str]]:
    for model in value if isinstance(value, list) else [value]:
        if not isinstance(model, str) or is_nothing(model) or os.path.isdir(model):
            continue
        if model.lower().endswith(".nemo"):
            yield key, f"{model} {NEMO_ADVICE}"
        elif not _HUB_NAME.fullmatch(model):
            yield key, f"{model} is neither a folder nor a hub name such as nvidia/parakeet-tdt-0.6b-v3."


def _wheels(key: Key, section: Mapping[str, Any]) -> list[tuple[Key, Any]]:
    named = section.get("executorch")
    return [(key, each) for each in (named if isinstance(named, list) else [named]) if is_wheel(str(each))]


def _anchor(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json")
    if key == "notebooks" and isinstance(value, str):
        value = [value] if exists(value, folder) and value else as_list(value)
    # A comma is part of the path, unless only the pieces around it name something.
    if key in AUDIO_KEYS and isinstance(value, str) and "," in value and not exists(value, folder):
        pieces = as_list(value)
        value = pieces if any(is_named_set(piece) or exists(piece, folder) for piece in pieces) else value
    if isinstance(value, list | tuple) and key in ("variants", "runtime", *_PATH_KEYS):
        return [item if isinstance(item, list | tuple) else _anchor_one(key, item, folder) for item in value]
    return _anchor_one(key, value, folder)


def _anchor_one(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json")
    if key == "pair" and isinstance(value, Mapping):
        return {side: it if is_release(it) else _anchor_one("python", it, folder) for side, it in value.items()}
    if isinstance(value, Mapping):
        return anchor_paths(value, folder) if key in ("variants", "runtime") else value
    if key not in _PATH_KEYS or not isinstance(value, str | Path) or is_nothing(value):
        return value
    text = str(value).strip()
    if key == "executorch" and not is_wheel(text):
        return text
    path = str(absolute(text, folder))
    if isinstance(value, Path):
        return path
    if key == "model" and text.lower() in STANDIN_WEIGHTS:
        return text.lower()
    if key == "model" and _HUB_NAME.fullmatch(text) and not os.path.isdir(path):
        return text
    if key in AUDIO_KEYS and is_named_set(text):
        return text.lower()
    if key in _INTERPRETERS and "/" not in text and not os.path.exists(path) and (found := shutil.which(text)):
        return str(absolute(found))
    return path
