"""What the `model` parameter's text says by itself. It needs the standard library alone."""

from pathlib import PurePath

from reporting.results.schema import Weights

STANDIN_WEIGHTS: dict[str, Weights] = {"tiny": "tiny", "tiny-ctc": "tiny", "random": "random"}


def weights_named(model: str) -> Weights:
    return STANDIN_WEIGHTS.get(model, "real")


def short_name(model: str) -> str:
    """A hub name without its owner, or a folder's own name, so that it is the same on every machine."""
    if PurePath(model).is_absolute():
        return PurePath(model).name
    repository, at, revision = model.partition("@")
    return repository.rpartition("/")[2] + at + (revision[:8] if len(revision) == 40 else revision)
