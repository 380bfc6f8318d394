"""From the `model` parameter to a folder of files, and a fingerprint of them."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from safetensors import SafetensorError, safe_open

from reporting.errors import BadInput, ReportError
from reporting.files import sha256_of, write_text
from reporting.parakeet import standins
from reporting.parakeet.config import Config, read_config
from reporting.paths import cache_folder
from reporting.process.progress import Progress, Step, silent
from reporting.results import Model, Weights

_STANDIN_WEIGHTS: dict[str, Weights] = {"tiny": "tiny", "random": "random"}
_DOCUMENTS = ("config.json", "processor_config.json", "tokenizer.json")
_HUB_PATTERNS = ["*config.json", "tokenizer.json", "model*.safetensors", "model.safetensors.index.json"]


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
        folder = _download(name, progress)
        revision = folder.name
    weight_files = sorted(folder.glob("model*.safetensors"))
    if not weight_files:
        raise BadInput(f"model {name} has no model.safetensors. Weights load from safetensors only.")
    if missing := [document for document in _DOCUMENTS if not (folder / document).is_file()]:
        raise BadInput(f"model {name} lacks {', '.join(missing)}. Save the processor beside the model.")
    config = read_config(folder)
    _check_tensors(weight_files, config)
    digests = [_remembered_sha256(file) for file in [*weight_files, *(folder / document for document in _DOCUMENTS)]]
    fingerprint = hashlib.sha256("".join(digests).encode()).hexdigest()
    weights = _STANDIN_WEIGHTS.get(name, "real")
    return ModelFiles(folder, config, Model(name=name, weights=weights, fingerprint=fingerprint, revision=revision))


def _standin(name: str, progress: Progress) -> Path:
    folder = cache_folder("models") / f"{name}-{sha256_of(Path(standins.__file__))[:12]}"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            progress(Step(f"Writing the seeded {name} model"))
            scratch = folder.with_suffix(".partial")
            shutil.rmtree(scratch, ignore_errors=True)
            standins.write_standin(standins.STANDINS[name], scratch)
            scratch.rename(folder)
    return folder


def _download(name: str, progress: Progress) -> Path:
    """The cached snapshot if it is whole, so that runs work offline and weights never change unasked."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError, RepositoryNotFoundError

    repository, _, revision = name.partition("@")

    def snapshot(offline: bool) -> Path:
        return Path(
            snapshot_download(
                repository, revision=revision or None, allow_patterns=_HUB_PATTERNS, local_files_only=offline
            )
        )

    try:
        folder = snapshot(offline=True)
        if all((folder / file).is_file() for file in (*_DOCUMENTS, "model.safetensors")):
            return folder
    except HFValidationError as error:
        raise BadInput(f"model {name} is not a folder, a hub name, `tiny` or `random`.") from error
    except LocalEntryNotFoundError:
        pass
    progress(Step(f"Downloading {name} from the Hugging Face hub"))
    try:
        return snapshot(offline=False)
    except RepositoryNotFoundError as error:
        raise BadInput(f"model {name} is not a folder, and the hub has no such model that you may read.") from error
    except Exception as error:  # the hub's transport errors share no base class
        raise ReportError(
            f"Could not download {name} from the Hugging Face hub, which may be unreachable: "
            f"{error.__cause__ or error}. Check the network, or set `model` to a local folder."
        ) from error


def _check_tensors(files: list[Path], config: Config) -> None:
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
            raise BadInput(f"{files[0].parent}: tensor {name} {problem}, but config.json calls for {shape}.")


def _remembered_sha256(file: Path) -> str:
    """Hashing gigabytes takes seconds, so it is repeated only when the file was touched."""
    stat = file.stat()
    identity = f"{file.resolve()} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    note = cache_folder("hashes") / hashlib.sha256(identity.encode()).hexdigest()
    if not note.is_file():
        write_text(note, sha256_of(file))
    return note.read_text(encoding="utf-8")
