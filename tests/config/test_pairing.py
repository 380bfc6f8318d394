import pytest

from reporting.config.load import dump_params, load_params
from reporting.config.variant import Variant
from reporting.system.errors import BadInput


@pytest.fixture(autouse=True)
def in_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "programs").mkdir()
    (tmp_path / "programs" / "xnnpack-8da4w-g128.pte").touch()


def test_each_export_runs_as_base_and_head_with_its_own_options(tmp_path):
    overrides = ["variants=torch-fp32,xnnpack-8da4w-g128", "pair.base=programs", "pair.head=new/bin/python"]
    params = load_params("smoke", [*overrides, "runtime.library=backend.so"])
    reference, base, head = params.variants
    assert (reference.name, base.name, head.name) == (
        "torch-fp32",
        "xnnpack-8da4w-g128-base",
        "xnnpack-8da4w-g128-head",
    )
    assert (base.program, base.base, head.base) == (tmp_path / "programs" / "xnnpack-8da4w-g128.pte", None, base.name)
    assert head.export_python == head.runtime.python == tmp_path / "new" / "bin" / "python"
    assert (head.group_size, head.runtime.library) == (128, tmp_path / "backend.so")
    (tmp_path / "params.yaml").write_text(dump_params(params))
    assert load_params("params.yaml") == params


def test_a_ready_program_takes_the_place_of_the_variants_exporter():
    overrides = ["variants=[{name: xnnpack-8da4w-g128, export_python: own/python}]", "pair.base=programs"]
    base, head = load_params("smoke", overrides).variants
    assert base.program and base.export_python is None and head.export_python


def test_a_side_may_be_a_release_or_a_wheel(tmp_path):
    wheel = tmp_path / "executorch-1.7.0a0-cp311-cp311-linux_x86_64.whl"
    wheel.touch()
    (tmp_path / "own.yaml").write_text(
        f"variants: [torch-fp32, xnnpack-fp32]\npair: {{base: 1.6.0, head: {wheel.name}}}"
    )
    assert [variant.executorch for variant in load_params("own.yaml").variants] == [None, "1.6.0", str(wheel)]


def test_a_side_that_is_left_out_is_the_variant_as_it_stands():
    _, base, head = load_params(None, ["variants=torch-fp32,xnnpack-fp32", "pair.head=new/bin/python"]).variants
    assert base.model_copy(update={"name": "xnnpack-fp32", "stamp": True}) == Variant()
    assert head.base == "xnnpack-fp32-base"


def test_both_sides_lower_every_layer():
    overrides = ["variants=xnnpack-fp32,vulkan-4w", "pair.head=new/bin/python"]
    assert not any(variant.options.is_stamped for variant in load_params(None, overrides).variants)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["pair.base=programs"], "pair.base: .*programs has no xnnpack-fp32.pte"),
        (["pair.base=1.6"], "three numbers"),
        (["pair.head=absent.whl"], "is not a file"),
        (["pair.base=model.pte"], "takes the folder"),
        (["pair.head=new/python", "variants=torch-fp32"], "needs an ExecuTorch variant"),
        (["pair.head=new/python", "runtime.runner=runner"], "not both kinds"),
        (["pair.head=new/python", "variants=[xnnpack-fp32, {precision: fp16, base: xnnpack-fp32}]"], "already"),
    ],
)
def test_what_cannot_be_paired_is_refused(overrides, cause):
    with pytest.raises(BadInput, match=cause):
        load_params("smoke", overrides)
