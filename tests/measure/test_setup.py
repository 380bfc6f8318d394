import pytest

from reporting.backends.registry import backend_named
from reporting.config.load import load_params
from reporting.measure.setup import set_up_devices
from reporting.results.schema import Device, Export, Method, Results, VariantResult
from reporting.system.errors import MissingRequirement


@pytest.fixture
def without_gpus(monkeypatch, tmp_path):
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "none.json"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def start(*variants):
        params = load_params(None, {"variants": list(variants)})
        outcomes = [VariantResult(name=v.name, backend=v.backend, precision=v.precision) for v in params.variants]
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
        set_up_devices(params, results)
    assert results.variants[1].status == "skipped" and results.machines[0].vulkan_drivers[0].error


def test_an_optional_variant_is_skipped(without_gpus):
    params, results = without_gpus("torch-fp32", {"backend": "vulkan", "optional": True})
    set_up_devices(params, results)
    assert [variant.status for variant in results.variants] == ["ok", "skipped"] and results.exit_code == 0


def test_half_without_the_features_is_refused_on_a_gpu_and_labelled_in_software():
    variant = VariantResult(name="", backend="vulkan", precision="8da4w", options={"force_fp16": True})
    features = {"storage_8bit": True, "storage_16bit": True, "float16": True, "integer_dot_product": True}
    device = Device(name="Old", kind="software", api="vulkan", features=features)
    assert backend_named("vulkan").check_device(variant, device) == []
    features.update(float16=False, integer_dot_product=False)
    device.details["max_texture_3d"] = "2048"
    half, products, textures = backend_named("vulkan").check_device(variant, device)
    assert "computes in fp32" in half and "weight-only" in products and "2,048 wide" in textures
    device.kind = "gpu"
    with pytest.raises(MissingRequirement, match="Old lacks float16"):
        backend_named("vulkan").check_device(variant, device)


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
    variant = VariantResult(name="", backend=backend, precision="fp32", export=export)
    backend_named(backend).check_export(variant)
    assert variant.status == status


@pytest.mark.parametrize(
    ("options", "bound", "safe", "unsafe"),
    [
        ({}, 35, 8.9, 9.1),
        ({"force_fp16": True}, 35, 4.4, 4.6),
        ({}, 10, 3.8, 3.9),
        ({"graph": "plain", "force_fp16": True}, 35, 20, 21),
        ({"quantize": ["feed_forward"], "split": 4}, 35, 20, 21),
    ],
)
def test_old_vulkan_runtimes_are_flagged_from_the_length_that_overruns(options, bound, safe, unsafe):
    runtime = {"executorch": "1.4.1+cpu"}
    variant = VariantResult(name="", backend="vulkan", precision="8da4w", options=options, runtime=runtime)
    assert backend_named("vulkan").check_measured(variant, safe, bound) == []
    assert "1.4.1+cpu's Vulkan runtime gives wrong" in backend_named("vulkan").check_measured(variant, unsafe, bound)[0]


@pytest.mark.parametrize(
    ("runtime", "warned"),
    [
        ({"executorch": "1.10.0"}, False),
        ({"executorch": "1.6.0", "library": "backend.so"}, True),
        ({"executorch": "1.4.1", "library": "backend.so"}, True),
        ({"runner": "parakeet_helper, through adb"}, True),
    ],
)
def test_a_vulkan_runtime_of_unknown_version_is_flagged_as_such(runtime, warned):
    variant = VariantResult(name="", backend="vulkan", precision="8da4w", runtime=runtime)
    warnings = backend_named("vulkan").check_measured(variant, 30, 35)
    assert ["version is unknown" in warning for warning in warnings] == [True] * warned


def test_the_widths_behind_that_warning_are_the_exporters():
    from reporting.backends.vulkan.caveats import POSITION_WIDTHS
    from reporting.parakeet.positions import factorise, sinusoids

    for bound in (3, 15, 30):
        assert factorise(sinusoids(int(bound / 0.08) + 1, 1024))[0].shape[1] == POSITION_WIDTHS[bound]
