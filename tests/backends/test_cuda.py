"""All that comes before the compiler, which needs a GPU."""

import sysconfig
from contextlib import nullcontext
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pytest
import torch
from filelock import FileLock, Timeout
from torch._higher_order_ops import triton_kernel_wrap
from torch._inductor import config, utils
from torch._inductor.runtime.benchmarking import benchmarker
from torch._inductor.virtualized import V

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules, Signature
from reporting.backends.contract.recipe import Recipe
from reporting.backends.cuda import BACKEND, devices
from reporting.backends.cuda.lowering import CudaLowering, compiling
from reporting.backends.executorch import build
from reporting.parakeet.tdt.decoding import ABANDONED, WholeClip
from reporting.results.schema import Device, Export, VariantResult
from reporting.system.environments.managed import Environment
from reporting.system.errors import MissingRequirement, ReportError


class TracedOnCpu(CudaLowering):
    device = "cpu"


def test_the_plain_encoder_is_traced_at_a_typical_length_and_takes_any(tiny_model):
    modules = Modules(tiny_model.folder, Recipe(backend="cuda", precision="fp16", graph="plain"))
    signature = contract.methods(modules, [modules.layer(0)])["encoder"]
    program = TracedOnCpu(modules.recipe).trace("encoder", signature)
    [lengths] = program.range_constraints.values()
    assert (signature.inputs[0].shape[2], lengths.lower, lengths.upper) == (1200, 10, 3532)
    assert not any("conv" in str(node.target) for node in program.graph.nodes if node.op == "call_function")
    inputs = torch.randn(1, 128, 99).half(), torch.tensor([99])
    frames, count = program.module()(*inputs)
    assert (frames.dtype, count.item()) == (torch.float16, 13)
    torch.testing.assert_close(frames, signature.module(*inputs)[0])


def test_methods_are_placed_as_the_name_says():
    methods = ("preprocessor", "encoder", "decoder_step", "joint")
    assert [Recipe(backend="cuda").backend_of(method) for method in methods] == ["cuda"] * 4
    placed = Recipe(backend="cuda", decoder_backend="xnnpack")
    assert [placed.backend_of(method) for method in methods] == ["cuda", "cuda", "xnnpack", "xnnpack"]
    assert not placed.is_stamped


def test_no_two_methods_share_a_weights_name():
    methods = {name: Signature(torch.nn.Linear(2, 2), (torch.zeros(1, 2),)) for name in ("layer_0", "layer_1")}
    programs = [TracedOnCpu(Recipe(backend="cuda", graph="plain")).trace(*method) for method in methods.items()]
    names = [name for program in programs for name in program.state_dict]
    assert names == ["layer_0.weight", "layer_0.bias", "layer_1.weight", "layer_1.bias"]


@pytest.mark.parametrize(("dtype", "depths"), [(torch.float16, {128}), (torch.float32, {16, 32})])
def test_four_tiles_are_tuned_and_they_suit_the_precision(dtype, depths, tmp_path):
    inputs = SimpleNamespace(dtype=lambda: dtype)
    tiles = [{"BLOCK_M": m, "BLOCK_N": n, "BLOCK_K": k} for m, n, k in product((16, 32, 64, 128), repeat=3)]
    offered = [SimpleNamespace(inputs=inputs, params=SimpleNamespace(to_kwargs=tile.copy)) for tile in tiles]
    with compiling(tmp_path):
        kept = V.choices._finalize_template_configs({"mm": iter(offered)}, inputs, [], "mm")
    assert len(kept) == 4 and {candidate.params.to_kwargs()["BLOCK_K"] for candidate in kept} == depths


def test_the_compilers_output_is_the_exports_own(tiny_model, tmp_path, monkeypatch):
    seen = {}

    def note_folders(modules, folder, progress):
        seen.update(output=Path(config.aot_inductor.output_path))
        raise InterruptedError

    monkeypatch.setattr(build, "_build", note_folders)
    with pytest.raises(InterruptedError):
        build.build_program(tiny_model.folder, Recipe(backend="cuda"), tmp_path)
    assert seen["output"].parent == tmp_path and not seen["output"].exists()


def test_a_kernel_is_translated_once_for_each_set_of_constants(tmp_path, monkeypatch):
    translated, kernel = [], SimpleNamespace(fn="linear")
    monkeypatch.setattr(
        triton_kernel_wrap, "generate_ttir", lambda _, arguments, tma: translated.append(arguments["N"])
    )
    with compiling(tmp_path):
        for outputs in (8, 8, 16, 8):
            triton_kernel_wrap.generate_ttir(kernel, {"x": torch.zeros(outputs), "N": outputs}, {})
    assert translated == [8, 16]


