"""All that comes before the compiler, which needs a GPU."""

import torch

from reporting.export import contract
from reporting.export.modules import Modules
from reporting.export.recipe import Recipe


def test_the_encoder_is_traced_at_a_typical_length_and_takes_any(tiny_model):
    modules = Modules(tiny_model.folder, Recipe(backend="cuda", precision="fp16"))
    signature = contract.methods(modules, [modules.layer(0)])["encoder"]
    program = signature.trace()
    [lengths] = program.range_constraints.values()
    assert (signature.inputs[0].shape[2], lengths.lower, lengths.upper) == (1200, 10, 3532)
    assert not any("conv" in str(node.target) for node in program.graph.nodes if node.op == "call_function")
    inputs = torch.randn(1, 128, 99).half(), torch.tensor([99])
    frames, count = program.module()(*inputs)
    assert (frames.dtype, count.item()) == (torch.float16, 13)
    torch.testing.assert_close(frames, signature.module(*inputs)[0])


def test_methods_are_placed_as_the_name_says():
    methods = ("preprocessor", "encoder", "decoder_step", "joint")
    assert [Recipe(backend="cuda").backend_of(method) for method in methods] == ["portable", "cuda", "cuda", "cuda"]
    placed = Recipe(backend="cuda", decoder_backend="xnnpack")
    assert [placed.backend_of(method) for method in methods] == ["xnnpack", "cuda", "xnnpack", "xnnpack"]
    assert not placed.is_stamped
