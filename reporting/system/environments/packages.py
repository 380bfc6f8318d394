"""An interpreter's packages, as lines that `pip install -r` takes."""

import json
import platform
import re
from importlib.metadata import Distribution, distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

from reporting.system.children import call_in_child
from reporting.system.environments.installer import TORCH_INDEXES

# It is on no index, where its name could fetch a stranger's package.
_PROJECT = "parakeet-report"
_TORCH_BUILD = re.compile(r"(.+)\+(cpu|cu\d+)")


def requirements_in(python: Path) -> list[str]:
    return list(call_in_child([f"{__name__}:requirements"], {}, 120, str(python)))


def requirements() -> list[str]:
    """No line holds an address or a path of this machine, since those may hold credentials."""
    found: dict[str, Distribution] = {}
    for distribution in distributions():
        if name := distribution.metadata["Name"]:
            found.setdefault(re.sub(r"[-_.]+", "-", name).lower(), distribution)  # The first is the one imported.
    build = _TORCH_BUILD.fullmatch(found["torch"].version) if "torch" in found else None
    index = f" --extra-index-url {TORCH_INDEXES}/{build[2]}" if build else ""
    return [
        f"# Python {platform.python_version()} on {platform.system()} {platform.machine()}",
        f"# pip install --no-deps{index} -r THIS_FILE",
        *(_line(name, distribution) for name, distribution in sorted(found.items())),
    ]


def _line(name: str, distribution: Distribution) -> str:
    version, origin = distribution.version, json.loads(distribution.read_text("direct_url.json") or "{}")
    if commit := origin.get("vcs_info", {}).get("commit_id"):
        return f"# {name}=={version} was installed from commit {commit}"
    if "dir_info" in origin or name == _PROJECT:
        return f"# {name}=={version} was installed from its source"
    if build := _TORCH_BUILD.fullmatch(version):
        # PyPI refuses such a version. The plain one installs anywhere, and finds this build on torch's index.
        return f"{name}=={build[1]}  # {version}"
    if origin:
        return f"{name}=={version}  # {unquote(urlsplit(origin['url']).path.rpartition('/')[2])}"
    return f"{name}=={version}"
