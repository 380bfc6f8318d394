"""A model's files from the Hugging Face hub. The small ones come first, since they can rule the weights out."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, model_info, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError, RevisionNotFoundError
from tqdm import tqdm

from reporting.parakeet.folder import INDEX, WEIGHTS, missing_documents, refuse_nemo, weight_files
from reporting.system.errors import BadInput, ReportError
from reporting.system.progress import Progress, Step, silent

_DOCUMENTS = ("*config.json", "tokenizer.json", INDEX)


def hub_folder(name: str, check: Callable[[Path], object], progress: Progress) -> Path:
    """The cached snapshot if it is whole, so that runs work offline and weights never change unasked.

    `check` sees the folder before its weights are downloaded, and raises if they would be of no use.
    """
    repository, _, revision = name.partition("@")
    with _explained(name):
        cached = try_to_load_from_cache(repository, "config.json", revision=revision or None)
        if isinstance(cached, str) and _is_whole(Path(cached).parent):
            return Path(cached).parent
        progress(Step(f"Looking up {name} on the Hugging Face hub"))
        listed = model_info(repository, revision=revision or None).siblings or []
        files = [file.rfilename for file in listed if "/" not in file.rfilename]
        if not {WEIGHTS, INDEX} & set(files) or "config.json" not in files:
            refuse_nemo(name, files)
            raise BadInput(f"model {name} needs config.json and model.safetensors. Weights load from safetensors only.")
        folder = _download(repository, revision or None, "config.json", silent).parent
        for file in files:
            if any(fnmatch(file, pattern) for pattern in _DOCUMENTS):
                _download(repository, folder.name, file, silent)
        check(folder)
        for weights in weight_files(folder, files):
            _download(repository, folder.name, weights.name, progress)
    return folder


def _is_whole(folder: Path) -> bool:
    return not missing_documents(folder) and all(map(Path.is_file, weight_files(folder)))


def _download(repository: str, revision: str | None, file: str, progress: Progress) -> Path:
    furthest = size = 0

    class Bar(tqdm):  # type: ignore[misc]
        """The hub's client may count one file twice, as received and as written. The further count is shown."""

        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            nonlocal size
            super().__init__(total=total, initial=initial, disable=True)
            size = size or total or 0

        def update(self, n: int = 1) -> None:
            nonlocal furthest
            self.n += n
            furthest = max(furthest, min(self.n, size or self.n))
            progress(Step(f"Downloading {repository}/{file}", round(furthest / 1e6), round(size / 1e6), "MB"))

    return Path(hf_hub_download(repository, file, revision=revision, tqdm_class=Bar))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    repository, _, revision = name.partition("@")
    try:
        yield
    except ReportError:
        raise
    except HFValidationError as error:
        raise BadInput(f"model {name} is not a folder, a hub name or a stand-in such as `tiny`.") from error
    except RevisionNotFoundError as error:
        raise BadInput(f"model {repository} has no branch, tag or commit named {revision!r} on the hub.") from error
    except RepositoryNotFoundError as error:
        raise BadInput(f"model {name} is not a folder, and the hub has no such model that you may read.") from error
    except Exception as error:  # the hub's transport errors share no base class
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise ReportError(f"Could not store {name}: {error}. HF_HUB_CACHE names another folder.") from error
        raise ReportError(
            f"Could not download {name} from the Hugging Face hub, which may be unreachable: "
            f"{error.__cause__ or error}. Check the network, or set `model` to a local folder."
        ) from error
