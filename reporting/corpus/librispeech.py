"""LibriSpeech's sets (CC BY 4.0, Panayotov et al.), each downloaded once and checked."""

import json
import os
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from filelock import FileLock

from reporting.system.errors import BadInput, ReportError
from reporting.system.paths import cache_folder
from reporting.system.progress import Progress, Step
from reporting.system.schema import suggest

PREFIX = "librispeech:"
MIRROR_VARIABLE = "PARAKEET_REPORT_LIBRISPEECH_URL"
_OPENSLR = "https://www.openslr.org/resources"
# Mini LibriSpeech: two hours of dev-clean from 26 speakers, in 126 MB. OpenSLR keeps it in a folder of its own.
_MINI = "dev-clean-2"
# SHA-256 of each archive, as torchaudio publishes them. For Mini LibriSpeech, OpenSLR publishes an MD5.
CHECKSUMS = {
    _MINI: "md5:6d7ab67ac6a1d2c993d050e16d61080d",
    "dev-clean": "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
    "dev-other": "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365",
    "test-clean": "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
    "test-other": "d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29",
    "train-clean-100": "d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2",
    "train-clean-360": "146a56496217e96c14334a160df97fffedd6e0a04e66b9c5af0d40be3c792ecf",
    "train-other-500": "ddb22f27f96ec163645d53215559df6aa36515f26e01dd70798188350adcb6d2",
}
MAX_BYTES = 40 * 10**9
_INVENTORY = ".sizes.json"
_MEGABYTE = 10**6


def describe(audio: str) -> str:
    return f"{PREFIX}{_set_name(audio)}: downloaded on first use, with a reference for each clip."


def _set_name(audio: str) -> str:
    name = audio.removeprefix(PREFIX).strip()
    if name not in CHECKSUMS:
        raise BadInput(f"{audio} is no LibriSpeech set.{suggest(name, CHECKSUMS)} The sets are {', '.join(CHECKSUMS)}.")
    return name


def fetch_set(audio: str, progress: Progress) -> Path:
    name = _set_name(audio)
    folder = cache_folder("corpora") / f"librispeech-{name}"
    # Under the lock, whatever this scratch folder holds is left from a killed run.
    scratch = folder.with_name(f".{folder.name}.partial")
    with FileLock(folder.with_suffix(".lock")):
        if _is_intact(folder):
            return folder
        if folder.exists() and not (folder / _INVENTORY).exists():
            raise BadInput(f"{folder} is in the way of the download, and is not ours. Move it, or name it as `audio`.")
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            scratch.mkdir()
            _download(name, scratch / "archive", progress)
            progress(Step(f"Unpacking LibriSpeech {name}"))
            _extract(name, scratch / "archive", scratch / "files")
            shutil.rmtree(folder, ignore_errors=True)
            (scratch / "files").rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return folder


def _is_intact(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / _INVENTORY).read_bytes())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False


def _download(name: str, archive: Path, progress: Progress) -> None:
    import pooch

    mirror = os.environ.get(MIRROR_VARIABLE)
    folder = mirror or f"{_OPENSLR}/{31 if name == _MINI else 12}"
    url = f"{folder.rstrip('/')}/{name}.tar.gz"
    downloader = pooch.HTTPDownloader(_Meter(name, progress), chunk_size=_MEGABYTE, timeout=60)
    # A mirror's address may hold a token. pooch would log it, and the errors of requests quote it.
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, CHECKSUMS[name], archive.name, archive.parent, downloader=downloader)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP status {status}" if status else error.strerror or type(error).__name__
        source = f"the mirror in {MIRROR_VARIABLE}" if mirror else url
        raise ReportError(
            f"Could not download LibriSpeech {name} from {source}: {cause}. "
            f"Check the network, set {MIRROR_VARIABLE}, or give `audio` the folder of a copy."
        ) from None
    except ValueError as error:
        raise ReportError(
            f"The download of LibriSpeech {name} does not match its published checksum, and was discarded. "
            f"Try again, or name another mirror in {MIRROR_VARIABLE}."
        ) from error


@dataclass
class _Meter:
    """The progress bar that pooch expects."""

    name: str
    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        if max(self.total, self.done) > MAX_BYTES:
            raise ReportError(f"The download of LibriSpeech {self.name} is past the limit of {MAX_BYTES // 10**9} GB.")
        self.progress(
            Step(f"Downloading LibriSpeech {self.name}:", self.done // _MEGABYTE, self.total // _MEGABYTE, "MB")
        )

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _extract(name: str, archive: Path, folder: Path) -> None:
    """Copies the bytes of plain files, and nothing else that a tar can describe."""
    sizes = {}
    folder.mkdir()
    with tarfile.open(archive, "r|gz") as tar:
        for member in tar:
            path = PurePosixPath(member.name)
            if path.is_absolute() or ".." in path.parts or not (member.isfile() or member.isdir()):
                raise ReportError(f"LibriSpeech {name} holds the unsafe entry {member.name!r}, and was discarded.")
            if source := tar.extractfile(member):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                with (folder / path).open("wb") as file:
                    shutil.copyfileobj(source, file)
                sizes[str(path)] = member.size
    (folder / _INVENTORY).write_text(json.dumps(sizes), encoding="utf-8")
