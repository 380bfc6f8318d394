import shutil
from dataclasses import replace

import pytest

from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.commands.diagnosis import diagnose as module
from reporting.commands.diagnosis.diagnose import diagnose
from reporting.config.load import load_params
from reporting.system.errors import BadInput

VARIANT = "xnnpack-8da4w"


@pytest.fixture(scope="module")
def params(cache):
    return load_params(None, {"model": "tiny"})


@pytest.fixture(scope="module")
def healthy(params):
    return diagnose(params, VARIANT)


@pytest.mark.slow
def test_quantization_error_is_not_mistaken_for_a_fault(healthy):
    names = ["preprocessor", "subsampling", "layer 0", "layer 1", "layer 2", "projector", "decoder", "joint"]
    table = healthy.to_dataframe()
    assert list(table.index) == names
    assert table.error["projector"] > healthy.tolerance
    assert table.error["projector"] == pytest.approx(table.simulated_error["projector"], rel=0.1)
    assert (healthy.first_departure, healthy.overflows) == (None, [])
    assert sorted(healthy.sensitive_layers()) == [0, 1, 2]
    figure = healthy.plot()
    assert "tiny weights" in figure.get_suptitle()
    assert [label.get_text() for label in figure.axes[1].get_xticklabels()][-2:] == ["decoder", "joint"]


@pytest.mark.slow
def test_the_suggested_variant_keeps_the_diagnosed_ones_options(healthy):
    assert healthy.options == {"precision": "8da4w"}
    findings = replace(healthy, options={"group_size": 128, "keep_float": [7], "graph": "plain"})
    (variant,) = load_params(None, {"variants": [findings.suggested_variant(1)]}).variants
    assert variant.name == f"xnnpack-8da4w-g128-keep{healthy.sensitive_layers(1)[0]}+7-plain"


@pytest.mark.slow
@pytest.mark.parametrize("layer", [1, 2])
def test_a_planted_fault_is_found_in_its_layer(params, healthy, tiny_model, tmp_path, monkeypatch, layer):
    gain = Modules(tiny_model.folder, Recipe(backend="xnnpack")).layer(layer).norms[2].weight.numpy()
    run_probe = module.run_probe

    def with_fault(job, *arguments):
        program = shutil.copy(job.program, tmp_path / "faulty.pte")
        assert gain.tobytes() in program.read_bytes()
        program.write_bytes(program.read_bytes().replace(gain.tobytes(), (gain * 1.5).tobytes()))
        return run_probe(replace(job, program=str(program)), *arguments)

    monkeypatch.setattr(module, "run_probe", with_fault)
    findings = diagnose(params, VARIANT)
    assert findings.first_departure == f"layer {layer}"
    assert [stage.name for stage in findings.stages[:-1] if stage.departure > findings.tolerance] == [f"layer {layer}"]
    assert all(stage.name in findings.summary()[1] for stage in findings.departures)
    assert findings._repr_html_().count("<td>departs</td>") == len(findings.departures)


@pytest.mark.slow
def test_overflow_and_non_finite_outputs_are_named(healthy):
    stages = list(healthy.stages)
    stages[3] = replace(stages[3], peak=70_000, finite=False, departure=float("nan"))
    findings = replace(healthy, stages=stages)
    assert (findings.overflows, findings.first_departure) == (["layer 1"], "layer 1")
    assert "fp16 overflows in layer 1: values reach 70,000." in findings.summary()


@pytest.mark.parametrize(("variant", "clip", "message"), [("torch-fp32", None, "cannot be"), (VARIANT, "x", "no clip")])
def test_what_cannot_be_diagnosed_is_refused(params, variant, clip, message):
    with pytest.raises(BadInput, match=message):
        diagnose(params, variant, clip)
