import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Test files run side by side, where torch's idle threads would spin on each other's cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory, worker_id):
    """One cache for the whole suite, so that each tiny export is made once. It is never the user's own."""
    own = tmp_path_factory.getbasetemp()
    folder = os.environ.get("PARAKEET_REPORT_TEST_CACHE") or (own if worker_id == "master" else own.parent) / "cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARAKEET_REPORT_CACHE", str(folder))
        yield Path(folder)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("no ../shared folder")
    return SHARED


@pytest.fixture(scope="session")
def tiny_model(cache):
    from reporting.parakeet.source import resolve_model

    return resolve_model("tiny")


@pytest.fixture(scope="session")
def sample_speech(cache):
    """The bundled clips, each with its samples."""
    import numpy as np

    from reporting.config.load import load_params
    from reporting.corpus.audio import pcm_path
    from reporting.corpus.load import load_corpus

    return [(clip, np.fromfile(pcm_path(clip), "<f4")) for clip in load_corpus(load_params(None))]


@pytest.fixture(scope="session")
def export_tiny(cache):
    """Runs the export stage on the tiny model, and returns the variants by name."""
    from reporting.config.load import load_params
    from reporting.export.stage import export_variants
    from reporting.runs.run_folder import new_results

    def export(*variants, **overrides):
        params = load_params(None, {"model": "tiny", "variants": list(variants), **overrides})
        results = new_results(params)
        export_variants(params, results, lambda line: None)
        return {variant.name: variant for variant in results.variants}

    return export
