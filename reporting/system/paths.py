"""Where the bundled files and the cache live."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from reporting.system.files import PACKAGE


def bundled(name: str) -> Path:
    """The `notebooks` or `params` folder: inside the package in a wheel, beside it in a checkout."""
    installed = PACKAGE / "bundled" / name
    return installed if installed.is_dir() else PACKAGE.parent / name


def cache_folder(name: str) -> Path:
    """One part of the cache, such as `exports` or `audio`. PARAKEET_REPORT_CACHE moves all of it."""
    root = Path(os.environ.get("PARAKEET_REPORT_CACHE") or user_cache_path("parakeet-report"))
    folder = root.expanduser().absolute() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
