"""The Triton kernels against the modules that they replace: on the GPU, or without one in Triton's interpreter."""

import os
from copy import deepcopy
from dataclasses import replace

import pytest
import torch

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.parakeet.standins import STANDINS, write_standin
from reporting.parakeet.tdt.decoding import HEADER, Transducer

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Sizes that no block divides, so that every mask matters.
SMALL = replace(
    STANDINS["tiny"], layers=1, width=48, heads=2, feed_forward_width=80, mel_bins=24, decoder_width=20, blank=70
)


@pytest.fixture(scope="module")
def fuse():
    if DEVICE == "cpu" and not os.environ.get("TRITON_INTERPRET"):
        pytest.skip("needs a GPU, or Triton and TRITON_INTERPRET=1")
    from reporting.backends.cuda.fused import fuse

    return lambda module: fuse(deepcopy(module)).to(DEVICE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_standin(SMALL, folder := tmp_path_factory.mktemp("small"))
    return folder


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def methods_of(folder, **options):
    modules = Modules(folder, Recipe(backend="cuda", **options))
    return {name: method.module for name, method in contract.methods(modules, [modules.layer(0)]).items()}


def test_the_subsampling_and_a_layer_of_several_blocks(fuse, folder):
    modules = Modules(folder, Recipe(backend="cuda"))
    features, x = noise(1, SMALL.mel_bins, 13), noise(1, 19, SMALL.width)
    for module, inputs in [(modules.subsampling(), [features]), (modules.layer(0), [x, modules.positions()(x)[0]])]:
        rest = [None] * (len(inputs) - 1)
        found = fuse(module)(*(tensor.to(DEVICE) for tensor in inputs), *rest)
        torch.testing.assert_close(found.cpu(), module(*inputs, *rest), atol=1e-4, rtol=0)


def test_an_encoder_reads_a_short_clips_positions_from_the_longest_clips(fuse, folder):
    encoder, inputs = methods_of(folder)["encoder"], [noise(1, SMALL.mel_bins, 150), torch.tensor([150])]
    fused = fuse(encoder)
    assert fused.layers[0].projected.shape[1] > 2 * 19
    found, _ = fused(*(tensor.to(DEVICE) for tensor in inputs))
    torch.testing.assert_close(found.cpu(), encoder(*inputs)[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("stays", [False, True], ids=["speech", "ten tokens a frame"])
def test_the_decoding_kernel_keeps_the_greedy_rules(fuse, folder, stays):
    from reporting.backends.cuda.fused import Decode

    methods = methods_of(folder)
    step, joint, frames = methods["decoder_step"], methods["joint"], noise(1, 1 if stays else 16, 20) * 2
    if stays:
        joint.head.bias[SMALL.blank : SMALL.blank + 2] += torch.tensor([-50, 50])

    class Stepwise(Transducer):
        blank, state_is_finite = SMALL.blank, None

        def start(self, _):
            self.state = [torch.zeros(2, 1, 20)] * 2

        def advance(self, token):
            self.prediction, *self.state = step(torch.tensor([[token]]), *self.state)

        def choose(self, frame):
            return tuple(map(int, joint(frames[:, frame, None], self.prediction)))

    wanted = Stepwise().decode(frames.numpy())
    decoded = fuse(Decode(step, joint))(frames.to(DEVICE))[0].tolist()
    assert decoded[HEADER : HEADER + 3 * decoded[1]] == [number for token in wanted for number in token]
    assert len(wanted) == 10 if stays else len({token.id for token in wanted}) > 1


def test_only_a_float_decoder_on_cuda_gets_the_kernel(fuse, folder):
    assert "decode_clip" in methods_of(folder)
    assert "decode_clip" not in methods_of(folder, decoder_backend="xnnpack") | methods_of(folder, graph="plain")
    assert "decode_clip" not in methods_of(folder, embedding="8w")
