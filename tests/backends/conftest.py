import warnings
from functools import cache as once

import numpy as np
import pytest

from reporting.backends.contract.recipe import Recipe
from reporting.backends.contract.runtime import missing_packages
from reporting.backends.registry import backend_named, load_part
from reporting.config.variant import ALL_PARTS
from reporting.parakeet.inference import infer
from reporting.parakeet.source import resolve_model


@pytest.fixture(scope="session")
def clips(sample_speech):
    """An ordinary one, the shortest, a longer one, one of whole encoder frames, and the first again."""
    speech = sample_speech[0][1]
    return [speech[:40_000], speech[:1600], speech[:43_210], speech[-12_800:], speech[:40_000]]


@pytest.fixture(scope="session")
def reference(clips):
    @once
    def inferences(model):
        from reporting.backends.torch.engine import EagerEngine

        engine = EagerEngine(resolve_model(model).folder, "fp32", "cpu", 1)
        return [infer(engine, clip) for clip in clips]

    return inferences


@pytest.fixture
def build(cache, tmp_path):
    """Exports in this process, and returns the program and what its builder says of it."""

    def export(name, precision, model="tiny"):
        backend, folder = backend_named(name), tmp_path / precision
        if missing := missing_packages([*backend.packages, *backend.export_packages]):
            pytest.skip(f"needs {missing}")
        folder.mkdir()
        recipe = Recipe(backend=name, precision=precision, quantize=ALL_PARTS)
        with warnings.catch_warnings(action="ignore"):
            built = load_part(backend, backend.builder)(resolve_model(model).folder, recipe, folder, lambda step: None)
        return folder / backend.files[0], built

    return export


@pytest.fixture(scope="session")
def distance():
    return lambda frames, wanted: np.linalg.norm(frames - wanted.encoded) / np.linalg.norm(wanted.encoded)
