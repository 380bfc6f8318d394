from executorch.devtools.etdump import schema_flatcc as schema
from executorch.devtools.etdump.serialize import serialize_to_etdump_flatcc
from pytest import approx

from reporting.export.profiling import build_profile
from reporting.results.schema import Clip, Export, Method, VariantResult

CLIP = Clip(id="a", path="", sha256="", samples=115_200)


def event(milliseconds, name=None, inner=None):
    timed = schema.ProfileEvent(name, 0, 0, -1, inner, None, 1, 1 + int(milliseconds * 1e6))
    return schema.Event(profile_event=timed, allocation_event=None, debug_event=None)


def test_time_is_counted_once_and_given_to_its_method_and_delegate(tiny_model, tmp_path):
    shader = event(4, inner='{"kernel_name": "linear_tiled"}')
    calls = [
        [event(1, "native_call_mm.out"), event(1, "OPERATOR_CALL"), event(1, "Method::execute")],
        [event(9, inner="ETVK_EXECUTE"), shader, shader, event(10, "DELEGATE_CALL"), event(10, "Method::execute")],
        [event(2, "DELEGATE_CALL")],
        [event(3, "DELEGATE_CALL")],
    ]
    dump = schema.ETDumpFlatCC(0, [schema.RunData("Execute", -1, [], events) for events in calls])
    data = serialize_to_etdump_flatcc(dump)
    (tmp_path / "etdump").write_bytes(len(data).to_bytes(4, "little") + data)
    methods = [Method(name="encoder", delegates={"Vulkan": 1}), Method(name="decoder_step", delegates={"Xnnpack": 1})]
    export = Export(key="", sha256="", size_bytes=0, methods=methods)
    variant = VariantResult(name="v", backend="vulkan", precision="8da4w", export=export)
    profile = build_profile(tiny_model.folder, variant, CLIP, tmp_path / "etdump", {"int8": 2.0, "fp32": 1.0})
    assert [(o.method, o.delegate, o.operator, o.calls, o.seconds * 1e3) for o in profile.operators] == [
        ("encoder", "Vulkan", "linear_tiled", 2, approx(8)),
        ("decoding", "Xnnpack", "(whole delegate)", 2, approx(5)),
        ("encoder", "Vulkan", "(copies and dispatch)", 1, approx(2)),
        ("preprocessor", None, "mm.out", 1, approx(1)),
    ]
    assert profile.peak_operations_per_s == 2.0
    assert profile.encoder_bytes == 3 * (4 * 128 * 256 + 7 * 128 * 128) / 2


def test_a_rate_that_was_not_measured_gives_no_floor(tiny_model):
    variant = VariantResult(name="v", backend="xnnpack", precision="8da8w")
    profile = build_profile(tiny_model.folder, variant, CLIP, None, {"fp32": 1.0})
    assert profile.peak_operations_per_s is None and "int8 rate was not measured" in profile.notes[0]
