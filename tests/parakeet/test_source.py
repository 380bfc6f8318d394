import json
import shutil

import pytest

from reporting.parakeet.folder import weight_files
from reporting.parakeet.source import resolve_model
from reporting.system.errors import BadInput


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model.folder, tmp_path / "model")


def edit_config(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def edit_vocabulary(folder, change):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["model"]["vocab"] = change(tokenizer["model"]["vocab"])
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def test_a_unigram_tokenizer_fits(folder, tiny_model):
    edit_vocabulary(folder, lambda vocabulary: [[piece, 0.0] for piece in vocabulary])
    assert resolve_model(str(folder)).config == tiny_model.config


def test_only_the_weights_that_transformers_loads_count(folder, tiny_model):
    shutil.copy(folder / "model.safetensors", folder / "model_old.safetensors")
    index = {"weight_map": {"any": "model-1.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    assert weight_files(folder) == [folder / "model.safetensors"]
    assert resolve_model(str(folder)).info.fingerprint == tiny_model.info.fingerprint
    (folder / "model.safetensors").rename(folder / "model-1.safetensors")
    assert weight_files(folder) == [folder / "model-1.safetensors"]


def test_the_fingerprint_follows_the_bytes_not_the_place(folder, tiny_model):
    assert resolve_model(str(folder)).info.fingerprint == tiny_model.info.fingerprint
    weights = bytearray((folder / "model.safetensors").read_bytes())
    weights[-2] ^= 1
    (folder / "model.safetensors").write_bytes(weights)
    assert resolve_model(str(folder)).info.fingerprint != tiny_model.info.fingerprint


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "safetensors only"),
        (lambda f: (f / "model.safetensors").rename(f / "tuned.nemo"), "convert_nemo_to_hf.py"),
        (lambda f: (f / "model.safetensors").write_text("cut short"), "not a whole safetensors"),
        (lambda f: (f / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1"), "git lfs pull"),
        (lambda f: (f / "tokenizer.json").write_text("version https://git-lfs.github.com/spec/v1"), "git lfs pull"),
        (lambda f: (f / "model.safetensors").rename(f / "model_old.safetensors"), "lacks model.safetensors"),
        (lambda f: edit_vocabulary(f, lambda v: v | {f"extra{n}": n for n in range(128, 200)}), "199 tokens"),
        (lambda f: edit_vocabulary(f, lambda v: dict(list(v.items())[:100])), "100 tokens"),
        (lambda f: edit_config(f, lambda c: c["encoder_config"].pop("attention_bias")), "attention_bias: false"),
        (lambda f: (f / "tokenizer.json").unlink(), "lacks tokenizer.json"),
        (lambda f: (f / "config.json").write_text("{"), "no readable transformers configuration"),
        (lambda f: edit_config(f, lambda c: c.update(model_type="whisper")), "'whisper'"),
        (lambda f: edit_config(f, lambda c: c.update(durations=[0, 1, 2])), "durations is"),
        (lambda f: edit_config(f, lambda c: c["encoder_config"].update(num_hidden_layers=4)), "layers.3.* is missing"),
    ],
)
def test_an_unusable_folder_is_refused_with_the_cause(folder, damage, message):
    damage(folder)
    with pytest.raises(BadInput, match=message):
        resolve_model(str(folder))


def test_a_ctc_folder_as_older_transformers_saved_it(tmp_path):
    standin = resolve_model("tiny-ctc")
    folder = shutil.copytree(standin.folder, tmp_path / "model")
    features = json.loads((folder / "processor_config.json").read_text())["feature_extractor"]
    (folder / "processor_config.json").unlink()
    (folder / "preprocessor_config.json").write_text(json.dumps(features))
    assert resolve_model(str(folder)).config == standin.config
    (folder / "preprocessor_config.json").write_text(json.dumps(features | {"hop_length": 80}))
    with pytest.raises(BadInput, match="hop_length is 80"):
        resolve_model(str(folder))


def test_the_tiny_model_is_the_one_that_stored_runs_were_made_with(tiny_model):
    assert tiny_model.info.fingerprint.startswith("4e284a5e1d503212")


def test_a_nemo_file_is_not_taken_for_a_hub_name():
    with pytest.raises(BadInput, match=r"convert_nemo_to_hf\.py"):
        resolve_model("parakeet-tdt-0.6b-v2.nemo")
