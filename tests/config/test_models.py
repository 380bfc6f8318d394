import pytest

from reporting.commands.request import select_shard
from reporting.config.load import dump_params, load_params
from reporting.system.errors import BadInput

TDT, CTC = "nvidia/parakeet-tdt-0.6b-v3", "nvidia/parakeet-ctc-0.6b"


def models(params):
    return {variant.name: params.model_of(variant) for variant in params.variants}


def test_a_variants_model_ends_its_name_and_its_folder_is_the_files(tmp_path):
    for folder in ("a/final", "b/final"):
        (tmp_path / folder).mkdir(parents=True)
    pinned = f"{TDT}@{'541d1f99' * 5}"
    (tmp_path / "run.yaml").write_text(f"variants: [{{model: [null, {CTC}, {pinned}, a/final, b/final]}}]")
    assert models(load_params(tmp_path / "run.yaml")) == {
        "xnnpack-fp32": TDT,
        "xnnpack-fp32-parakeet-ctc-0.6b": CTC,
        "xnnpack-fp32-parakeet-tdt-0.6b-v3@541d1f99": pinned,
        "xnnpack-fp32-final": str(tmp_path / "a/final"),
        "xnnpack-fp32-final-2": str(tmp_path / "b/final"),
    }


def test_a_list_of_models_repeats_the_variants_with_their_bases(tmp_path):
    variants = "variants=[torch-fp32, {name: head, base: torch-fp32}, {name: other, model: acme/tuned}]"
    params = load_params(None, [f"model=[{TDT}, {CTC}]", variants])
    assert models(params) == {
        "torch-fp32": TDT,
        "head": TDT,
        "other": "acme/tuned",
        "torch-fp32-parakeet-ctc-0.6b": CTC,
        "head-parakeet-ctc-0.6b": CTC,
    }
    assert params.variants[-1].base == "torch-fp32-parakeet-ctc-0.6b"
    (tmp_path / "again.yaml").write_text(dump_params(params))
    assert load_params(tmp_path / "again.yaml") == params


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model": [TDT, "tiny"]}, "all real, all tiny or all random"),
        ({"variants": ["torch-fp32", {"model": "random"}]}, "all real, all tiny or all random"),
        ({"variants": [{"model": "./gone"}]}, r"variants\[0\].model: .*neither a folder nor a hub name"),
        ({"model": "parakeet-tdt-0.6b-v2.nemo"}, "convert_nemo_to_hf"),
        ({"model": ["tiny", "/models/tuned.nemo"]}, "convert_nemo_to_hf"),
        ({"model": []}, "model"),
        ({"model": ["tiny", ["tiny-ctc"]]}, "model"),
    ],
)
def test_refusals(overrides, message):
    with pytest.raises(BadInput, match=message):
        load_params(None, overrides)


def test_a_shard_keeps_the_references_of_its_own_models():
    variants = ["torch-fp32", "xnnpack-fp32", {"backend": "torch", "model": "acme/alone"}]
    params = load_params(None, {"model": [TDT, CTC], "variants": variants})
    assert list(models(select_shard(params, "1/2"))) == ["torch-fp32", "xnnpack-fp32", "torch-fp32-alone"]
    assert set(models(select_shard(params, "2/2")).values()) == {CTC, "acme/alone"}
    assert "torch-fp32-parakeet-ctc-0.6b" in models(select_shard(params, "2/2"))
