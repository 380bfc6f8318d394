import numpy as np
import pytest

from reporting.backends.contract.job import Job, loader_for
from reporting.backends.ggml import BACKEND
from reporting.config.load import load_params
from reporting.parakeet.inference import infer
from reporting.results.schema import Device, VariantResult
from reporting.system.errors import MissingRequirement


def load(program):
    return loader_for(Job(name="ggml", backend="ggml", precision="fp32", program=str(program))).load(1)


def starts(inference):
    return [token[:2] for token in inference.tokens]


@pytest.mark.parametrize("model", ["tiny", "tiny-ctc"])
def test_fp32_gives_the_references_tokens_at_its_frames(model, build, clips, reference):
    engine = load(build("ggml", "fp32", model)[0])
    for clip, wanted in zip(clips, reference(model), strict=True):
        found = infer(engine, clip)
        assert starts(found) == starts(wanted) and found.frames == wanted.frames
        assert found.preprocess_s + found.encoder_s + found.decode_s == pytest.approx(found.runtime_s)


def test_smaller_precisions_are_smaller_and_stay_near_the_reference(build, clips, reference):
    exports = {precision: build("ggml", precision, "tiny-ctc") for precision in ("fp16", "q8", "q4")}
    sizes = [program.stat().st_size for program, _ in exports.values()]
    assert sizes[0] > sizes[1] > sizes[2]
    assert exports["fp16"][1].quantized_share == 0 and exports["q4"][1].quantized_share > 0.5
    wanted = set(starts(reference("tiny-ctc")[0]))
    for program, _ in exports.values():
        assert len(wanted & set(starts(infer(load(program), clips[0])))) > len(wanted) / 2


def test_attention_reaches_across_the_longest_window(build, clips):
    from reporting.backends.torch.engine import EagerEngine
    from reporting.parakeet.source import resolve_model

    audio, eager = np.resize(clips[0], 30 * 16_000), EagerEngine(resolve_model("tiny-ctc").folder, "fp32", "cpu", 1)
    assert starts(infer(load(build("ggml", "fp32", "tiny-ctc")[0]), audio)) == starts(infer(eager, audio))


def test_the_name_says_where_it_runs():
    variants = load_params(None, {"variants": ["ggml-fp16", "ggml-fp16-vulkan"]}).variants
    assert [(each.name, each.options.api) for each in variants] == [
        ("ggml-fp16", "cpu"),
        ("ggml-fp16-vulkan", "vulkan"),
    ]


@pytest.mark.parametrize(
    ("kind", "named", "refused"), [("gpu", "A", False), ("gpu", "B", True), ("software", "A", True)]
)
def test_it_must_name_the_gpu_that_was_chosen(kind, named, refused):
    device = Device(name="A", kind=kind, api="vulkan")
    variant = VariantResult(name="ggml", backend="ggml", precision="fp16", device=device, runtime={"device": named})
    if refused:
        with pytest.raises(MissingRequirement):
            BACKEND.check(variant, 35)
    else:
        assert BACKEND.check(variant, 35) == []
