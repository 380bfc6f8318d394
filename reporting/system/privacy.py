"""Takes secrets, and this machine's paths, out of whatever others may read."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reporting.system.credentials import secret_values, without_secrets
from reporting.system.files import write_text

_PATH = re.compile(
    r"""(?P<data>;base64,[\w+/=]+)
      | (?P<before>^|file://|\x1b\[[\d;]*m|[\s'"`=(\[{>,;:|]) (?P<path>(?:/[^/\s'"`<>|,;:()\[\]{}\\&\x1b]+){2,})""",
    re.VERBOSE,
)
# The same on every machine, and the evidence of which driver ran.
_SYSTEM = re.compile(r"/(usr|lib\w*|s?bin|etc|dev|proc|sys|system|vendor|data/local/tmp)/")
_A_HOME = re.compile(r"/(home|Users)/[^/]+")
_LABEL = re.compile(r"\[folder-[0-9a-f]{6}\]")


def clean(value: Any, keep: Iterable[str] = ()) -> Any:
    """Text, or each text in JSON data, with no secret and no absolute path. The texts in `keep` stay as they are."""
    cleaner = Cleaner(keep)

    def visit(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: each if key.startswith("image/") else visit(each) for key, each in item.items()}
        if isinstance(item, list):
            return list(map(visit, item))
        return cleaner(item) if isinstance(item, str) else item

    return visit(value)


def clean_logs(folder: Path) -> None:
    """A log that cannot be rewritten, as on a full disk, is deleted."""
    for log in filter(Path.is_file, folder.rglob("*.log")):
        text = log.read_text(encoding="utf-8", errors="replace")
        if (cleaned := clean(text)) != text:
            try:
                write_text(log, cleaned)
            except OSError:
                log.unlink()


def lookalikes(text: str) -> list[str]:
    """What has the shape of a path in the user's own code or prose, and is in no home and no folder of this machine."""
    paths = (found["path"] for found in _PATH.finditer(text) if found["path"])
    return [path for path in paths if not _A_HOME.match(path) and not os.path.isdir(Path(path).parent)]  # noqa: PTH112


def folder_label(text: str) -> str | None:
    """The first label that stands for a folder in cleaned text."""
    return found[0] if (found := _LABEL.search(text)) else None


class Cleaner:
    """`clean` for many texts. A path starts with `~` in the home folder, and else with `.` in the working folder.

    Any other folder becomes a label made from its hash, so that two different paths still differ.
    """

    def __init__(self, keep: Iterable[str] = ()) -> None:
        self._secrets = secret_values()
        home = Path(os.path.expanduser("~"))  # noqa: PTH111 (a container's user may have none)
        roots = [(home, "~"), (Path(os.path.realpath(home)), "~"), (Path.cwd(), ".")]
        self._roots = [
            (re.compile(rf"(?<![\w~.\]-]){re.escape(str(root))}(?![\w-]|\.\w)"), short)
            for root, short in roots
            if root.name
        ]
        threatened = sorted({text for text in keep if self._cleaned(text) != text}, reverse=True)
        self._kept = re.compile(f"({'|'.join(map(re.escape, threatened)) or '(?!)'})")

    def __call__(self, text: str, keep_paths: bool = False) -> str:
        pieces = self._kept.split(text)
        pieces[::2] = [self._cleaned(piece, keep_paths) for piece in pieces[::2]]
        return "".join(pieces)

    def _cleaned(self, text: str, keep_paths: bool = False) -> str:
        text = without_secrets(text, self._secrets)
        if keep_paths or "/" not in text:
            return text
        for root, short in self._roots:
            text = root.sub(short, text)
        return _PATH.sub(_shortened, text)


def _shortened(found: re.Match[str]) -> str:
    path = found["path"]
    if not path or _SYSTEM.match(path):
        return found[0]
    if home := _A_HOME.match(path):
        return f"{found['before']}~{path[home.end() :]}"
    folder, _, name = path.rpartition("/site-packages/" if "/site-packages/" in path else "/")
    if folder.count("/") == 1 and found[0] != found.string and not os.path.isdir(folder):  # noqa: PTH112
        return found[0]  # Such as a script's /pattern/g.
    return f"{found['before']}[folder-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:6]}]/{name}"
