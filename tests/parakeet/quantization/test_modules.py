import shutil

import pytest
import torch

from reporting.system.errors import BadInput

SIMULATED = {"backend": "torch", "precision": "8da4w"}


def encode(modules, audio):
    features = modules.preprocessor()(torch.from_numpy(audio), torch.tensor([len(audio)]))
    return modules.encoder(map(modules.layer, range(modules.layer_count)))(*features)[0]


def widths(modules):
    return {matrix.name: modules.plan.bits_of(matrix) for matrix in modules.plan.matrices}


def test_the_narrowest_rule_decides(modules_of):
    bits = {"attention": 8, "1-2": "float", "2": 8, "2.convolution": 4, "joint": "float"}
    modules = modules_of(SIMULATED | {"bits": bits})
    wanted = {
        "layers.0.first.expand": 4,
        "layers.0.attention.output": 8,
        "layers.1.attention.output": None,
        "layers.2.first.expand": 8,
        "layers.2.convolution.output": 4,
        "decoder_step.projector": 4,
        "joint.head": None,
    }
    assert wanted.items() <= widths(modules).items() and modules.layer_kinds() == [[0], [1], [2]]
    with pytest.raises(BadInput, match="bits names layer 3, but the layers are 0 to 2"):
        modules_of(SIMULATED | {"bits": {3: 8}}).layer(0)


@pytest.mark.parametrize("model", ["tiny", "tiny-ctc"])
def test_a_budget_is_spent_on_the_most_sensitive_and_never_passed(model, modules_of):
    def deafen_layer_0(model):
        model.encoder.layers[0].norms[4].weight.data *= 1e-4

    variant = SIMULATED | {"edit": deafen_layer_0, "bits": {"2.attention": 4}}
    least = modules_of(variant, model=model).plan.size_bytes
    modules = modules_of(variant | {"budget_mb": (least + 200_000) / 1e6}, model=model)
    found = widths(modules)
    assert least + 150_000 < modules.plan.size_bytes <= least + 200_000
    assert found["layers.0.first.expand"] == found["layers.2.attention.output"] == 4 and found["projector.linear"] == 8
    with pytest.raises(BadInput, match="needs about"):
        modules_of(variant | {"budget_mb": 0.5}, model=model).layer(0)


def test_calibration_lowers_the_error_and_its_rescaling_changes_nothing(modules_of, sample_speech):
    audio = sample_speech[0][1]
    exact = encode(modules_of("portable-fp32"), audio)
    plain, calibrated = (encode(modules_of(name), audio) - exact for name in ("torch-8da4w", "torch-8da4w-calibrated"))
    assert calibrated.norm() < 0.9 * plain.norm()
    unrounded = modules_of(SIMULATED | {"calibrated": True, "quantize": "joint"})
    torch.testing.assert_close(encode(unrounded, audio), exact, atol=1e-3, rtol=1e-3)


def test_an_interrupted_calibration_resumes_to_the_same_weights(modules_of, tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_CACHE", str(tmp_path))
    whole = modules_of("torch-8da4w-calibrated").layer(2).state_dict()
    shutil.rmtree(tmp_path / "calibration")

    def interrupt(step):
        if "3/5" in str(step):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        modules_of("torch-8da4w-calibrated", interrupt).calibrate()
    steps = []
    torch.testing.assert_close(modules_of("torch-8da4w-calibrated", steps.append).layer(2).state_dict(), whole)
    modules_of("xnnpack-8da4w-calibrated", steps.append).calibrate()
    assert list(map(str, steps)) == ["calibrating 3/5", "calibrating 4/5", "calibrating 5/5"]


def test_only_layers_that_are_built_as_before_can_be_stamped(modules_of):
    def edit(model):
        model.encoder.layers[0].first.expand.weight.data *= 2
        model.encoder.layers[1].attention.register_forward_hook(lambda module, inputs, output: output * 0)
        model.encoder.layers[2].second = torch.nn.Linear(128, 128)

    modules = modules_of(SIMULATED | {"edit": edit})
    assert modules.model.rebuilt == {"layers.1", "layers.2"} and widths(modules)["layers.2.second"] == 4


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("return model.encoder", "in place"),
        ("model.encoder.forward = print", "what joins the pieces"),
        ("del model.encoder.layers[:]", "no layers"),
    ],
)
def test_an_edit_that_would_be_lost_is_refused(body, problem, modules_of):
    with pytest.raises(BadInput, match=problem):
        modules_of(SIMULATED | {"edit": {"name": "edit", "source": f"def edit(model):\n    {body}"}})
