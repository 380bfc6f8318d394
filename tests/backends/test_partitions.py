"""Which of the encoder's operators each delegate takes. One that is left out can cost more than all the others."""

import numpy as np
import pytest


def encoder_of(variant):
    return next(method for method in variant.export.methods if method.name == "encoder")


def test_xnnpack_leaves_a_layer_only_its_norms_and_one_copy(export_tiny, tiny_model):
    left, layers = encoder_of(export_tiny("xnnpack-fp32")["xnnpack-fp32"]).cpu_operators, tiny_model.config.layers
    in_every_layer = {name: count for name, count in left.items() if name.startswith("aten::") and count >= layers}
    assert in_every_layer == {"aten::native_layer_norm": 5 * layers, "aten::as_strided_copy": layers}


@pytest.mark.slow
def test_the_desktop_graph_is_stamped_into_one_vulkan_delegate(export_tiny):
    [variant] = export_tiny("vulkan-fp16-fordesktop").values()
    methods = {method.name: method for method in variant.export.methods}
    assert variant.export.notes == []
    assert methods["encoder"].cpu_operators == {"aten::neg": 2, "aten::bitwise_right_shift": 1}
    for name in ("encoder", "decoder_step", "joint", "step"):
        assert methods[name].delegates == {"VulkanBackend": 1}
        assert name == "encoder" or not methods[name].cpu_operators


@pytest.mark.slow
def test_on_vulkan_the_desktop_graph_gives_the_phones_frames(encode_on_vulkan, export_tiny, sample_speech):
    clips = [sample_speech[0][1], sample_speech[1][1]]
    variants = export_tiny("vulkan-fp16", "vulkan-fp16-fordesktop").values()
    for phone, desktop in zip(*(encode_on_vulkan(variant, clips) for variant in variants), strict=True):
        np.testing.assert_allclose(desktop, phone, atol=0.05)
