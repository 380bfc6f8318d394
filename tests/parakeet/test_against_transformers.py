"""Our modules and decoding against transformers.ParakeetForTDT."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from reporting.backends.torch.engine import EagerEngine
from reporting.engine.inference import infer
from reporting.export.modules import Modules
from reporting.export.recipe import Recipe
from reporting.parakeet.decoding import greedy_decode
from reporting.parakeet.source import resolve_model
from reporting.parakeet.text import Vocabulary
from reporting.params import Params

CENTRED = {"backend": "xnnpack", "precision": "8da4w", "quantize": ()}


class OurModel:
    def __init__(self, folder, **recipe):
        modules = Modules(folder, Recipe(**recipe))
        self.config, self.blank = modules.config, modules.config.blank
        self.preprocessor, self.step, self.joint = modules.preprocessor(), modules.decoder_step(), modules.joint()
        self.encoder = modules.encoder(map(modules.layer, range(self.config.layers)))

    def features(self, audio):
        return self.preprocessor(torch.from_numpy(audio), torch.tensor([len(audio)]))

    def start(self, frames):
        self.frames = frames
        self.h = self.c = torch.zeros(self.config.decoder_layers, 1, self.config.decoder_width)

    def advance(self, token):
        self.prediction, self.h, self.c = self.step(torch.tensor([[token]]), self.h, self.c)

    def choose(self, frame):
        return tuple(int(choice) for choice in self.joint(self.frames[:, frame : frame + 1], self.prediction))


def generated(reference, audio):
    tokens = reference.model.generate(**reference.preprocess(audio), max_new_tokens=2000).sequences[0].tolist()
    return [token for token in tokens if token != reference.blank]


def assert_same_model(ours, reference, audio, tolerance=2e-4):
    features, length = ours.features(audio)
    wanted = reference.preprocess(audio)
    assert length.item() == features.shape[2] == wanted["attention_mask"].sum()
    np.testing.assert_allclose(features[0].T, wanted["input_features"][0, : length.item()], atol=2e-3)
    frames, count = ours.encoder(features, length)
    wanted_frames = reference.encode(wanted)
    assert count.item() == frames.shape[1] == wanted_frames.shape[1]
    assert np.linalg.norm(frames.numpy() - wanted_frames) / np.linalg.norm(wanted_frames) < tolerance
    return frames


@pytest.fixture(scope="module")
def reference(tiny_model):
    return EagerEngine(tiny_model.folder, "fp32", "cpu")


@pytest.mark.parametrize(
    "recipe",
    [
        {"backend": "xnnpack"},
        CENTRED,
        {"backend": "vulkan"},
        {"backend": "vulkan", "graph": "plain"},
        {"backend": "vulkan", "split": 4},
        {"backend": "cuda"},
    ],
    ids=str,
)
def test_every_layout_is_the_same_model(tiny_model, reference, sample_speech, recipe):
    ours = OurModel(tiny_model.folder, **recipe)
    speech = np.concatenate([audio for _, audio in sample_speech] * 2)
    for samples in (1600, 1759, 16_000, 41_121, 560_000):
        assert_same_model(ours, reference, speech[8000 : 8000 + samples])


@pytest.mark.parametrize("recipe", [{"backend": "xnnpack"}, CENTRED], ids=str)
def test_decoding_emits_what_generate_does(tiny_model, reference, sample_speech, recipe):
    ours = OurModel(tiny_model.folder, **recipe)
    for _, audio in sample_speech:
        wanted = generated(reference, audio)
        assert len(wanted) > 5
        assert greedy_decode(ours, ours.encoder(*ours.features(audio))[0]) == wanted
        assert infer(reference, audio).tokens == wanted


def test_a_fine_tuned_folder_with_biases_and_scaled_input(tiny_model, sample_speech, tmp_path):
    folder = shutil.copytree(tiny_model.folder, tmp_path / "tuned")
    config = json.loads((folder / "config.json").read_text())
    config["encoder_config"] |= {"attention_bias": True, "convolution_bias": True, "scale_input": True}
    (folder / "config.json").write_text(json.dumps(config))
    weights, random = load_file(folder / "model.safetensors"), torch.Generator().manual_seed(1)
    for name, tensor in transformers.ParakeetForTDT(transformers.AutoConfig.from_pretrained(folder)).named_parameters():
        weights.setdefault(name, torch.randn(tensor.shape, generator=random) / 4)
    save_file(weights, folder / "tuned.tmp", metadata={"format": "pt"})
    (folder / "tuned.tmp").replace(folder / "model.safetensors")
    model = resolve_model(str(folder))
    assert model.info.fingerprint != tiny_model.info.fingerprint
    for recipe in ({"backend": "xnnpack"}, CENTRED, {"backend": "vulkan", "split": 2}):
        assert_same_model(OurModel(folder, **recipe), EagerEngine(folder, "fp32", "cpu"), sample_speech[0][1])


def test_centring_brings_real_quantized_layers_nearer_to_fp32(sample_speech):
    folder = resolve_model(Params().model).folder
    quantized = {"precision": "8da4w", "quantize": ("feed_forward", "attention", "convolution")}
    audio, frames = torch.from_numpy(sample_speech[0][1]), []
    for recipe in ({}, quantized, quantized | {"graph": "plain"}):
        modules = Modules(folder, Recipe(backend="xnnpack", **recipe))
        features = modules.preprocessor()(audio, torch.tensor([len(audio)]))
        frames.append(modules.encoder(map(modules.layer, range(4)))(*features)[0])
    exact, centred, plain = frames
    assert (centred - exact).norm() < 0.85 * (plain - exact).norm()


def test_real_weights_on_the_sample(sample_speech):
    model = resolve_model(Params().model)
    ours, reference = OurModel(model.folder, backend="xnnpack"), EagerEngine(model.folder, "fp32", "cpu")
    tokenizer, vocabulary = transformers.AutoTokenizer.from_pretrained(model.folder), Vocabulary(model.tokenizer_file)
    texts = []
    for _, audio in sample_speech:
        tokens = greedy_decode(ours, assert_same_model(ours, reference, audio))
        assert tokens == generated(reference, audio)
        texts.append(vocabulary.text(tokens))
        assert texts[-1] == tokenizer.backend_tokenizer.decode(tokens)
    assert "he was not an ill" in " ".join(texts).lower()
