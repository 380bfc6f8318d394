"""Real .pte files of the tiny CTC model: how they are partitioned, and what they compute."""

import numpy as np
import pytest

from reporting.backends.executorch.bindings import load_bindings
from reporting.backends.executorch.engine import ProgramEngine
from reporting.backends.torch.engine import EagerEngine
from reporting.commands.diagnosis.diagnose import diagnose
from reporting.config.load import load_params
from reporting.export.cache import program_files
from reporting.parakeet.config import encoder_frames
from reporting.parakeet.inference import infer
from reporting.parakeet.source import resolve_model


@pytest.fixture(scope="module")
def reference(cache):
    return EagerEngine(resolve_model("tiny-ctc").folder, "fp32", "cpu")


@pytest.fixture
def export_ctc(export_tiny):
    def export(name):
        variant = export_tiny(name, model="tiny-ctc")[name]
        assert variant.error is None and variant.export.notes == []
        return variant

    return export


def distance(logits, reference, audio):
    wanted = reference.encode(reference.preprocess(audio))
    assert logits.shape == wanted.shape == (1, encoder_frames(len(audio)), 161)
    return np.linalg.norm(logits - wanted) / np.linalg.norm(wanted)


@pytest.mark.slow
def test_xnnpack_gives_transformers_logits_and_tokens(export_ctc, reference, sample_speech):
    variant = export_ctc("xnnpack-fp32")
    assert [method.name for method in variant.export.methods] == ["preprocessor", "encoder"]
    engine = ProgramEngine(load_bindings(), *program_files(variant))
    longest = np.concatenate([audio for _, audio in sample_speech] * 2)[:560_000]
    for audio in (longest, longest[8000:9600], *(audio for _, audio in sample_speech)):
        assert distance(engine.encode(engine.preprocess(audio)), reference, audio) < 2e-4
        assert infer(engine, audio).tokens == infer(reference, audio).tokens


@pytest.mark.slow
def test_the_vulkan_encoder_is_one_delegate_up_to_the_logits(export_ctc):
    _, encoder = export_ctc("vulkan-8da4w").export.methods
    assert encoder.delegates == {"VulkanBackend": 1}
    assert encoder.cpu_operators == {"aten::neg": 2, "aten::bitwise_right_shift": 1}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "tolerance"), [("vulkan-fp32", 2e-4), ("vulkan-8da4w", 0.25)])
def test_vulkan_gives_transformers_logits(encode_on_vulkan, export_ctc, reference, sample_speech, name, tolerance):
    clips = [sample_speech[0][1], sample_speech[1][1]]
    for audio, logits in zip(clips, encode_on_vulkan(export_ctc(name), clips), strict=True):
        assert distance(logits, reference, audio) < tolerance


@pytest.mark.slow
def test_a_diagnosis_ends_at_the_logits(cache):
    findings = diagnose(load_params(None, {"model": "tiny-ctc"}), "xnnpack-8da4w")
    names = [stage.name for stage in findings.stages]
    assert names == ["preprocessor", "subsampling", "layer 0", "layer 1", "layer 2", "projector"]
    assert findings.first_departure is None and findings.stages[-1].error > 0.01


@pytest.mark.slow
def test_a_ready_program_of_the_other_family_is_refused(export_ctc, export_tiny):
    ctc, tdt = export_ctc("xnnpack-fp32"), export_tiny("xnnpack-fp32")["xnnpack-fp32"]
    pairs = {"right": (ctc, "tiny-ctc"), "no decoder": (ctc, "tiny"), "no logits": (tdt, "tiny-ctc")}
    entries = [{"name": k, "program": str(program_files(v)[0]), "model": model} for k, (v, model) in pairs.items()]
    variants = export_tiny(*entries)
    assert variants["right"].export.methods == ctc.export.methods
    assert "is not a Parakeet TDT program" in variants["no decoder"].error
    assert "is not a Parakeet CTC program" in variants["no logits"].error
