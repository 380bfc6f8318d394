"""The files of a model's folder, in transformers' format."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reporting.system.errors import BadInput

WEIGHTS = "model*.safetensors"
INDEX = "model.safetensors.index.json"
NEMO_ADVICE = (
    "is in NeMo's format, which is not read here. Convert it with src/transformers/models/parakeet/"
    "convert_nemo_to_hf.py from the transformers repository, and set `model` to the folder that it writes."
)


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
