"""From the `model` parameter to a folder of files, and a fingerprint of them."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from functools import partial
from inspect import getfile
from pathlib import Path

from filelock import FileLock
from safetensors import SafetensorError, safe_open

from reporting.parakeet import standins
from reporting.parakeet.config import Config
from reporting.parakeet.families import family_of, read_config
from reporting.parakeet.folder import documents, missing_documents, refuse_lfs_pointers, refuse_nemo, weight_files
from reporting.parakeet.names import weights_named
from reporting.parakeet.text import Vocabulary
from reporting.results.schema import Model
from reporting.system.errors import BadInput
from reporting.system.files import sha256_of, write_text
from reporting.system.paths import cache_folder
from reporting.system.progress import Progress, Step, silent


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    config: Config
    info: Model

    @property
    def tokenizer_file(self) -> Path:
        return self.folder / "tokenizer.json"


def resolve_model(name: str, progress: Progress = silent) -> ModelFiles:
    revision = None
    if name in standins.STANDINS:
        folder = _standin(name, progress)
    elif Path(name).is_dir():
        folder = Path(name).absolute()
    else:
        from reporting.parakeet.hub import hub_folder

        refuse_nemo(name, [name])
        folder = hub_folder(name, partial(_usable_config, name), progress)
        revision = folder.name
    if not any(folder.glob("*.safetensors")):
        refuse_nemo(name, (file.name for file in folder.iterdir()))
        raise BadInput(f"model {name} has no model.safetensors. Weights load from safetensors only.")
    config, weights = _usable_config(name, folder), weight_files(folder)
    if missing := [file.name for file in weights if not file.is_file()]:
        raise BadInput(f"model {name} lacks {', '.join(missing)}. transformers loads no file of another name.")
    refuse_lfs_pointers(weights)
    _check_tensors(folder, weights, config)
    digests = [_remembered_sha256(file) for file in [*weights, *documents(folder)]]
    fingerprint = hashlib.sha256("".join(digests).encode()).hexdigest()
    info = Model(name=name, weights=weights_named(name), fingerprint=fingerprint, revision=revision)
    return ModelFiles(folder, config, info)


def _usable_config(name: str, folder: Path) -> Config:
    refuse_lfs_pointers(documents(folder))
    # A model of another kind is refused as that, whatever else it lacks.
    if (folder / "config.json").is_file():
        family_of(folder)
    if missing := missing_documents(folder):
        raise BadInput(f"model {name} lacks {', '.join(missing)}. Save the processor beside the model.")
    config = read_config(folder)
    _check_tokenizer(folder / "tokenizer.json", config)
    return config


def _check_tokenizer(file: Path, config: Config) -> None:
    """Another model's tokenizer would turn the same tokens into other words, without an error."""
    try:
        ids = Vocabulary(file).pieces.keys() - {config.blank}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{file} is not a tokenizer as transformers saves it: {error!r}") from error
    if ids != set(range(config.blank)):
        raise BadInput(
            f"{file} has {len(ids):,} tokens besides the blank, and the model has {config.blank:,}, numbered from 0. "
            "Save the processor that this model was trained with beside it."
        )


def _standin(name: str, progress: Progress) -> Path:
    config = standins.STANDINS[name]
    code = "".join(sha256_of(Path(getfile(part)))[:6] for part in (standins, type(config)))
    folder = cache_folder("models") / f"{name}-{code}"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            progress(Step(f"Writing the seeded {name} model"))
            scratch = folder.with_suffix(".partial")
            shutil.rmtree(scratch, ignore_errors=True)
            standins.write_standin(config, scratch)
            scratch.rename(folder)
    return folder


def _check_tensors(folder: Path, files: list[Path], config: Config) -> None:
    found: dict[str, tuple[int, ...]] = {}
    for file in files:
        try:
            with safe_open(file, "numpy") as tensors:
                found |= {name: tuple(tensors.get_slice(name).get_shape()) for name in tensors.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise BadInput(f"{file} is not a whole safetensors file: {error}") from error
    for name, shape in standins.tensor_shapes(config):
        if found.get(name) != shape:
            problem = f"has shape {found[name]}" if name in found else "is missing"
            raise BadInput(f"{folder}: tensor {name} {problem}, but config.json calls for {shape}.")
    # An export takes the biases that the file has, and transformers those that config.json announces.
    encoder = json.loads((folder / "config.json").read_bytes())["encoder_config"]
    for key, module in {"attention_bias": "self_attn.q_proj", "convolution_bias": "conv.pointwise_conv1"}.items():
        if (is_stored := f"encoder.layers.0.{module}.bias" in found) != encoder.get(key, True):
            raise BadInput(f"{folder}: config.json does not fit its weights. Set {key}: {json.dumps(is_stored)}.")


def _remembered_sha256(file: Path) -> str:
    """Hashing gigabytes takes seconds, so it is repeated only when the file was touched."""
    stat = file.stat()
    identity = f"{file.resolve()} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    note = cache_folder("hashes") / hashlib.sha256(identity.encode()).hexdigest()
    if not note.is_file():
        write_text(note, sha256_of(file))
    return note.read_text(encoding="utf-8")
