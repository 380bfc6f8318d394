"""The files of a model's folder, in transformers' format."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from reporting.system.errors import BadInput, refuse_lfs_pointer

WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"
NEMO_ADVICE = (
    "is in NeMo's format, which is not read here. Convert it with src/transformers/models/parakeet/"
    "convert_nemo_to_hf.py from the transformers repository, and set `model` to the folder that it writes."
)


def weight_files(folder: Path, offered: Collection[str] | None = None) -> list[Path]:
    """Those that transformers would load, and no others. `offered` are the files of a folder not yet downloaded."""
    has_one = WEIGHTS in offered if offered else (folder / WEIGHTS).is_file()
    try:
        named = json.loads((folder / "config.json").read_bytes()).get("transformers_weights")
        chosen = folder / (named or (WEIGHTS if has_one or not (folder / INDEX).is_file() else INDEX))
        if chosen.suffix != ".json":
            return [chosen]
        return [folder / name for name in sorted(set(json.loads(chosen.read_bytes())["weight_map"].values()))]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{folder} does not say which files hold its weights: {error!r}") from error


def refuse_lfs_pointers(files: Iterable[Path]) -> None:
    for file in filter(Path.is_file, files):
        refuse_lfs_pointer(file)


def documents(folder: Path) -> list[Path]:
    """Older releases of transformers saved the features' settings in a file of their own."""
    older, newer = folder / "preprocessor_config.json", folder / "processor_config.json"
    nested = newer.is_file() and b'"feature_extractor"' in newer.read_bytes()
    return [folder / "config.json", older if older.is_file() and not nested else newer, folder / "tokenizer.json"]


def missing_documents(folder: Path) -> list[str]:
    return [file.name for file in documents(folder) if not file.is_file()]


def feature_settings(folder: Path) -> dict[str, Any]:
    file = documents(folder)[1]
    settings = json.loads(file.read_bytes())
    return dict(settings["feature_extractor"] if file.name == "processor_config.json" else settings)


def refuse_nemo(name: str, files: Iterable[str]) -> None:
    if any(file.lower().endswith(".nemo") for file in files):
        raise BadInput(f"model {name} {NEMO_ADVICE}")
