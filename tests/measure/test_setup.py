from contextlib import nullcontext

import pytest

from reporting.backends.contract.variant import check_variant, options_of
from reporting.backends.vulkan import BACKEND
from reporting.commands.stages import check_devices, find_devices
from reporting.config.load import load_params
from reporting.results.schema import Device, Export, Method, Results, VariantResult
from reporting.system.errors import MissingRequirement
from reporting.system.progress import announcing_to


@pytest.fixture
def without_gpus(monkeypatch, tmp_path):
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "none.json"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def start(*variants):
        params = load_params(None, {"variants": list(variants)})
        outcomes = [
            VariantResult(name=v.name, backend=v.backend, precision=v.precision, options=v.model_dump(mode="json"))
            for v in params.variants
        ]
        return params, Results(title="", started="", tool_version="", params={}, variants=outcomes)

    return start


@pytest.mark.parametrize(
    ("variant", "cause"),
    [
        ("vulkan-fp32", "No hardware Vulkan device"),
        ("cuda-fp16", "No NVIDIA GPU"),
        ({"backend": "torch", "torch_device": "cuda"}, "No NVIDIA GPU"),
    ],
)
def test_a_missing_device_stops_the_run_and_leaves_the_evidence(variant, cause, without_gpus):
    params, results = without_gpus("xnnpack-fp32", variant)
    with pytest.raises(MissingRequirement, match=cause):
        check_devices(params, results)
    assert results.variants[1].status == "skipped" and results.machines[0].vulkan_drivers[0].error


def test_an_optional_variant_is_skipped(without_gpus):
    params, results = without_gpus("torch-fp32", {"backend": "vulkan", "optional": True})
    check_devices(params, results)
    assert [variant.status for variant in results.variants] == ["ok", "skipped"] and results.failure is None


def test_where_vulkan_is_left_out_each_step_that_it_needs_is_given_once(without_gpus):
    offered = [{"name": name, "if_available": True} for name in ("vulkan-fp32", "vulkan-4w", "ggml-fp16-vulkan")]
    params, results = without_gpus("xnnpack-fp32", *offered)
    find_devices(params, results)
    device, runtime = (note.split(": ")[1] for note in results.warnings)
    assert (device, runtime) == ("vulkan-fp32, vulkan-4w, ggml-fp16-vulkan", "vulkan-fp32, vulkan-4w")
    assert "PARAKEET_REPORT_VULKAN_PYTHON" in results.warnings[1]
    assert [variant.name for variant in results.variants] == ["xnnpack-fp32"]
    with pytest.raises(MissingRequirement):
        find_devices(*without_gpus("torch-fp32", *offered))


@pytest.mark.parametrize("are_extras", [True, False])
def test_variants_that_are_left_out_take_one_line_unless_the_run_is_for_them(are_extras, without_gpus):
    offered = [{"name": name, "if_available": True} for name in ("cuda-fp16", "vulkan-fp16")]
    params, results = without_gpus({"name": "xnnpack-fp32", "if_available": not are_extras}, *offered)
    with announcing_to((steps := []).append):
        find_devices(params, results)
    said = [str(step) for step in steps]
    if are_extras:
        [line] = "\n".join(said).splitlines()
        assert "cuda-fp16, vulkan-fp16" in line and len(results.warnings) == 3
    else:
        assert said == results.warnings


@pytest.mark.parametrize(
    ("asked", "gpu", "tuned"),
    [("device", "discrete GPU", "desktop"), ("device", "integrated GPU", "phone"), ("phone", "discrete GPU", "phone")],
)
def test_an_option_that_is_left_to_the_device_follows_it(asked, gpu, tuned):
    device = Device(name="", kind="gpu", api="vulkan", details={"type": gpu})
    assert options_of(checked("fp32", device=device, options={"tune_for": asked})).tune_for == tuned


def checked(precision, bound=35, backend="vulkan", **known):
    variant = VariantResult(name="", backend=backend, precision=precision, **known)
    check_variant(variant, bound)
    return variant


