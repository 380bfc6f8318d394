"""Real .pte files of the tiny model: how they are partitioned, and what they compute."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from reporting.backends.contract.job import Job, loader_for
from reporting.backends.contract.modules import Modules, Signature
from reporting.backends.contract.recipe import Recipe
from reporting.backends.executorch.bindings import load_bindings
from reporting.backends.executorch.contents import Contents
from reporting.backends.executorch.engine import ProgramEngine
from reporting.backends.executorch.lowering import lower
from reporting.backends.torch.engine import EagerEngine
from reporting.backends.xnnpack import lowering as xnnpack
from reporting.export.cache import program_files
from reporting.export.profiling import build_profile
from reporting.parakeet.config import encoder_frames
from reporting.parakeet.inference import infer
from reporting.parakeet.standins import STANDINS, write_standin
from reporting.system.errors import ReportError

MIXED = {"name": "mixed", "backend": "xnnpack", "precision": "8da8w", "keep_float": [1], "embedding": "4w"}
ON_CPU = {"xnnpack-fp32": 1e-4, "xnnpack-fp16": 1e-2, "xnnpack-8da4w": 4e-2, "xnnpack-8da4w-g0": 4e-2, "mixed": 4e-2}
ON_VULKAN = {"vulkan-fp32": 1e-4, "vulkan-fp16": 2e-2, "vulkan-8da4w-forcefp16": 4e-2}


def each_of(names):
    """Only the export that other tests share is in the fast tier."""
    return [pytest.param(name, marks=() if name == "xnnpack-fp32" else pytest.mark.slow) for name in names]


@pytest.fixture(scope="module")
def variants(export_tiny):
    class Exported(dict):
        def __missing__(self, name):
            self.update(export_tiny(MIXED if name == "mixed" else name))
            assert self[name].error is None
            return self[name]

    return Exported()


@pytest.fixture(scope="module")
def speech(sample_speech):
    return np.concatenate([audio for _, audio in sample_speech] * 2)[8000:]


def engine_of(variant):
    return ProgramEngine(load_bindings(), *program_files(variant))


def distance_from_pytorch(frames, audio, model, variant):
    """From the same quantization in fp32 arithmetic, with every layer built on its own."""
    options = variant.options | {"precision": variant.precision.replace("fp16", "fp32")}
    modules = Modules(model.folder, Recipe.of(options, 35))
    features = modules.preprocessor()(torch.from_numpy(audio), torch.tensor([len(audio)]))
    wanted = modules.encoder(map(modules.layer, range(model.config.layers)))(*features)[0].numpy()
    assert frames.shape == wanted.shape == (1, encoder_frames(len(audio)), 128)
    return np.linalg.norm(frames - wanted) / np.linalg.norm(wanted)


@pytest.mark.parametrize("name", each_of(ON_CPU))
def test_xnnpack_computes_what_pytorch_does_at_every_length(variants, tiny_model, speech, name):
    engine = engine_of(variants[name])
    for samples in (560_001, 1600, 560_000, 47_840, 559_999):
        frames = engine.encode(engine.preprocess(speech[:samples]))
        assert distance_from_pytorch(frames, speech[:samples], tiny_model, variants[name]) < ON_CPU[name]
    assert infer(engine, speech[:47_840]).tokens


@pytest.mark.slow
@pytest.mark.parametrize(("name", "stored_as"), [("xnnpack-8da4w", "qbint4"), ("xnnpack-8da4w-g0", "qcint4")])
def test_whole_rows_get_their_own_kernel(variants, monkeypatch, name, stored_as):
    types, read = set(), xnnpack._quantized_types
    monkeypatch.setattr(xnnpack, "_quantized_types", lambda data: types.update(read(data)) or types)
    assert Contents(program_files(variants[name])[0], "xnnpack").precision()["precision"] == "8da4w"
    assert types == {"qdint8", stored_as} and variants[name].export.notes == []


@pytest.mark.slow
def test_the_passes_that_are_left_out_would_change_nothing(variants, export_tiny):
    def change_nothing(model):
        """With any edit, every pass runs."""

    [whole] = export_tiny({"backend": "xnnpack", "precision": "fp32", "edit": change_nothing}).values()
    assert whole.export.sha256 == variants["xnnpack-fp32"].export.sha256


@pytest.mark.slow
def test_fp16_takes_activations_as_large_as_the_real_models(tmp_path):
    # Below a width of 256 the CPU's layer norm takes another path, which does not overflow.
    write_standin(replace(STANDINS["tiny"], layers=1, width=256), tmp_path)
    full, half = (Modules(tmp_path, Recipe(backend="xnnpack", precision=precision)) for precision in ("fp32", "fp16"))
    features = torch.randn(1, 128, 80, generator=torch.Generator().manual_seed(0))
    features *= 6000 / full.subsampling()(features).abs().max()
    inputs = (features.half(), torch.tensor([80]))
    program = lower({"encoder": Signature(half.encoder([half.layer(0)]), inputs)}, half.recipe).buffer
    bindings = load_bindings()
    module = bindings.module._load_for_executorch_from_buffer(program)
    found = np.asarray(module.run_method("encoder", [bindings.to_tensor(x.numpy()) for x in inputs])[0])
    wanted = full.encoder([full.layer(0)])(features, inputs[1])[0].numpy()
    assert found.dtype == np.float16
    assert np.linalg.norm(found - wanted) / np.linalg.norm(wanted) < 1e-2


def test_fp32_emits_the_references_tokens(variants, tiny_model, sample_speech):
    engine, reference = engine_of(variants["xnnpack-fp32"]), EagerEngine(tiny_model.folder, "fp32", "cpu")
    for _, audio in sample_speech:
        assert infer(engine, audio).tokens == infer(reference, audio).tokens


@pytest.mark.parametrize("name", each_of(["xnnpack-fp32", "xnnpack-fp16", "xnnpack-8da4w"]))
def test_upstreams_method_contract(variants, name):
    module, long, dtype = engine_of(variants[name]).module, 4, 5 if name == "xnnpack-fp16" else 6

    def inputs(method):
        meta = module.method_meta(method)
        return [
            (meta.input_tensor_meta(i).dtype(), meta.input_tensor_meta(i).sizes()) for i in range(meta.num_inputs())
        ]

    assert [kind for kind, _ in inputs("preprocessor")] == [6, long]
    assert inputs("encoder") == [(dtype, (1, 128, 3532)), (long, (1,))]
    assert inputs("decoder_step") == [(long, (1, 1)), (dtype, (2, 1, 128)), (dtype, (2, 1, 128))]
    assert inputs("joint") == [(dtype, (1, 1, 128))] * 2
    assert module.method_meta("encoder").output_tensor_meta(0).dtype() == dtype
    constants = {
        "num_rnn_layers": 2,
        "pred_hidden": 128,
        "joint_hidden": 128,
        "vocab_size": 128,
        "blank_id": 128,
        "sample_rate": 16000,
        "encoder_subsampling_factor": 8,
        "window_stride": 0.01,
    }
    assert {key: module.run_method(key, [])[0] for key in constants} == constants


@pytest.mark.parametrize("name", each_of(ON_VULKAN))
def test_the_vulkan_encoder_is_one_delegate(variants, name):
    methods = {method.name: method for method in variants[name].export.methods}
    assert methods["encoder"].delegates == {"VulkanBackend": 1}
    assert methods["encoder"].cpu_operators == {"aten::neg": 2, "aten::bitwise_right_shift": 1}
    for method in ("decoder_step", "joint"):
        assert (methods[method].delegates, methods[method].cpu_operators) == ({"VulkanBackend": 1}, {})


@pytest.mark.parametrize("name", each_of(ON_VULKAN))
def test_vulkan_is_right_on_a_short_clip_after_a_long_one(encode_on_vulkan, variants, tiny_model, speech, name):
    clips = [speech[:113_600], speech[:47_840]]
    for audio, frames in zip(clips, encode_on_vulkan(variants[name], clips), strict=True):
        assert distance_from_pytorch(frames, audio, tiny_model, variants[name]) < ON_VULKAN[name]


@pytest.mark.parametrize("name", each_of(ON_CPU | ON_VULKAN))
def test_no_export_had_to_lower_every_layer(variants, name):
    assert variants[name].export.notes == []


@pytest.mark.slow
def test_the_quantized_share_counts_kept_layers_as_float(variants):
    shares = {name: variants[name].export.quantized_share for name in ON_CPU}
    assert shares["xnnpack-fp32"] == 0
    assert 0.6 < shares["mixed"] < 0.8 < shares["xnnpack-8da4w"] < 1


@pytest.mark.slow
def test_a_profile_counts_one_inference(variants, tiny_model, sample_speech, tmp_path):
    (clip, audio), variant = sample_speech[0], variants["xnnpack-8da4w"]
    try:
        job = Job(name="", backend="xnnpack", precision="8da4w", program=str(program_files(variant)[0]))
        loader_for(job).trace(audio, True, tmp_path / "etdump")
    except ReportError as error:
        assert "without the event tracer" in str(error)
        pytest.skip("this ExecuTorch wheel has no event tracer")
    profile = build_profile(tiny_model.folder, variant, clip, tmp_path / "etdump", {"int8": 2.0, "fp32": 1.0})
    calls = {(entry.method, entry.delegate, entry.operator): entry.calls for entry in profile.operators}
    assert calls["encoder", None, "native_layer_norm.out"] == 15
    assert calls["preprocessor", None, "_fft_r2c.out"] == 1
    assert calls["decoding", None, "embedding.out"] == len(infer(engine_of(variant), audio).tokens) + 1
    assert any(key[:2] == ("encoder", "XnnpackBackend") for key in calls)
    assert profile.peak_operations_per_s == 2.0
