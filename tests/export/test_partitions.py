"""Which of the encoder's operators each delegate takes. One that is left out can cost more than all the others."""


def encoder_of(variant):
    return next(method for method in variant.export.methods if method.name == "encoder")


def test_xnnpack_leaves_a_layer_only_its_norms_and_one_copy(export_tiny, tiny_model):
    left, layers = encoder_of(export_tiny("xnnpack-fp32")["xnnpack-fp32"]).cpu_operators, tiny_model.config.layers
    in_every_layer = {name: count for name, count in left.items() if name.startswith("aten::") and count >= layers}
    assert in_every_layer == {"aten::native_layer_norm": 5 * layers, "aten::as_strided_copy": layers}
