import ctypes.util
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from reporting.backends.devices.vulkan.drivers import software_manifests

# A driver that passes every call on to lavapipe, and describes its device as a GPU.
POSING_DRIVER = r"""
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
typedef void *(*Lookup)(void *, const char *);
static void (*properties)(void *, uint32_t *), (*properties2)(void *, uint32_t *);
static void *real(const char *name) { return dlsym(dlopen(BEHIND, RTLD_NOW), name); }
static void pose(uint32_t *p) { p[2] = VENDOR; p[4] = 2; strcpy((char *)(p + 5), NAME); }
static void posed(void *device, uint32_t *p) { properties(device, p); pose(p); }
static void posed2(void *device, uint32_t *p) { properties2(device, p); pose(p + 4); }
int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    if (*version > 5) *version = 5;
    return ((int (*)(uint32_t *))real(__func__))(version);
}
void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    void *found = ((Lookup)real(__func__))(instance, name);
    if (found && !strcmp(name, "vkGetPhysicalDeviceProperties")) { properties = found; return posed; }
    if (found && !strncmp(name, "vkGetPhysicalDeviceProperties2", 30)) { properties2 = found; return posed2; }
    return found;
}
"""


def _installed(part):
    found = [manifest for manifest in software_manifests() if part in manifest.library]
    if not found or not ctypes.util.find_library("vulkan"):
        pytest.skip(f"no Vulkan loader with a {part} driver")
    return found[0]


@pytest.fixture
def lavapipe():
    return _installed("lvp")


@pytest.fixture
def swiftshader():
    return _installed("swiftshader")


@pytest.fixture
def only(monkeypatch):
    """Leaves the loader these manifests alone."""

    def use(*manifests):
        monkeypatch.setenv("VK_DRIVER_FILES", ":".join(str(getattr(each, "path", each)) for each in manifests))

    return use


@pytest.fixture
def manifest_for(tmp_path):
    def write(library):
        path = tmp_path / f"{Path(library).name}.json"
        driver = {"library_path": str(library), "api_version": "1.3.0"}
        path.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
        return path

    return write


@pytest.fixture
def library(tmp_path):
    if not shutil.which("cc"):
        pytest.skip("no C compiler")

    def build(name, source, *flags):
        command = ["cc", "-shared", "-fPIC", "-w", "-x", "c", "-", "-x", "none", "-o", tmp_path / name, *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return tmp_path / name

    return build


@pytest.fixture
def posing_gpu(library, lavapipe):
    def build(file, name, vendor=0x1002):
        return library(file, POSING_DRIVER, f'-DBEHIND="{lavapipe.library}"', f'-DNAME="{name}"', f"-DVENDOR={vendor}")

    return build