@pytest.mark.parametrize("kind", ["gpu", "software"])
@pytest.mark.parametrize(
    ("lacking", "refused"),
    [
        ("float16", {"fp16", "forced"}),
        ("storage_16bit", {"fp16", "forced"}),
        ("storage_8bit", {"4w", "8da4w"}),
        ("integer_dot_product", {"8da4w"}),
    ],
)
def test_a_device_that_would_change_the_precision_is_refused(lacking, refused, kind):
    device = Device(name="Old", kind=kind, api="vulkan", features={lacking: False})
    for name in ("fp32", "fp16", "forced", "4w", "8da4w"):
        with pytest.raises(MissingRequirement) if name in refused else nullcontext():
            checked(name.replace("forced", "fp32"), device=device, options={"force_fp16": name == "forced"})


@pytest.mark.parametrize(("needed", "status"), [(2048, "ok"), (2049, "failed"), (None, "ok")])
def test_an_export_fails_on_a_device_whose_textures_are_too_small_for_it(needed, status):
    device = Device(name="Phone", kind="gpu", api="vulkan", details={"max_texture_3d": "2048"})
    method = Method(name="encoder", delegates={"VulkanBackend": 1}, largest_texture=needed)
    export = Export(key="", sha256="", size_bytes=0, methods=[method])
    assert checked("fp32", device=device, export=export).status == status


@pytest.mark.parametrize(
    ("backend", "encoder", "joint", "status"),
    [
        ("vulkan", ["VulkanBackend"], ["XnnpackBackend"], "ok"),
        ("vulkan", ["XnnpackBackend"], ["VulkanBackend"], "failed"),
        ("xnnpack", [], [], "failed"),
        ("xnnpack", ["XnnpackBackend"], ["VulkanBackend"], "failed"),
        ("portable", ["XnnpackBackend"], [], "failed"),
        ("portable", [], [], "ok"),
    ],
)
def test_a_program_passes_only_as_the_backend_it_was_lowered_for(backend, encoder, joint, status):
    methods = [Method(name=n, delegates=dict.fromkeys(d, 1)) for n, d in (("encoder", encoder), ("joint", joint))]
    export = Export(key="", sha256="", size_bytes=0, methods=methods)
    assert checked("fp32", backend=backend, export=export).status == status


@pytest.mark.parametrize(
    ("options", "safe", "unsafe"),
    [
        ({}, 1.2, 35),
        ({"graph": "plain"}, 40, 41),
        ({"graph": "plain", "force_fp16": True}, 20, 21),
        ({"quantize": ["feed_forward"], "split": 4}, 20, 21),
    ],
)
def test_8da4w_fails_on_an_old_vulkan_runtime_if_the_export_takes_audio_that_overruns(options, safe, unsafe):
    old = {"options": options, "runtime": {"executorch": "1.4.1+cpu"}}
    assert [checked("8da4w", bound, **old).status for bound in (safe, unsafe)] == ["ok", "failed"]
    assert checked("4w", unsafe, **old).status == "ok"


@pytest.mark.parametrize(
    ("runtime", "doubted"),
    [
        ({"executorch": "1.10.0"}, False),
        ({"executorch": "1.6.0", "library": "backend.so"}, True),
        ({"runner": "parakeet_helper, through adb"}, True),
    ],
)
def test_a_vulkan_runtime_of_unknown_version_has_to_be_tested_on_long_input(runtime, doubted):
    variant = checked("8da4w", runtime=runtime)
    assert (variant.status, BACKEND.doubts_long_input(variant, 35)) == ("ok", doubted)
    assert not BACKEND.doubts_long_input(checked("4w", runtime=runtime), 35)


def test_the_widths_behind_that_check_are_the_exporters():
    from reporting.backends.vulkan.checks import POSITION_WIDTHS
    from reporting.parakeet.encoder import factorise, sinusoids

    for bound in (3, 15, 30):
        assert factorise(sinusoids(int(bound / 0.08) + 1, 1024))[0].shape[1] == POSITION_WIDTHS[bound]
