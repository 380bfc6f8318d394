"""A run that simulates variants in eager PyTorch, in place of exporting them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reporting.backends.contract.variant import Options
from reporting.backends.registry import backend_named
from reporting.commands.project import Overrides, default_folder
from reporting.commands.run import run
from reporting.config.choices import REFERENCE, applies
from reporting.config.layers import override_layers
from reporting.config.load import load_params
from reporting.config.variant import Variant
from reporting.notebook.views import Run
from reporting.system.errors import BadInput

WrittenVariant = str | Mapping[str, Any]
_ONCE = {"title": "A preview of Parakeet's variants", "repeats": 1, "processes": 1, "warmup": 0, "contest": False}


def preview(
    variants: WrittenVariant | Sequence[WrittenVariant], overrides: Overrides = (), out: str | Path | None = None
) -> Run:
    """Takes the names or mappings that would export the variants, and simulates each beside the fp32 reference."""
    entries = [variants] if isinstance(variants, str | Mapping) else list(variants)
    load_params(None, overrides)
    settings = {key: value for layer in override_layers(overrides) for key, value in layer.values.items()}
    if "variants" in settings:
        raise BadInput("`preview` takes the variants as its first argument, and not among the overrides.")
    simulations = [_simulation(variant) for variant in load_params(None, {"variants": entries}).variants]
    distinct = {Variant.model_validate(each).model_dump_json(): each for each in simulations if each}
    if not distinct:
        raise BadInput("There is nothing to preview: give a variant in a quantized precision, or one with an `edit`.")
    chosen = {"variants": [REFERENCE, *distinct.values()]}
    return run("quick", _ONCE | settings | chosen, out or default_folder("preview"))


def _simulation(variant: Variant) -> dict[str, Any] | None:
    """It keeps the options that decide the arithmetic, and a name that the user gave."""
    eager = backend_named(Variant.model_validate(REFERENCE).backend)
    options = variant.model_dump(mode="json", exclude_defaults=True)
    kind = {"backend": eager.name, "precision": variant.precision}
    if variant.program or variant.precision not in eager.precisions:
        raise BadInput(f"{variant.name} cannot be simulated: PyTorch imitates only {', '.join(eager.precisions)}.")
    kept = {key: value for key, value in options.items() if key == "model" or applies(key, kind)}
    if variant.name != Variant.model_validate(options | kind | {"backend": variant.backend, "name": ""}).name:
        kept["name"] = variant.name
    return kind | kept | {"experiment": True} if Options.read(kind | kept).is_simulated else None
