"""Makes the paths among parameters absolute, each from the folder of the file that wrote it."""

# os.path, since pathlib raises on a name that is too long and on an unknown ~user.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH114, PTH116, PTH118, PTH208

import os.path
import re
import shutil
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pydantic import BaseModel

from reporting.config.audio_sets import AUDIO_KEYS, is_named_set
from reporting.parakeet.folder import NEMO_ADVICE
from reporting.parakeet.names import STANDIN_WEIGHTS
from reporting.system.environments.releases import is_wheel
from reporting.system.files import resolved
from reporting.system.schema import Key, as_list, is_nothing

_INTERPRETERS = ("python", "export_python")
_FILES = ("library", "runner", "helper", "program", "notebooks", "executorch")
# FILE.py:FUNCTION is anchored as a whole.
_FUNCTIONS = ("edit", "rounding")
_PATH_KEYS = ("model", *AUDIO_KEYS, *_INTERPRETERS, *_FILES, *_FUNCTIONS)
# It stands in for a URL, so that no message or stored file can show a password in one.
_URL = "URL://"
IS_A_URL = "is a URL, which is never fetched. Download it, and name the file or folder."
_OR_A_SET = ", or else `sample` or `librispeech:test-clean`"
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@[\w./-]+)?")


def project_root() -> Path:
    """JupyterLab starts a kernel beside its notebook, one level down. Paths start from here, unless they name
    something in the working folder."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here


def absolute(path: str | Path, folder: Path = Path()) -> Path:
    """A link at the end stays a link: resolving a virtual environment's interpreter would leave the environment."""
    joined = Path(as_on_disk(str((folder / os.path.expanduser(path)).absolute())))
    if folder == Path() and not os.path.lexists(joined) and os.path.lexists(project_root() / path):
        joined = project_root() / path
    if ".." not in joined.parts or "\0" in str(joined):
        return joined
    return Path(os.path.normpath(resolved(joined.parent) / joined.name))


def as_on_disk(path: str) -> str:
    """An absolute path as the disk spells it: macOS stores an accent apart from its letter, and people type one."""
    if path.isascii() or os.path.lexists(path):
        return path
    folder, name = os.path.split(path)
    try:
        folder = as_on_disk(folder)
        names = _names_in(folder, os.stat(folder).st_mtime_ns)
        return os.path.join(folder, names[normalize("NFKC", name)])
    except (OSError, ValueError, KeyError, RecursionError):
        return path


@lru_cache(maxsize=64)
def _names_in(folder: str, modified: int) -> dict[str, str]:
    return {normalize("NFKC", name): name for name in os.listdir(folder)}


def exists(path: str, folder: Path = Path()) -> bool:
    return os.path.exists(absolute(path.strip(), folder))


def is_release(value: object) -> bool:
    """Such as 1.4.1, as against a path."""
    return re.fullmatch(r"\d+(\.\d+)+[\w.+]*", str(value).strip()) is not None


def anchor_paths(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    return {key: _anchor(key, value, folder) for key, value in values.items()}


def missing_paths(values: Mapping[str, Any], section: Key = ()) -> Iterator[tuple[Key, str]]:
    """Runtimes are left to device setup, where a missing one has its own exit code."""
    for name, value in values.items():
        for index, item in enumerate(value if isinstance(value, list) else [value]):
            key = (*section, name, index) if name in ("variants", "notebooks") else (*section, name)
            if isinstance(item, Mapping) and name in ("variants", "runtime", "pair"):
                yield from missing_paths(item, key)
            elif isinstance(item, str) and not is_nothing(item) and (fault := _fault(name, item)):
                yield key, fault


def _fault(key: str, path: str) -> str | None:
    if path == _URL:
        return IS_A_URL
    if key in AUDIO_KEYS and os.path.islink(path) and not os.path.exists(path):
        return f"{path} is a link that leads nowhere, or back to itself."
    if key in AUDIO_KEYS and path.startswith("/") and not os.path.exists(path):
        return f"{path} does not exist. Name a file or a folder{'' if key == 'noise' else _OR_A_SET}."
    if key in ("notebooks", "program") or (key == "executorch" and is_wheel(path)):
        return None if os.path.isfile(path) else f"{path} is not a file."
    if key != "model" or os.path.isdir(path):
        return None
    if path.lower().endswith(".nemo"):
        return f"{path} {NEMO_ADVICE}"
    if not _HUB_NAME.fullmatch(path):
        return f"{path} is neither a folder nor a hub name such as nvidia/parakeet-tdt-0.6b-v3."
    return None


def _anchor(key: str, value: Any, folder: Path) -> Any:
    # Before any splitting at commas, which a password may hold.
    if key in _PATH_KEYS and isinstance(value, str) and "://" in value:
        return _URL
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
    if "://" in text:
        return _URL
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
