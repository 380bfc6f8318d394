"""What a bundle holds, and the checks that both machines make on it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypeVar

from reporting.measure.plan import Plan
from reporting.measure.runner import Trace
from reporting.results.from_json import from_dict
from reporting.results.schema import Failure, Machine, Results, VariantResult
from reporting.system.errors import BadInput
from reporting.system.files import hash_of, read_stored, resolved, sha256_of, write_text

BUNDLE_VERSION = 1
BACKENDS = "backends"
"""The folder for backends of other packages."""
INDEX, MEASURED = "bundle.json", "measured.json"
T = TypeVar("T")


@dataclass(kw_only=True)
class Bundle:
    """Its paths are relative to its folder, with forward slashes."""

    plan: Plan
    results: Results
    files: dict[str, str]
    """sha256 by path."""
    model_files: dict[str, str] = field(default_factory=dict)
    """The same, by VARIANT/FILE, for the model of each eager variant on the GPU. Those files are not in the bundle."""


@dataclass(kw_only=True)
class Measurements:
    """All that has to be copied back, besides any ETDumps."""

    bundle: str
    """The sha256 of the bundle.json that was measured."""
    machines: list[Machine]
    variants: list[VariantResult]
    warnings: list[str]
    failure: Failure | None = None
    traces: dict[str, Trace] = field(default_factory=dict)
    etdumps: dict[str, str] = field(default_factory=dict)
    """sha256 by file name."""


def write_sealed(content: Bundle | Measurements, file: Path) -> None:
    stored = asdict(content)
    write_text(file, json.dumps({"bundle_version": BUNDLE_VERSION, "sha256": hash_of(stored), "content": stored}))


def read_sealed(kind: type[T], file: Path) -> T:
    try:
        stored = json.loads(read_stored(file))
        if (version := stored["bundle_version"]) != BUNDLE_VERSION:
            remedy = "Upgrade parakeet-report" if version > BUNDLE_VERSION else "Pack it again"
            raise BadInput(f"{file} has bundle_version {version}, and this release reads {BUNDLE_VERSION}. {remedy}.")
        if stored["sha256"] != hash_of(stored["content"]):
            raise BadInput(f"{file} does not match its own hash: it has been changed. Copy it again.")
        return from_dict(kind, stored["content"])
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise BadInput(f"{file} is damaged or cut short ({type(error).__name__}: {error}). Copy it again.") from error


def open_bundle(folder: Path) -> Bundle:
    """With every file checked against its hash, and the paths of the plan made absolute."""
    if not (folder / INDEX).is_file():
        raise BadInput(f"{folder} is not a bundle: it has no {INDEX}. `parakeet-report pack` makes one.")
    bundle = read_sealed(Bundle, inside(folder, INDEX))
    check_files(folder, bundle.files)

    def listed(path: str) -> str:
        located = inside(folder, path)
        if path not in bundle.files:
            raise BadInput(f"The bundle's plan names {path}, which has no hash.")
        return str(located)

    plan = bundle.plan
    plan.tokenizer = listed(plan.tokenizer)
    plan.audio = {clip: listed(path) for clip, path in plan.audio.items()}
    for job in plan.jobs:
        job.program, job.data, job.model_folder = (
            job.program and listed(job.program),
            job.data and listed(job.data),
            None,
        )
        job.companions = list(map(listed, job.companions))
        job.tokenizer = job.tokenizer and listed(job.tokenizer)
    return bundle


def check_files(folder: Path, hashes: dict[str, str]) -> None:
    for path, digest in hashes.items():
        file = inside(folder, path)
        if not file.is_file():
            raise BadInput(f"{folder / path} is missing. Copy it again.")
        if sha256_of(file) != digest:
            raise BadInput(f"{folder / path} does not match its sha256 hash: it was changed or cut short.")


def inside(folder: Path, path: str) -> Path:
    """Links are followed first."""
    if "\0" in path or not (located := resolved(folder / path)).is_relative_to(resolved(folder)):
        raise BadInput(f"The path {path!r} leads outside the bundle {folder}.")
    return located
