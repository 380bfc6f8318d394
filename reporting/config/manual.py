"""The tables of docs/parameters.md, from the schema: `python -m reporting.config.manual docs/parameters.md`."""

import json
import re
import sys
from pathlib import Path

from pydantic import BaseModel

from reporting.backends.registry import built_in
from reporting.config.choices import BACKEND_OPTIONS, PRECISIONS, schema_of, scope_of
from reporting.config.pairing import Pair
from reporting.config.problems import allowed, section_of
from reporting.config.run import Params
from reporting.config.sweep import MAX_VARIANTS
from reporting.config.variant import Runtime, Variant
from reporting.config.yaml_file import MAX_BYTES, MAX_DEPTH, MAX_VALUES
from reporting.results.parameters import Accuracy, Gate
from reporting.system.schema import MAX_TEXT

MARKER = "<!-- The rest is generated: python -m reporting.config.manual docs/parameters.md -->"
SECTIONS: dict[str, type[BaseModel]] = {
    "Top level": Params,
    "An entry of `variants`": Variant,
    "`pair`": Pair,
    "`runtime`": Runtime,
    "`accuracy`": Accuracy,
    "`gate`": Gate,
    **{f"`partitioner` on {each.title}": schema_of(each.name) for each in built_in() if "partitioner" in each.options},
}
_STEPS = {
    **{key: each.values for key, each in BACKEND_OPTIONS.items() if each.values and type(each.values[0]) is not bool},
    "backend": PRECISIONS,
    "precision": ["the backend's precisions"],
}


def with_current_tables(page: str) -> str:
    pairs = [(f"`{backend}`", ", ".join(precisions)) for backend, precisions in PRECISIONS.items()]
    limits = [
        ("A parameter file", f"{MAX_BYTES:,} bytes"),
        ("Values in a file, aliases expanded", f"{MAX_VALUES:,}"),
        ("Nesting, and files that extend each other", f"{MAX_DEPTH}"),
        ("A text value", f"{MAX_TEXT:,} characters"),
        ("Variants in a run, sweeps expanded", f"{MAX_VARIANTS}"),
    ]
    blocks = [page.partition(MARKER)[0] + MARKER, "## Supported pairs", _table(("Backend", "Precisions"), pairs)]
    blocks.append("## Keys")
    for title, section in SECTIONS.items():
        rows = [_row(section, key) for key in section.model_fields]
        blocks += [f"### {title}", _table(("Key", "Default", "Takes", "Meaning"), rows)]
    return "\n\n".join([*blocks, "## Limits", _table(("What", "At most"), limits)]) + "\n"


def _row(section: type[BaseModel], key: str) -> tuple[str, ...]:
    field = section.model_fields[key]
    default = section().model_dump(mode="json")[key]
    if key == "variants":
        default = [variant["name"] for variant in default]
    unset = default in (None, [], {}) or key == "name" or (section_of(field) and key != "variants")
    shown = "" if unset else "`" + re.sub(r'"|\.0$', "", json.dumps(default)) + "`"
    takes = f"one of {', '.join(map(str, _STEPS[key]))}" if key in _STEPS else allowed(field)
    scope = f" Only for {scope_of(key, built_in())}." if section is Variant and key in BACKEND_OPTIONS else ""
    return f"`{key}`", shown, takes, f"{field.description}{scope}"


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]] | list[tuple[str, str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ("---",) * len(header), *rows])


if __name__ == "__main__":
    file = Path(sys.argv[1])
    file.write_text(with_current_tables(file.read_text(encoding="utf-8")), encoding="utf-8")