def test_a_whole_clips_tokens_are_read_unless_the_kernel_gave_up():
    def decoder(*first_output):
        outputs = np.array(first_output, np.int32), np.array([0.0, np.nan])
        lambdas = {"call": lambda *_: outputs, "tensor": np.asarray, "constant": len, "zeros": lambda *_: 0}
        return WholeClip(SimpleNamespace(**lambdas, offers=bool))

    finished = decoder(516, 2, 7, 0, 2, 9, 2, 3, 0, 0, 0)
    assert finished.decode(np.zeros((1, 1, 4))) == [(7, 0, 2), (9, 2, 3)] and not finished.state_is_finite()
    with pytest.raises(ReportError, match="Export on this GPU"):
        decoder(ABANDONED + 3, 2, 7, 9).decode(np.zeros((1, 1, 4)))


@pytest.fixture
def two_gpus(monkeypatch):
    gpus = [
        Device(name=name, kind="gpu", api="cuda", details={"uuid": name.lower(), "compute_capability": capability})
        for name, capability in (("A100", "8.0"), ("H100", "9.0"))
    ]
    monkeypatch.setattr(devices, "list_devices", lambda: gpus)
    return gpus


def test_an_export_is_made_on_the_chosen_gpu(two_gpus):
    chosen = BACKEND.export_gpu("H100", "fp16")
    assert chosen.environment["CUDA_VISIBLE_DEVICES"] == "GPU-h100"
    assert chosen.made_for == {"gpu": "H100", "compute_capability": "9.0"}
    assert BACKEND.export_gpu(None, "fp16").device.name == "A100"


def test_a_program_is_refused_on_another_architecture(two_gpus):
    export = Export(key="", sha256="", size_bytes=1, made_for=BACKEND.export_gpu("H100", "fp16").made_for)
    variant = VariantResult(name="cuda-fp16", backend="cuda", precision="fp16", export=export, device=two_gpus[1])
    assert BACKEND.check(variant, 35) == []
    with pytest.raises(MissingRequirement, match=r"H100.*9\.0.*A100.*8\.0"):
        BACKEND.check(replace(variant, device=two_gpus[0]), 35)


@pytest.mark.parametrize(("capability", "refused"), [("7.0", {"fp16", "4w"}), ("7.5", {"4w"}), ("12.0", set())])
def test_an_old_gpu_is_refused_only_what_it_cannot_run(two_gpus, capability, refused):
    two_gpus[0].details["compute_capability"] = capability
    for precision in ("fp16", "4w"):
        with pytest.raises(MissingRequirement, match=capability) if precision in refused else nullcontext():
            BACKEND.export_gpu(None, precision)


def test_all_that_an_export_lacks_is_named_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "toolkit"))
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setattr(sysconfig, "get_path", lambda name: tmp_path)
    monkeypatch.setattr(devices, "cuda_version", lambda: (12, 8))
    with pytest.raises(MissingRequirement, match=r"(?s)580.*CUDA_HOME.*g\+\+.*Python\.h"):
        BACKEND.check_exporter({"torch": "2.15.0"})
    for tool in (tmp_path / "toolkit/bin/nvcc", tmp_path / "g++", tmp_path / "Python.h"):
        tool.parent.mkdir(parents=True, exist_ok=True)
        tool.touch(mode=0o755)
    with pytest.raises(MissingRequirement, match=r"2\.15\.0\+cpu"):
        BACKEND.check_exporter({"torch": "2.15.0+cpu"})
    BACKEND.check_exporter({"torch": "2.13.0+cu128"})
    monkeypatch.setattr(devices, "cuda_version", lambda: (13, 0))
    BACKEND.check_exporter({"torch": "2.15.0"})


def test_a_small_gpu_gets_tritons_products_too(tmp_path):
    with compiling(tmp_path):
        assert utils.is_big_gpu(torch.device("cuda"))


def test_no_other_export_times_its_kernels_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    other = FileLock(tmp_path / "timing.lock", blocking=False)
    monkeypatch.setattr(benchmarker, "benchmark_gpu", lambda kernel: kernel())
    with compiling(tmp_path):
        with pytest.raises(Timeout):
            benchmarker.benchmark_gpu(other.acquire)
        with other:
            assert other.is_locked


@pytest.mark.parametrize(("links", "purpose"), [(b"libtorch_cpu.so", "exporter"), (b"libexecutorch.so", "runtime")])
def test_a_wheel_whose_bindings_link_torch_is_installed_with_it(tmp_path, links, purpose):
    with ZipFile(file := tmp_path / "executorch-1.5.1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("executorch-1.5.1.dist-info/METADATA", "Version: 1.5.1")
        wheel.writestr("executorch/extension/pybindings/_C.cpython-311-x86_64-linux-gnu.so", links)
    assert Environment.of(str(file), "runtime").purpose == purpose
