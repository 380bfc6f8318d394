"""A folder made by `init`: its notebooks and profiles take the place of the bundled ones."""

import filecmp
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reporting.errors import BadInput
from reporting.files import replacing
from reporting.paths import bundled

Profile = str | Path
Overrides = Sequence[str] | Mapping[str, Any]

_COPIED = {"notebooks": "*.ipynb", "params": "*.yaml"}


def init(folder: str | Path) -> dict[Path, str]:
    """Copies the notebooks and profiles out. Each file is `copied`, `unchanged`, or `kept` because it differs."""
    outcomes = {}
    for name, pattern in _COPIED.items():
        target = Path(folder).expanduser() / name
        try:
            target.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"Cannot make the folder {target}: {error.strerror}.") from error
        for source in sorted(bundled(name).glob(pattern)):
            copy = target / source.name
            if copy.exists():
                outcomes[copy] = "unchanged" if filecmp.cmp(source, copy, shallow=False) else "kept"
                continue
            with replacing(copy) as scratch:
                shutil.copyfile(source, scratch)
            outcomes[copy] = "copied"
    return outcomes


def project_root() -> Path:
    """JupyterLab starts a kernel beside its notebook, one level down."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here


def find_profile(profile: Profile) -> Profile:
    if not isinstance(profile, str | Path):
        raise BadInput(f"`profile` takes a profile's name or a YAML file, not {profile!r}.")
    if not isinstance(profile, str) or not re.fullmatch(r"[\w-]{1,100}", profile) or Path(profile).is_file():
        return profile
    own = project_root() / "params" / f"{profile}.yaml"
    if not own.is_file() or own.parent.resolve() == bundled("params"):
        return profile
    print(f"Using the profile {own}", file=sys.stderr)
    return own


def find_notebooks(named: str | Path | None) -> Path | None:
    own = Path(named).expanduser() if named else project_root() / "notebooks"
    if not named:
        # A run folder has a notebooks folder too, but no profiles.
        copied = any((own / notebook.name).exists() for notebook in bundled("notebooks").glob("0*"))
        if not copied or not (own.parent / "params").is_dir() or own.resolve() == bundled("notebooks"):
            return None
    print(f"Using the notebooks in {own}, with this command's parameters in place of their own", file=sys.stderr)
    return own


def default_folder(profile: Profile, suffix: str = "") -> Path:
    return project_root() / "output" / f"{Path(str(profile)).stem}{suffix}"
