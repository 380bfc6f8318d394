"""All that comes before the compiler, which needs a GPU."""

from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch._higher_order_ops import triton_kernel_wrap
from torch._inductor import config
from torch._inductor.virtualized import V

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.backends.contract.signature import Signature
from reporting.backends.cuda import BACKEND, driver
from reporting.backends.cuda.inductor import compiling
from reporting.backends.cuda.lowering import CudaLowering
from reporting.backends.cuda.toolchain import require_cuda_toolchain
from reporting.backends.executorch import build
from reporting.parakeet.tdt.shortcuts import ABANDONED, WholeClip
from reporting.results.schema import Device, Export, VariantResult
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
    monkeypatch.setattr(driver, "list_devices", lambda: gpus)
    return gpus


def test_an_export_is_made_on_the_chosen_gpu(two_gpus):
    assert BACKEND.export_environment("H100")["CUDA_VISIBLE_DEVICES"] == "GPU-h100"
    assert BACKEND.export_facts("H100") == {"gpu": "H100", "compute_capability": "9.0"}
    assert BACKEND.export_facts(None)["gpu"] == "A100"


def test_a_program_is_refused_on_another_architecture(two_gpus):
    export = Export(key="", sha256="", size_bytes=1, made_for=BACKEND.export_facts("H100"))
    variant = VariantResult(name="cuda-fp16", backend="cuda", precision="fp16", export=export)
    assert BACKEND.check_device(variant, two_gpus[1]) == []
    with pytest.raises(MissingRequirement, match=r"compiled for H100, of compute capability 9\.0, and A100 has 8\.0"):
        BACKEND.check_device(variant, two_gpus[0])


def test_each_missing_tool_is_named_with_its_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "toolkit"))
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(MissingRequirement, match=r"(?s)CUDA build of torch.*set CUDA_HOME.*install g\+\+"):
        require_cuda_toolchain({"torch": "2.15.0+cpu"})
    for tool in (tmp_path / "toolkit/bin/nvcc", tmp_path / "g++"):
        tool.parent.mkdir(parents=True, exist_ok=True)
        tool.touch(mode=0o755)
    require_cuda_toolchain({"torch": "2.15.0"})
