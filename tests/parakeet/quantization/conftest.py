import re
from pathlib import Path

import pytest

from reporting.backends.torch.simulation import SimulatedModules
from reporting.commands.request import new_results
from reporting.config.load import load_params
from reporting.export.calibrating import recipe_of, store_audio
from reporting.export.stage import resolve_models
from reporting.system.progress import silent


@pytest.fixture(scope="session")
def documented():
    """The page's code blocks, by language."""
    page = (Path(__file__).parents[3] / "docs" / "quantization.md").read_text()
    return {kind: re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL) for kind in ("python", "yaml")}


@pytest.fixture(scope="session")
def modules_of(cache):
    def build(variant, progress=silent, **overrides):
        params = load_params(None, {"model": "tiny", "variants": [variant], **overrides})
        results, models = new_results(params), resolve_models(params)
        store_audio(params, results, models, silent)
        (outcome,) = results.variants
        return SimulatedModules(models[outcome.name].folder, recipe_of(outcome, params.max_seconds), progress)

    return build
