import json
from pathlib import Path

import pytest

from reporting.backends.devices.survey import Survey
from reporting.backends.devices.vulkan import drivers, remedy
from reporting.backends.devices.vulkan import probe as devices
from reporting.results.schema import DriverAttempt, Machine
from reporting.system.children import child_environment
from reporting.system.errors import MissingRequirement

CUDA_DRIVER = r"""
#include <stdio.h>
int cuInit(int flags) { return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDriverGetVersion(int *version) { *version = 13020; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDeviceGetName(char *name, int size, int device) { sprintf(name, "Card %c", 'A' + device); return 0; }
int cuDeviceGetUuid(char *uuid, int device) { uuid[15] = device; return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t)80 << 30; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = attribute == 75 ? 9 : 0; return 0; }
"""


def refusal(scratch):
    with pytest.raises(MissingRequirement) as raised:
        Survey(scratch, "hardware").target("vulkan")
    return str(raised.value)


@pytest.mark.parametrize(
    ("driver", "name", "half"), [("lavapipe", "llvmpipe", True), ("swiftshader", "SwiftShader", False)]
)
def test_a_software_renderer_is_never_hardware(driver, name, half, request, only, tmp_path):
    manifest = request.getfixturevalue(driver)
    only(manifest)
    message = refusal(tmp_path)
    assert str(manifest.path) in message and name in message and "(software)" in message

    device = Survey(tmp_path, "software").target("vulkan").device
    assert (device.kind, device.details["type"]) == ("software", "CPU") and name in device.name
    assert device.features["float16"] is device.features["storage_16bit"] is half
    assert int(device.details["max_texture_2d"]) >= 4096


def test_a_missing_library_is_named_with_the_remedy(only, manifest_for, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name if name == "apt-get" else None)
    only(manifest_for("libno_such_driver.so.0"))
    message = refusal(tmp_path)
    assert "Missing libraries: libno_such_driver.so.0" in message
    assert "doctor --install" in message and "apt-get install -y libvulkan1" in message


def test_drivers_that_find_no_gpu_are_not_advised_to_be_installed():
    machine = Machine(system="Linux", cpu="CPU", cores=1, memory_bytes=1)
    machine.vulkan_drivers = [DriverAttempt(manifest="radeon.json", library="radeon.so", error="No usable device.")]
    message = remedy.explain_no_vulkan(machine, "hardware")
    assert message.startswith("No hardware Vulkan device was found. Use a machine with a GPU.")
    assert "install" not in message and remedy.install_command(machine, "hardware") is None

    machine.vulkan_drivers += [DriverAttempt(manifest="nvidia.json", library="libEGL_nvidia.so.0", error="It failed.")]
    machine.vulkan_drivers[-1].missing_libraries = ["libX11.so.6"]
    assert "To reach the NVIDIA GPU, install" in remedy.explain_no_vulkan(machine, "hardware")


def test_a_missing_dependency_comes_from_ldd(only, manifest_for, library, tmp_path):
    needed = library("libneeded.so", "int needed;")
    driver = library("libdriver.so", "extern int needed; int *use = &needed;", f"-L{tmp_path}", "-lneeded")
    needed.unlink()
    only(manifest_for(driver))
    assert "Missing libraries: libneeded.so" in refusal(tmp_path)


@pytest.mark.parametrize("content", [None, "", "[]", '{"ICD": {"library_path": 3}}', '{"ICD": {"library_path": ""}}'])
def test_no_driver_or_a_broken_manifest(content, only, tmp_path):
    if content is not None:
        (tmp_path / "icd.json").write_text(content)
    only(tmp_path / "icd.json")
    assert "icd.json: The manifest" in refusal(tmp_path)


