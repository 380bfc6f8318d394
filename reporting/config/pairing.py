"""`pair`: every ExecuTorch variant twice, as a base and as a head that is gated against it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reporting.backends.registry import backend_named, runs_on_executorch
from reporting.config.choices import DEFAULT_BACKEND
from reporting.config.locations import is_release
from reporting.config.problems import explain_errors
from reporting.config.variant import Runtime, Variant
from reporting.system.environments.releases import is_wheel
from reporting.system.schema import Schema, refusal


class Pair(Schema):
    """The two sides of a change. One that is left out is the variant as it stands."""

    base: str | None = None
    """An ExecuTorch release or wheel, an interpreter that has ExecuTorch, or a folder of programs named VARIANT.pte."""
    head: str | None = None
    """The change, in the same forms."""


def paired(variants: Sequence[Variant], pair: Pair, runtime: Runtime) -> Iterator[Variant]:
    """`runtime` is the run's. The reference, and other runtimes, stay single."""
    if gated := next((variant for variant in variants if variant.base), None):
        raise refusal([(("pair",), f"cannot apply, since {gated.name} has a `base` already.")])
    if not any(runs_on_executorch(variant.backend) for variant in variants):
        raise refusal([(("pair",), f"needs an ExecuTorch variant, such as {DEFAULT_BACKEND}-8da4w.")])
    for variant in variants:
        if runs_on_executorch(variant.backend):
            base = _side(variant, "base", pair.base, runtime)
            yield from (base, _side(variant, "head", pair.head, runtime).model_copy(update={"base": base.name}))
        else:
            yield variant


def _side(variant: Variant, side: str, source: str | None, runtime: Runtime) -> Variant:
    try:
        options = _options_for(source, variant, runtime) if source else {}
        # Stamping copies one lowered layer, and would hide a pass that changes only some of the others.
        if "stamp" in backend_named(variant.backend).options:
            options["stamp"] = False
        return Variant.model_validate(variant.model_dump(mode="json") | options | {"name": f"{variant.name}-{side}"})
    except ValidationError as error:
        problems = [f"{variant.name}: {key[-1]} {message}" for key, message in explain_errors(error, Variant)]
    except ValueError as error:
        problems = [str(error)]
    raise refusal((("pair", side), problem) for problem in problems)


def _options_for(source: str, variant: Variant, runtime: Runtime) -> dict[str, Any]:
    if is_wheel(source) and not Path(source).is_file():
        raise ValueError(f"{source} is not a file.")
    if is_release(source) or is_wheel(source):
        return {"executorch": source, "export_python": None}
    if Path(source).is_dir():
        if not (program := Path(source, f"{variant.name}.pte")).is_file():
            raise ValueError(f"{source} has no {program.name}. For an environment, name its bin/python.")
        return {"program": program, "export_python": None}
    if source.endswith(".pte"):
        raise ValueError(f"takes the folder that holds the program, in which it is named {variant.name}.pte.")
    own = (variant.runtime or runtime).model_dump(mode="json")
    return {"executorch": None, "export_python": source, "runtime": own | {"python": source}}
