"""Backends that are not in the tree: another package's, and one that only a runtime knows."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from reporting.backends import registry
from reporting.backends.contract.backend import Backend
from reporting.backends.executorch.delegate import Delegate
from reporting.config.load import load_params
from reporting.export.cache import program_files
from reporting.measure.bundle.packing import pack_bundle, unpack_bundle
from reporting.measure.stage import measure_variants
from reporting.system.children import capture
from reporting.system.errors import BadInput

PACKAGE = """
from reporting.backends.executorch.delegate import Delegate

class Mine(Delegate):
    name, title, delegate = "mine", "Mine", "XnnpackBackend"

BACKEND = Mine()
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    site = tmp_path / "site"
    for path, text in {
        "my_backend/__init__.py": PACKAGE,
        "my_backend-1.dist-info/METADATA": "Name: my-backend\nVersion: 1\n",
        "my_backend-1.dist-info/entry_points.txt": f"[{registry.ENTRY_POINTS}]\nmine = my_backend\n",
    }.items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text)
    monkeypatch.syspath_prepend(site)
    registry._outside.cache_clear()
    yield site
    registry._outside.cache_clear()
    sys.modules.pop("my_backend", None)


def test_a_backend_that_is_not_installed_is_refused():
    with pytest.raises(BadInput, match="backend: must be one of torch, "):
        load_params(None, {"variants": ["mine-fp32"]})


def test_another_packages_backend_travels_in_a_bundle(installed, exported, xnnpack, measured, tmp_path):
    program = str(program_files(xnnpack[1].variants[0])[0])
    pack_bundle(*exported([{"name": "mine-fp32", "program": program}]), tmp_path / "bundle")
    shutil.rmtree(installed)
    finished = capture([sys.executable, tmp_path / "bundle/measure.py"], 300, env=os.environ)
    assert finished.returncode == 0, finished.stderr
    [variant] = unpack_bundle(tmp_path / "bundle").variants
    assert (variant.backend, variant.device.kind) == ("mine", "cpu")
    assert variant.transcripts == measured.variants[0].transcripts


@pytest.mark.slow
def test_a_ready_program_runs_on_any_registered_backend_as_unproven(exported, xnnpack, measured, tmp_path):
    # Nothing describes a backend of this name, but the runtime has registered it.
    program = str(program_files(xnnpack[1].variants[0])[0])
    params, results = exported([{"backend": "XnnpackBackend", "program": program}])
    measure_variants(params, results, lambda line: None, tmp_path)
    [variant] = results.variants
    assert (variant.status, variant.device.kind) == ("ok", "unproven")
    assert variant.transcripts == measured.variants[0].transcripts and "unverified" in variant.warnings[0]


def test_the_example_fits_the_contract(monkeypatch):
    monkeypatch.setenv(
        registry.FOLDERS_VARIABLE, str(Path(__file__).parents[2] / "examples/openvino/parakeet_openvino")
    )
    [variant] = load_params(None, {"variants": ["openvino-fp32-plain"]}).variants
    assert variant.options.backends == ("openvino", "xnnpack") and not variant.options.is_stamped
    own = {name for name in vars(type(registry.backend_named("openvino"))) if not name.startswith("_")}
    assert own <= {*dir(Delegate), *Backend.__annotations__}
