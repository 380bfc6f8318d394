"""A folder made by `init`: its notebooks and profiles take the place of the bundled ones."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reporting.config.locations import project_root
from reporting.system.errors import BadInput
from reporting.system.files import PACKAGE, replacing, resolved
from reporting.system.paths import bundled
from reporting.system.terminal import notice

ProfileName = str | Path
Overrides = Sequence[str] | Mapping[str, Any]

_COPIED = {"notebooks": "*.ipynb", "params": "*.yaml"}


def init(folder: str | Path, action: str | None = None) -> dict[Path, str]:
    """Copies the notebooks and profiles out, and with `action` the GitHub workflows that use that copy of the action.

    Each file is `copied`, `unchanged`, or `kept` because it differs.
    """
    files = {
        Path(name, source.name): source.read_bytes()
        for name, pattern in _COPIED.items()
        for source in sorted(bundled(name).glob(pattern))
    }
    outcomes = {}
    for name, content in (files | (_workflows(action) if action else {})).items():
        copy = Path(folder).expanduser() / name
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"Cannot make the folder {copy.parent}: {error.strerror}.") from error
        if os.path.lexists(copy):
            outcomes[copy] = "unchanged" if copy.is_file() and copy.read_bytes() == content else "kept"
            continue
        with replacing(copy) as scratch:
            scratch.write_bytes(content)
        outcomes[copy] = "copied"
    return outcomes


def _workflows(action: str) -> dict[Path, bytes]:
    if not (parts := re.fullmatch(r"([\w.-]+/[\w.-]+)(@[\w./-]+)", action)):
        raise BadInput(f"The action is named as OWNER/REPOSITORY@REF, where GitHub holds this tool, not {action!r}.")
    return {
        Path(".github", "workflows", source.name): source.read_bytes()
        .replace(b"OWNER/REPOSITORY", parts[1].encode())
        .replace(b"@REF", parts[2].encode())
        for source in sorted((PACKAGE / "cli" / "action" / "workflows").glob("*.yml"))
    }


def find_profile(profile: ProfileName) -> ProfileName:
    if not isinstance(profile, str | Path):
        raise BadInput(f"`profile` takes a profile's name or a YAML file, not {profile!r}.")
    if not isinstance(profile, str) or not re.fullmatch(r"[\w-]{1,100}", profile) or Path(profile).is_file():
        return profile
    own = project_root() / "params" / f"{profile}.yaml"
    if not own.is_file() or resolved(own.parent) == bundled("params"):
        return profile
    notice(f"Using the profile {own}")
    return own


def find_notebooks(named: str | Path | None) -> Path | None:
    own = Path(named).expanduser() if named else project_root() / "notebooks"
    if not named:
        # A run folder has a notebooks folder too, but no profiles.
        copied = any((own / notebook.name).exists() for notebook in bundled("notebooks").glob("0*"))
        if not copied or not (own.parent / "params").is_dir() or resolved(own) == bundled("notebooks"):
            return None
    notice(f"Using the notebooks in {own}, with this command's parameters in place of their own")
    return own


def default_folder(profile: ProfileName, suffix: str = "") -> Path:
    return project_root() / "output" / f"{Path(str(profile)).stem}{suffix}"
