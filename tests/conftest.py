import gc
import os
import sys
from pathlib import Path

import pytest

from reporting.system.installed import leave_out_slow_imports

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Test files run side by side, where torch's idle threads would spin on each other's cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# No test may download gigabytes by asking for an environment.
os.environ["PIP_NO_INDEX"] = "1"
# This machine's GPU drivers are not under test, and probing them takes a process each. A test names those it wants.
os.environ["VK_DRIVER_FILES"] = os.devnull
leave_out_slow_imports()
# With torch and matplotlib loaded, each full collection walks a million objects.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: needs the real model, an export of its own, or several whole runs")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("slow") and "slow" not in config.getoption("markexpr"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    # Long files start first, so that no core is left idle beside one at the end, or waiting for the export it makes.
    long_files = {item.path for item in items if item.get_closest_marker("slow") or "smoke" in item.fixturenames}
    items.sort(key=lambda item: item.path not in long_files)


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
    from reporting.commands.request import new_results
    from reporting.config.load import load_params
    from reporting.export.stage import export_variants

    def export(*variants, **overrides):
        params = load_params(None, {"model": "tiny", "variants": list(variants), **overrides})
        results = new_results(params)
        export_variants(params, results, lambda line: None)
        return {variant.name: variant for variant in results.variants}

    return export


ENCODE = """
import sys, pathlib, numpy as np
from reporting.backends.executorch.bindings import load_bindings
from reporting.backends.executorch.engine import ProgramEngine
program, file, library = sys.argv[1:]
engine = ProgramEngine(load_bindings(pathlib.Path(library) if library else None), pathlib.Path(program))
np.savez(file, *[np.array(engine.encode(engine.preprocess(audio))) for audio in np.load(file).values()])
"""


@pytest.fixture
def encode_on_vulkan(tmp_path):
    """An export's frames for each clip, from one process of the runtime that the environment names."""
    import numpy as np

    from reporting.backends.devices.survey import Survey
    from reporting.export.cache import program_files
    from reporting.system.children import capture

    python, library = (os.environ.get(f"PARAKEET_REPORT_VULKAN_{key}", "") for key in ("PYTHON", "LIBRARY"))
    if not (python or library):
        pytest.skip("needs a Vulkan runtime")
    environment = os.environ | Survey(tmp_path, "software").target("vulkan").environment

    def encode(variant, clips):
        np.savez(file := tmp_path / "clips.npz", *clips)
        command = [python or sys.executable, "-c", ENCODE, program_files(variant)[0], file, library]
        finished = capture(command, 300, env=environment, cwd=Path(__file__).parents[1])
        assert finished.returncode == 0, finished.stderr
        with np.load(file) as frames:
            return list(frames.values())

    return encode
