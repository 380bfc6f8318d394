"""A .pte that the user brings, in place of an export: is it what its variant declares?"""

from pathlib import Path
from typing import Any

from reporting.backends.contract.variant import options_of
from reporting.backends.registry import finding
from reporting.export import cache
from reporting.export.child import run_to_end
from reporting.parakeet.config import Config
from reporting.parakeet.families import FAMILIES
from reporting.results.from_json import from_dict
from reporting.results.schema import Export, Method, VariantResult


def adopt_program(variant: VariantResult, config: Config, timeout: float) -> None:
    files = cache.export_files(variant)
    if problem := _not_a_program(files[0]):
        variant.fail(problem)
        return
    request = {"program": str(files[0]), "backend": variant.backend}
    if (outcome := run_to_end(request, variant, timeout, finding(variant.backend))) is None:
        return
    methods = from_dict(list[Method], outcome["methods"])
    if {name for family in FAMILIES for name in family.methods} & {each.name for each in methods} != {*config.methods}:
        variant.fail(f"{files[0].name} is not a {config.title} program. Set the variant's `model` to the one it holds.")
        return
    digest, variant.size_bytes = cache.identity(files), sum(file.stat().st_size for file in files)
    note = _check_label(variant, files[0], outcome["holds"])
    variant.export = Export(
        key=digest[:24], sha256=digest, size_bytes=variant.size_bytes, methods=methods, notes=[note]
    )


def _not_a_program(file: Path) -> str | None:
    """Asked here, since the process that reads a program takes seconds to start."""
    try:
        with file.open("rb") as stream:
            return None if stream.read(6)[4:] == b"ET" else f"{file} is not an ExecuTorch program."
    except OSError as error:
        return f"{file} cannot be read: {error.strerror}."


def _check_label(variant: VariantResult, program: Path, holds: dict[str, Any]) -> str:
    """Fails a program that is not what its variant declares. Returns a note on what was verified."""
    declared, inputs = vars(options_of(variant)), holds.pop("inputs")
    # Weights that cannot be read may be quantized, but the type of the inputs still has to fit a float precision.
    known = holds or ({"precision": inputs} if variant.precision in ("fp32", "fp16") else {})
    if wrong := [key for key, value in known.items() if declared[key] != value]:
        has, says = (", ".join(f"{key}: {str(each[key]).lower()}" for key in wrong) for each in (known, declared))
        variant.fail(f"{program.name} has {has}, but the variant declares {says}. Declare what the file has.")
    if holds:
        return "A ready program: its precision was read from the file, and its weights are as the parameters declare."
    variant.warnings.append(
        f"Its precision, {variant.precision}, is as declared and unverified: the file does not show it."
    )
    return "A ready program: its precision and weights are as the parameters declare them."