def test_drivers_that_crash_or_hang_cost_only_themselves(only, manifest_for, library, lavapipe, tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "PROBE_SECONDS", 4)
    crashing = library("libcrash.so", "__attribute__((constructor)) void start() { *(volatile int *)0 = 0; }")
    hanging = library("libhang.so", "int pause(); __attribute__((constructor)) void start() { for (;;) pause(); }")
    only(manifest_for(crashing), manifest_for(hanging), lavapipe)
    found = Survey(tmp_path, "software")
    crashed, hung, _ = found.machine.vulkan_drivers
    assert "SIGSEGV" in crashed.error and "hung" in hung.error
    assert "llvmpipe" in found.target("vulkan").device.name


def test_software_is_found_whatever_else_lies_around(only, manifest_for, posing_gpu, tmp_path, monkeypatch):
    only(manifest_for(posing_gpu("libgpu.so", "Radeon")), manifest_for("libabsent.so"))
    monkeypatch.setenv("ETVK_DEVICE_INDEX", "7")
    monkeypatch.setenv("VK_LOADER_DRIVERS_DISABLE", "*")
    target = Survey(tmp_path, "software").target("vulkan")
    environment = child_environment(target.environment)
    assert "llvmpipe" in target.device.name and "lvp" in environment["VK_DRIVER_FILES"]
    assert environment["ETVK_DEVICE_INDEX"] == "0" and "VK_LOADER_DRIVERS_DISABLE" not in environment


def test_a_renderer_behind_a_virtual_gpu_is_software(only, manifest_for, posing_gpu, tmp_path):
    only(manifest_for(posing_gpu("libvirtio.so", "Virtio-GPU Venus (llvmpipe)")))
    assert "Venus (llvmpipe) (software)" in refusal(tmp_path)


def test_nvidia_comes_first_through_egl_and_others_by_selector(
    only, manifest_for, posing_gpu, lavapipe, tmp_path, monkeypatch
):
    """As in a container: the mounted driver is off the search path, and its manifest names GLX, which is absent."""
    mount = tmp_path / "nvidia"
    (mount / "lib64").mkdir(parents=True)
    posing_gpu("nvidia/lib64/libEGL_nvidia.so.0", "NVIDIA T4", 0x10DE)
    monkeypatch.setattr(drivers, "NVIDIA_MOUNT", mount)
    monkeypatch.delenv("__EGL_VENDOR_LIBRARY_FILENAMES", raising=False)
    only(lavapipe, manifest_for(posing_gpu("libamd.so", "Radeon 7900")), manifest_for("libGLX_nvidia.so.0"))

    found = Survey(tmp_path, "hardware")
    target = found.target("vulkan")
    assert (target.device.name, target.device.kind) == ("NVIDIA T4", "gpu")
    for variable in ("VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"):
        assert json.loads(Path(target.environment[variable]).read_text())["ICD"]["library_path"] == drivers.NVIDIA_EGL
    assert {found.target("vulkan", gpu).device.name for gpu in ("1", "radeon", "7900")} == {"Radeon 7900"}
    for gpu in ("4", "llvmpipe"):
        with pytest.raises(MissingRequirement, match="0: NVIDIA T4; 1: Radeon 7900"):
            found.target("vulkan", gpu)


def test_cuda_gpus_are_described_and_selected(library, only, tmp_path, monkeypatch):
    library("libcuda.so.1", CUDA_DRIVER)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    only(tmp_path)
    target = Survey(tmp_path, "hardware").target("cuda", "card b")
    assert (target.device.name, target.device.details["memory"]) == ("Card B", "80.0 GiB")
    assert "CUDA 13.2" in target.device.driver
    assert target.environment == {"CUDA_VISIBLE_DEVICES": "GPU-00000000-0000-0000-0000-000000000001"}


def test_no_cuda_gpu_gives_the_remedy(only, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    only(tmp_path)
    with pytest.raises(MissingRequirement, match=r"No NVIDIA GPU.*Use a machine with.*install NVIDIA's driver"):
        Survey(tmp_path, "hardware").target("cuda")
