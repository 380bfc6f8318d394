"""Vulkan's logarithm and its shorter way of decoding, in eager PyTorch."""

from types import SimpleNamespace

import numpy as np
import torch

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.backends.vulkan.modules import log_by_powers
from reporting.parakeet.tdt.decoding import ProgramTransducer
from reporting.parakeet.tdt.shortcuts import Stepwise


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
