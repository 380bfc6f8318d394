"""Each variant's model."""

from reporting.config.run import Params
from reporting.parakeet.source import ModelFiles, resolve_model
from reporting.results.schema import Results
from reporting.system.progress import Progress, silent


def resolve_models(params: Params, progress: Progress = silent) -> dict[str, ModelFiles]:
    """By variant name. A model that no variant uses is not fetched, even the run's."""
    names = {variant.name: params.model_of(variant) for variant in params.variants}
    models = {name: resolve_model(name, progress) for name in dict.fromkeys(names.values())}
    return {variant: models[name] for variant, name in names.items()}


def record_models(params: Params, results: Results, models: dict[str, ModelFiles]) -> None:
    used = [model.info for model in models.values()]
    results.model = next((model for model in used if model.name == params.model), used[0])
    for variant in results.variants:
        own = models[variant.name].info
        variant.model = None if own == results.model else own
