import pytest

from reporting.backends.contract.devices import Devices, Target
from reporting.backends.contract.runtime import RuntimeChecker
from reporting.backends.devices import survey
from reporting.commands import stages
from reporting.commands.request import new_results
from reporting.commands.run_folder import record_environments
from reporting.config import interpreters
from reporting.config.load import dump_params, load_params
from reporting.export.installation import Prerequisites
from reporting.results.schema import Device
from reporting.system.errors import BadInput, MissingRequirement
from reporting.system.paths import cache_folder


@pytest.fixture
def own(monkeypatch):
    """Says which ExecuTorch and torch the tool's own environment has."""

    def install(executorch="1.4.1", torch="2.13.0+cpu"):
        monkeypatch.setattr(interpreters, "own_version", lambda package: executorch)
        monkeypatch.setattr(interpreters, "has_cpu_torch", lambda: torch.endswith("+cpu"))

    install()
    return install


def chosen(variant, **keys):
    params = load_params(None, {"variants": [variant], **keys})
    kinds = interpreters.exporter_environment, interpreters.runtime_environment, interpreters.tracer_environment
    found = [kind(params, params.variants[0]) for kind in kinds]
    return tuple(each and each.name.removeprefix("executorch-") for each in found)


def test_only_what_is_lacking_is_chosen(own):
    assert chosen("torch-fp32", executorch="1.6.0") == (None, None, None)
    assert chosen("xnnpack-fp32") == chosen("xnnpack-fp32-et1.4.1") == (None, None, "1.6.0-runtime")
    assert chosen("xnnpack-fp32", executorch="1.6.0") == ("1.6.0-exporter", "1.6.0-exporter", None)
    assert chosen("xnnpack-fp32-et1.5.1", executorch="1.6.0") == ("1.5.1-exporter", "1.5.1-exporter", "1.6.0-runtime")
    assert chosen({"executorch": "1.6.0", "export_python": "/a/python"}) == (None, "1.6.0-runtime", None)
    assert chosen("vulkan-fp32-et1.6.0", runtime={"python": "/a/python"}) == ("1.6.0-exporter", None, None)


def test_cuda_is_set_up_around_the_torch_that_is_here(own):
    assert chosen("cuda-fp16") == ("1.6.0-gpu-exporter", "1.6.0-gpu-exporter", None)
    own(torch="2.11.0")
    assert chosen("cuda-fp16") == (None, "1.6.0-runtime", None)
    for executorch in ("1.6.0", "1.5.0a0+mine"):
        own(executorch, "2.15.0")
        assert chosen("cuda-fp16") == (None, None, None)


def test_a_list_sweeps_with_names_that_tell_releases_apart(wheels, tmp_path):
    builds = [str(wheels("executorch", "1.7.0", folder=tmp_path / side)) for side in ("base", "head")]
    variants = "variants=[torch-fp32, xnnpack-fp32, {precision: 8da4w, base: xnnpack-fp32}]"
    params = load_params(None, [variants, f"executorch=[1.4.1, {builds[0]}, {builds[1]}]"])
    words = ["et1.4.1", "wheel", "wheel-2"]
    assert [(variant.name, variant.base) for variant in params.variants] == [
        ("torch-fp32", None),
        *((f"xnnpack-fp32-{word}", None) for word in words),
        *((f"xnnpack-8da4w-{word}", f"xnnpack-fp32-{word}") for word in words),
    ]
    (tmp_path / "params.yaml").write_text(dump_params(params))
    assert load_params(tmp_path / "params.yaml") == params
    by_variant = load_params(None, {"variants": [{"executorch": ["1.4.1", *builds]}]})
    assert by_variant.variants == params.variants[1:4]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["executorch=1.6"], "three numbers"),
        (["executorch=1.2.0"], "too old"),
        (["executorch=[1.6.0, --pre]"], "three numbers"),
        (["executorch=missing.whl"], "missing.whl is not a file"),
        (["variants=[torch-fp32-et1.6.0]"], "does not apply"),
        (["variants=[{executorch: 1.6.0, export_python: /a, runtime: {python: /b}}]"], "neither export nor run"),
    ],
)
def test_a_release_that_cannot_be_used_is_bad_input(overrides, message):
    with pytest.raises(BadInput, match=message):
        load_params(None, overrides)


def with_gpus(monkeypatch, *apis):
    class Offered(Devices):
        def choose(self, gpu):
            if self.api not in ("cpu", *apis):
                raise MissingRequirement(f"No {self.api} device. Install its driver.")
            features = dict.fromkeys(["storage_8bit", "storage_16bit", "float16", "integer_dot_product"], True)
            return Target(device=Device(name="A GPU", kind="gpu", api=self.api, features=features))

    monkeypatch.setattr(survey, "devices_of", lambda api: Offered)


def test_without_a_gpu_the_profile_gpu_installs_nothing(published, own, monkeypatch):
    with_gpus(monkeypatch)
    params = load_params("gpu")
    with pytest.raises(MissingRequirement, match=r"(?s)with a GPU.*cuda-4w: No cuda device.*8da4w.*: No vulkan device"):
        stages.check_devices(params, new_results(params))
    assert not any(cache_folder("environments").iterdir())


def test_with_cuda_alone_the_profile_gpu_says_what_it_left_out(published, own, monkeypatch, tmp_path):
    own(torch="2.11.0")
    with_gpus(monkeypatch, "cuda", "vulkan")
    monkeypatch.setattr(RuntimeChecker, "describe", lambda *_: ("ExecuTorch", ["CudaBackend"]))
    # Whether the other runtimes are installed here is not the question.
    whole = load_params("gpu")
    params = whole.model_copy(update={"variants": whole.variants[:7]})
    stages.check_devices(params, results := new_results(params))
    assert [(variant.name, variant.status) for variant in results.variants] == [
        (name, "ok") for name in ("torch-fp32", "cuda-fp32", "cuda-fp16", "cuda-4w")
    ]
    [note] = results.warnings
    assert "vulkan-fp32, vulkan-fp16, vulkan-8da4w" in note and "PARAKEET_REPORT_VULKAN_PYTHON" in note

    record_environments(params, results, tmp_path / "record")
    runtime = (tmp_path / "record" / "executorch-1.6.0-runtime.txt").read_text().splitlines()
    assert {"# It ran cuda-fp16", "executorch==1.6.0", "numpy==2.4.0"} <= set(runtime)
    ours = (tmp_path / "record" / "parakeet-report.txt").read_text()
    assert "\npydantic==" in ours and "\nparakeet-report" not in ours and "file:" not in ours

    monkeypatch.setenv("PARAKEET_REPORT_VULKAN_PYTHON", "/my/python")
    stages.check_devices(params, results := new_results(params))
    assert [variant.status for variant in results.variants[4:]] == ["skipped"] * 3


def test_a_release_without_the_backend_is_refused_before_it_is_installed(published, own):
    params = load_params(None, {"variants": ["vulkan-fp32-et1.6.0"]})
    with pytest.raises(MissingRequirement, match=r"1\.6\.0 has no VulkanBackend"):
        Prerequisites(params, print).runtime(new_results(params).variants[0])
    assert not any(cache_folder("environments").iterdir())
