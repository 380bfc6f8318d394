"""The parameters that a notebook last ran with, so that the other notebooks follow them."""

from collections.abc import Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any, Self

from pydantic import BaseModel

from reporting.commands.project import Overrides, ProfileName
from reporting.config.locations import project_root
from reporting.config.run import Params
from reporting.system.files import write_text


class LastParameters(BaseModel):
    profile: str = "smoke"
    overrides: dict[str, Any] = {}
    out: str | None = None

    @classmethod
    def of(cls, profile: ProfileName, overrides: Overrides, out: Path | None, params: Params) -> Self:
        """Overrides are kept as they resolved, since they may hold functions and relative paths."""
        overrides = [overrides] if isinstance(overrides, str) else overrides
        names = overrides if isinstance(overrides, Mapping) else [pair.partition("=")[0] for pair in overrides]
        resolved = params.model_dump(mode="json", include={name.strip().partition(".")[0] for name in names})
        return cls(profile=str(profile), overrides=resolved, out=str(out) if out else None)

    @classmethod
    def load(cls) -> Self:
        try:
            return cls.model_validate_json(_file().read_bytes())
        except (OSError, ValueError):
            return cls()

    def save(self) -> None:
        _file().parent.mkdir(parents=True, exist_ok=True)
        write_text(_file(), self.model_dump_json())

    def describe(self, name: str) -> str:
        value = getattr(self, name)
        if name == "overrides" and "variants" in value:
            value = value | {"variants": [variant["name"] for variant in value["variants"]]}
        return f"{name} = {shorten(repr(value), 200)}"


def _file() -> Path:
    return project_root() / "output" / ".notebook-parameters.json"
