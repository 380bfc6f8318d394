"""The modules and files that a user's function has read. What was made from them is stale once they change.

Python tells an audit hook of every file that it opens. A function's source alone would not show them.
"""

import hashlib
import json
import os
import sys
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from traceback import walk_stack
from typing import Any

from reporting.system.files import sha256_of

_RECORD = "own-files.json"
_SEARCH_PATH = "$PYTHONPATH"
_LIBRARIES = (sys.prefix + os.sep + "lib", sys.base_prefix + os.sep + "lib")
_NOT_INPUTS = ("/proc/", "/sys/", "/dev/")

_READ: dict[str, str] = {}
"""By path, a hash of what this process read there."""
_own_sources: set[str] = set()


def watch(source: str) -> None:
    """From now on, notes whatever is read while code that was compiled under this file name is on the stack."""
    _install_hooks()
    _own_sources.add(source)
    _note(_SEARCH_PATH)


def _note(path: str) -> None:
    if path.endswith(".pyc"):
        with suppress(ValueError):
            path = source_from_cache(path)
    # Kept relative, the same function in another project does not find this project's files unchanged.
    path = path.removeprefix(f"{Path.cwd()}{os.sep}")
    if path not in _READ and not path.startswith(_NOT_INPUTS):
        _READ[path] = ""  # Hashing opens the file, which comes here again.
        _READ[path] = _state_of(path)
        if path.endswith(".py") and not (module := str(Path(path).absolute())).startswith(_LIBRARIES):
            _own_sources.add(module)


def fingerprint() -> list[tuple[str, str, str]]:
    """Each as it was first read and as it is now: a notebook's kernel keeps a module, but reads a file anew."""
    return [(path, first, _state_of(path)) for path, first in sorted(_READ.items())]


def save(folder: Path) -> None:
    if _READ:
        (folder / _RECORD).write_text(json.dumps(_READ), encoding="utf-8")


def have_changed(folder: Path) -> bool:
    """Since they were saved there."""
    try:
        saved = json.loads((folder / _RECORD).read_bytes())
    except FileNotFoundError:
        return False
    except ValueError:
        return True
    return any(_state_of(path) != state for path, state in saved.items())


def _state_of(path: str) -> str:
    if path == _SEARCH_PATH:
        return os.environ.get("PYTHONPATH", "")
    if not os.access(file := Path(path), os.R_OK):
        return ""
    if file.is_dir():
        return hashlib.sha256(repr(sorted(file.iterdir())).encode()).hexdigest()
    return sha256_of(file) if file.is_file() else ""


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or isinstance(path := arguments[0] or ".", int):
        return
    callers = [frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe(1))]
    # An import lists every folder on the search path, and only the module that it finds there counts.
    is_input = not arguments[2] & os.O_ACCMODE if event == "open" else "importlib" not in callers[0]
    if is_input and _own_sources.intersection(callers):
        _note(os.fsdecode(path))


@cache
def _install_hooks() -> None:
    import safetensors.numpy
    import safetensors.torch

    unwatched = safetensors.safe_open

    def safe_open(filename: Any, *arguments: Any, **options: Any) -> Any:
        """safetensors opens its files in native code, where the hook does not see them."""
        sys.audit("open", filename, "r", os.O_RDONLY)
        return unwatched(filename, *arguments, **options)

    for module in (safetensors, safetensors.numpy, safetensors.torch):
        vars(module)["safe_open"] = safe_open
    sys.addaudithook(_audit)
