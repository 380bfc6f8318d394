"""Vulkan's logarithm, its shorter way of decoding and its desktop graph, in eager PyTorch."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.backends.vulkan.desktop import BatchedLinear
from reporting.backends.vulkan.modules import log_by_powers
from reporting.parakeet.tdt.decoding import ProgramTransducer, Stepwise
from reporting.parakeet.weights import Linear


def test_the_logarithm_holds_from_silence_to_full_scale():
    x = torch.logspace(-24, 20, 10_000, base=2)
    torch.testing.assert_close(log_by_powers(x), x.log(), atol=1e-5, rtol=0)


def test_step_gives_the_same_tokens_in_fewer_calls(tiny_model):
    modules = Modules(tiny_model.folder, Recipe(backend="vulkan"))
    methods, calls = contract.with_logits(modules, contract.methods(modules, [])), []
    program = SimpleNamespace(
        call=lambda name, *inputs: calls.append(name) or torch.utils._pytree.tree_leaves(methods[name].module(*inputs)),
        tensor=torch.from_numpy,
        offers=methods.__contains__,
        constant=modules.config.constants().get,
        zeros=lambda name, index: methods[name].inputs[index].numpy(),
    )
    frames = np.random.default_rng(0).normal(size=(1, 60, 128)).astype(np.float32) / 2
    tokens = ProgramTransducer(program).decode(frames)
    choices = calls.count("joint")
    calls.clear()
    assert Stepwise(program).decode(frames) == tokens and len(set(tokens)) > 1
    assert len(calls) == choices and set(calls) == {"step", "joint_logits"}


@pytest.mark.parametrize("frames", [9, 100])
def test_the_desktop_graph_computes_what_the_phones_does(tiny_model, frames):
    recipes = (Recipe(backend="vulkan", tune_for=kind) for kind in ("phone", "desktop"))
    phone, desktop = (contract.methods(each := Modules(tiny_model.folder, r), [each.layer(0)]) for r in recipes)
    noise = partial(torch.randn, generator=torch.Generator().manual_seed(0))
    given = {
        "encoder": (noise(1, 128, frames), torch.tensor([frames])),
        "step": (torch.tensor([[5]]), noise(2, 1, 128), noise(2, 1, 128), noise(1, 1, 128)),
    }
    for name, inputs in given.items():
        torch.testing.assert_close(desktop[name].module(*inputs), phone[name].module(*inputs), atol=1e-4, rtol=0)
        assert {type(part) for part in desktop[name].module.modules()} & {Linear, BatchedLinear} == {BatchedLinear}


def test_only_float_linears_that_vulkan_runs_are_batched(tiny_model):
    recipe = Recipe(backend="vulkan", tune_for="desktop", precision="8da4w", quantize=["attention"])
    modules = Modules(tiny_model.folder, replace(recipe, decoder_backend="xnnpack"))
    layer, joint = modules.layer(0), modules.decoding()["joint"].module
    assert [type(layer.first.expand), type(layer.attention.output), type(joint.head)] == [
        BatchedLinear,
        torch.nn.Linear,
        Linear,
    ]
