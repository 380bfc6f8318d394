import torch
from torch import nn

from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.backends.xnnpack import blocks
from reporting.config.choices import ALL_PARTS


def layer_output(folder, precision):
    modules = Modules(folder, Recipe(backend="xnnpack", precision=precision, quantize=ALL_PARTS))
    x = torch.randn(1, 20, modules.config.width, generator=torch.Generator().manual_seed(0))
    layer = modules.layer(0)
    sizes = [linear.weight.numel() for linear in layer.modules() if isinstance(linear, nn.Linear)]
    return layer(x, *modules.positions()(x)), sizes


def test_blocks_hold_the_same_weights_and_are_no_less_accurate(tiny_model, monkeypatch):
    exact, _ = layer_output(tiny_model.folder, "fp32")
    whole, whole_sizes = layer_output(tiny_model.folder, "8da8w")
    monkeypatch.setattr(blocks, "BLOCK_BYTES", limit := min(whole_sizes) // 2)
    cut, sizes = layer_output(tiny_model.folder, "8da8w")
    assert max(sizes) <= limit and sum(sizes) == sum(whole_sizes)
    assert (cut - exact).norm() < 1.1 * (whole - exact).norm()
    assert max(layer_output(tiny_model.folder, "8da4w")[1]) == max(whole_sizes)
