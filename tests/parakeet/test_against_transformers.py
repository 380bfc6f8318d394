"""Our modules and decoding against transformers' own, for each family."""

import json
import shutil
from itertools import groupby

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from safetensors.torch import load_file, save_file

from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.backends.torch.engine import EagerEngine
from reporting.config.run import Params
from reporting.parakeet.decoders import SHARED_METHODS, decoder_type
from reporting.parakeet.decoding import Token
from reporting.parakeet.encoder import factorise, sinusoids
from reporting.parakeet.inference import infer
from reporting.parakeet.source import resolve_model
from reporting.parakeet.text import Vocabulary

CTC = "nvidia/parakeet-ctc-0.6b"
CENTRED = {"backend": "xnnpack", "precision": "8da4w", "quantize": ()}


class OurModel:
    """The modules of an export, run in PyTorch by the decoder that would drive their program."""

    tensor = staticmethod(torch.from_numpy)

    def __init__(self, folder, **recipe):
        modules = Modules(folder, Recipe(**recipe))
        self.preprocessor, self.methods = modules.preprocessor(), modules.decoding()
        self.encoder = modules.encoder(map(modules.layer, range(modules.config.layers)))
        self.constant = modules.config.constants().get
        self.offers = self.methods.__contains__
        self.decoder = decoder_type([*SHARED_METHODS, *self.methods, *modules.config.constants()], folder)(self)

    def decode(self, frames):
        return [token.id for token in self.decoder.decode(frames)]

    def features(self, audio):
        return self.preprocessor(torch.from_numpy(audio), torch.tensor([len(audio)]))

    def call(self, method, *inputs):
        return self.methods[method].module(*inputs)

    def zeros(self, method, index):
        return self.methods[method].inputs[index].numpy()


def generated(reference, audio):
    features = reference.preprocess(audio)
    if isinstance(reference.model, transformers.ParakeetForCTC):
        tokens = [token for token, _ in groupby(reference.model.generate(**features)[0].tolist())]
    else:
        tokens = reference.model.generate(**features, max_new_tokens=2000).sequences[0].tolist()
    return [token for token in tokens if token != reference.decoder.blank]


def assert_same_model(ours, reference, audio, tolerance=2e-4):
    features, length = ours.features(audio)
    wanted = reference.preprocess(audio)
    assert length.item() == features.shape[2] == wanted["attention_mask"].sum()
    np.testing.assert_allclose(features[0].T, wanted["input_features"][0, : length.item()], atol=2e-3)
    frames, count = ours.encoder(features, length)
    wanted_frames = reference.encode(wanted)
    assert count.item() == frames.shape[1] == wanted_frames.shape[1]
    assert np.linalg.norm(frames.numpy() - wanted_frames) / np.linalg.norm(wanted_frames) < tolerance
    return frames.numpy()


@pytest.fixture(scope="module", params=["tiny", "tiny-ctc"])
def standin(request, cache):
    return resolve_model(request.param)


@pytest.fixture(scope="module")
def reference(standin):
    return EagerEngine(standin.folder, "fp32", "cpu")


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
def test_every_layout_is_the_same_model(standin, reference, sample_speech, recipe):
    ours = OurModel(standin.folder, **recipe)
    speech = np.concatenate([audio for _, audio in sample_speech] * 2)
    for samples in (1600, 1759, 16_000, 41_121, 560_000):
        assert_same_model(ours, reference, speech[8000 : 8000 + samples])


@pytest.mark.parametrize("recipe", [{"backend": "xnnpack"}, CENTRED], ids=str)
def test_decoding_emits_what_generate_does(standin, reference, sample_speech, recipe):
    ours = OurModel(standin.folder, **recipe)
    for _, audio in sample_speech:
        wanted = generated(reference, audio)
        assert len(wanted) > 5
        assert ours.decode(ours.encoder(*ours.features(audio))[0].numpy()) == wanted
        assert [token.id for token in infer(reference, audio).tokens] == wanted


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


def test_the_position_basis_does_not_depend_on_the_threads():
    before, bases = torch.get_num_threads(), []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        bases.append(factorise(sinusoids(442, 128))[1])
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    torch.testing.assert_close(*bases, rtol=0, atol=1e-12)


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("name", [Params().model, CTC])
def test_real_weights_on_the_sample(sample_speech, name):
    if name == CTC and not try_to_load_from_cache(CTC, "model.safetensors"):
        pytest.skip("the CTC model is not worth a second download of 2.4 GB")
    model = resolve_model(name)
    ours, reference = OurModel(model.folder, backend="xnnpack"), EagerEngine(model.folder, "fp32", "cpu")
    tokenizer, vocabulary = transformers.AutoTokenizer.from_pretrained(model.folder), Vocabulary(model.tokenizer_file)
    texts = []
    for _, audio in sample_speech:
        tokens = ours.decode(assert_same_model(ours, reference, audio))
        assert tokens == generated(reference, audio)
        texts.append(vocabulary.text(Token(token, 0, 0) for token in tokens))
        assert texts[-1] == tokenizer.backend_tokenizer.decode(tokens)
    assert "he was not an ill" in " ".join(texts).lower()
