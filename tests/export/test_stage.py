"""The cache and the queue. A stand-in exporter takes the place of the slow part, in a real child process."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import pytest

from reporting.backends import cuda
from reporting.backends.contract.recipe import Recipe
from reporting.backends.registry import backend_named
from reporting.export import cache, child, stage
from reporting.export.exporter import entry_modules, misfit, require_exporter, source_folders
from reporting.export.ready_program import adopt_program
from reporting.parakeet import code_hash
from reporting.results.schema import Device, VariantResult
from reporting.system.errors import MissingRequirement, ReportError
from reporting.system.files import PACKAGE, hash_sources, sha256_of

EXPORTER = """
import json, os, pathlib, signal, sys, time
folder, request = pathlib.Path(sys.argv[1]), json.loads(sys.argv[2])
with open(folder.parents[1] / "calls", "a") as calls:
    calls.write("x")
(folder / "model.pte").write_text(json.dumps(request | {"tuning": os.environ.get("TORCHINDUCTOR_CACHE_DIR")}))
print("last words", flush=True)
if request["recipe"]["precision"] == "fp16":
    os.kill(os.getpid(), signal.SIGKILL)
time.sleep(60 if request["recipe"]["precision"] == "8da8w" else 0.3)
(folder / "weights.ptd").write_bytes(bytes(1000))
(folder / "outcome.json").write_text('{"methods": [], "quantized_share": 0, "notes": []}')
"""


@pytest.fixture
def calls(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_CACHE", str(tmp_path))
    monkeypatch.setattr(child, "module_command", lambda *_: [sys.executable, "-c", EXPORTER])
    return lambda: len((tmp_path / "calls").read_text()) if (tmp_path / "calls").exists() else 0


def test_an_export_is_made_once_and_its_data_file_counts(calls, export_tiny):
    first, again = (export_tiny("xnnpack-fp32")["xnnpack-fp32"] for _ in range(2))
    assert (calls(), first.export.cached, again.export.cached) == (1, False, True)
    program, data = cache.program_files(again)
    assert again.size_bytes == program.stat().st_size + 1000 and data.name == "weights.ptd"
    [entry] = cache.stored_exports()
    assert entry.variant == "xnnpack-fp32" and cache.remove(entry) and not cache.stored_exports()


def test_two_runs_share_one_export(calls, export_tiny):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(export_tiny, ["xnnpack-fp32"] * 2))
    assert calls() == 1
    assert sorted(run["xnnpack-fp32"].export.cached for run in runs) == [False, True]


@pytest.mark.parametrize("name", ["model.pte", "weights.ptd", "entry.json"])
def test_a_damaged_entry_is_rebuilt(calls, export_tiny, name):
    file = cache.program_files(export_tiny("xnnpack-fp32")["xnnpack-fp32"])[0].with_name(name)
    file.write_bytes(b"!" + file.read_bytes()[1:])
    rebuilt = export_tiny("xnnpack-fp32")["xnnpack-fp32"]
    assert calls() == 2 and "damaged" in rebuilt.warnings[0]


def test_a_killed_or_hung_export_fails_alone_and_leaves_nothing(calls, export_tiny):
    variants = export_tiny("xnnpack-fp16", "xnnpack-8da8w", "xnnpack-fp32", export_timeout=4)
    assert "SIGKILL" in variants["xnnpack-fp16"].error and "last words" in variants["xnnpack-fp16"].log_tail
    assert "export_timeout" in variants["xnnpack-8da8w"].error
    assert [entry.variant for entry in cache.stored_exports()] == ["xnnpack-fp32"]


def test_disk_and_memory_are_checked_first(calls, export_tiny, monkeypatch):
    monkeypatch.setattr(stage, "available_memory", lambda: 10**8)
    assert "Not enough memory" in export_tiny("xnnpack-fp32")["xnnpack-fp32"].error
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=1000))
    with pytest.raises(ReportError, match="Not enough disk space"):
        export_tiny("xnnpack-fp32")
    assert calls() == 0


def test_a_cuda_export_needs_its_tools_only_until_it_is_stored(calls, export_tiny, monkeypatch):
    monkeypatch.setattr("reporting.config.interpreters.has_cpu_torch", lambda: False)
    card = Device(name="A card", kind="gpu", api="cuda", details={"compute_capability": "9.0", "memory": "80 GiB"})
    monkeypatch.setattr(cuda.devices, "list_devices", lambda: [card])
    monkeypatch.setattr(cuda.devices, "cuda_version", lambda: (13, 0))
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(MissingRequirement, match="no-such-compiler"):
        export_tiny("cuda-fp32")
    assert export_tiny({"name": "cuda-fp32", "optional": True})["cuda-fp32"].status == "skipped" and calls() == 0
    with monkeypatch.context() as equipped:
        equipped.setattr(cuda.Cuda, "check_exporter", lambda self, exporter: None)
        [program, _] = cache.program_files(export_tiny("cuda-fp32")["cuda-fp32"])
    assert json.loads(program.read_text())["tuning"] == str(program.parents[2] / "tuning")
    assert export_tiny("cuda-fp32")["cuda-fp32"].export.cached


def test_every_input_changes_the_key():
    recipe = Recipe(backend="xnnpack")
    keys = [cache.key_of(replace(recipe, **{field.name: "other"}), "model", {}) for field in fields(recipe)]
    keys += [cache.key_of(recipe, *rest) for rest in (("model", {}), ("other", {}), ("model", {"source": "edited"}))]
    assert len(set(keys)) == len(keys)


def test_only_a_recipes_own_backends_are_hashed():
    def hashed(**options):
        return {folder.name for folder in source_folders(list(map(backend_named, Recipe(**options).backends)))}

    assert hashed(backend="xnnpack") & {"xnnpack", "vulkan", "cuda"} == {"xnnpack"}
    assert hashed(backend="vulkan", decoder_backend="xnnpack") & {"xnnpack", "vulkan", "cuda"} == {"xnnpack", "vulkan"}


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("backends/executorch/delegate.py", '"portable"', '"other"', True),
        ("backends/xnnpack/__init__.py", "shares_weights = True", "shares_weights = False", True),
        ("parakeet/tdt/modules.py", "return", "return 1,", True),
        ("parakeet/tdt/decoding.py", "DURATIONS = ", "DURATIONS = 2 * ", True),
        ("results/spans.py", "SAMPLE_RATE = ", "SAMPLE_RATE = 2 * ", True),
        ("parakeet/conformer.py", '"""', '"""In other words: ', False),
        *((file, "return", "return 1,", False) for file in ("parakeet/text.py", "parakeet/tdt/decoding.py")),
        *((f"backends/{file}.py", "return", "return 1,", False) for file in ("executorch/engine", "devices/machine")),
        ("backends/vulkan/modules.py", "return", "return 1,", False),
    ],
)
def test_the_key_covers_the_code_that_shapes_an_export_and_no_other(tmp_path, monkeypatch, file, old, new, counts):
    modules = list(entry_modules([backend_named("xnnpack")]))
    before = code_hash.hash_code(modules)
    (edited := tmp_path / "edited.py").write_text((PACKAGE / file).read_text().replace(old, new, 1))
    find = code_hash._file_of
    monkeypatch.setattr(code_hash, "_file_of", lambda name: edited if find(name) == PACKAGE / file else find(name))
    assert edited.read_text() != (PACKAGE / file).read_text()
    assert (code_hash.hash_code(modules) != before) == counts


def test_an_export_is_redone_when_a_file_that_its_function_read_has_changed(calls, export_tiny, tmp_path):
    (read := tmp_path / "scale.txt").write_text("2")
    entry = cache.program_files(export_tiny("xnnpack-fp32")["xnnpack-fp32"])[0].parent
    (entry / "own-files.json").write_text(json.dumps({str(read): sha256_of(read)}))
    assert export_tiny("xnnpack-fp32")["xnnpack-fp32"].export.cached
    read.write_text("3")
    assert export_tiny("xnnpack-fp32")["xnnpack-fp32"].warnings == [] and calls() == 2


def test_editing_one_of_the_exporters_passes_changes_its_hash(tmp_path):
    vulkan = next(
        folder for folder in source_folders([backend_named("vulkan")]) if folder.match("executorch/backends/vulkan")
    )
    copy = shutil.copytree(vulkan, tmp_path / "vulkan")
    assert hash_sources([copy]) == hash_sources([vulkan])
    with (copy / "_passes" / "fold_qdq.py").open("a") as source:
        source.write("EDITED = True\n")
    assert hash_sources([copy]) != hash_sources([vulkan])


@pytest.mark.parametrize(
    ("executorch", "torch", "advice"),
    [
        ("1.4.1", "2.13.0+cpu", None),
        ("1.5.1", "2.14.1", None),
        ("1.6.0", "2.15.0+cu130", None),
        ("1.7.0a0+abc1234", "2.16.0.dev1", None),
        ("1.5.1", "2.13.0", "executorch==1.5.1 'torch==2.14.*'"),
        ("1.6.0+cpu", "2.11.0", "executorch==1.6.0 'torch==2.15.*'"),
        ("1.2.0", "2.11.0", "executorch==1.4.1 torch==2.13.0"),
    ],
)
def test_a_pair_that_does_not_fit_is_told_what_to_install(executorch, torch, advice):
    problem = misfit({"executorch": executorch, "torch": torch, "torchao": "0.18.0", "safetensors": "0.8"})
    assert problem is None if advice is None else advice in problem


def test_an_interpreter_that_is_not_there(tmp_path):
    with pytest.raises(MissingRequirement, match="cannot be started"):
        require_exporter(tmp_path / "python")


def test_a_ready_program_is_inspected_and_a_wrong_file_is_named(export_tiny, tmp_path):
    ours = export_tiny("xnnpack-fp32")["xnnpack-fp32"]
    (tmp_path / "notes.pte").write_text("not a program" * 20)
    programs = {"ready": cache.program_files(ours)[0], "wrong": tmp_path / "notes.pte"}
    variants = export_tiny(
        *({"name": name, "backend": "xnnpack", "program": str(file)} for name, file in programs.items())
    )
    assert (variants["ready"].export.methods, variants["ready"].size_bytes) == (ours.export.methods, ours.size_bytes)
    assert "notes.pte is not an ExecuTorch program" in variants["wrong"].error


def test_a_ready_program_that_cannot_be_read_fails_alone(tiny_model, tmp_path):
    options = {"program": str(tmp_path / "gone.pte")}
    variant = VariantResult(name="ready", backend="xnnpack", precision="fp32", options=options)
    adopt_program(variant, tiny_model.config, 60)
    assert variant.status == "failed" and "gone.pte cannot be read" in variant.error


def test_the_step_outlasts_a_talkative_exporter(tmp_path, monkeypatch):
    script = "print('progress: lowering'); print('tuning ' * 2000); raise SystemExit(1)"
    monkeypatch.setattr(child, "module_command", lambda *_: [sys.executable, "-c", script])
    exporting = child.ExportProcess({}, tmp_path, None, 60, {})
    with pytest.raises(ReportError, match="The export failed"):
        while True:
            exporting.poll()
    assert exporting.step == "lowering" and "progress" not in exporting.log_tail


@pytest.mark.parametrize(
    ("held", "declared"),
    [
        ("fp32", "8da4w"),
        *(pytest.param(*pair, marks=pytest.mark.slow) for pair in [("fp16", "fp32"), ("8da4w", "fp32")]),
    ],
)
def test_a_ready_program_fails_under_a_false_precision(held, declared, export_tiny):
    program = str(cache.program_files(export_tiny(f"xnnpack-{held}")[f"xnnpack-{held}"])[0])
    [variant] = export_tiny({"precision": declared, "program": program}).values()
    assert variant.status == "failed"
    assert f"has precision: {held}, but the variant declares precision: {declared}" in variant.error
