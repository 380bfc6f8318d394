import json
import subprocess
import sys

import pytest

from reporting.backends.devices.vulkan.probe import VulkanDevices
from reporting.commands.shipping.source import copy_source

# It stands where a runtime would load, in the copy that an app gets.
LOAD = """
import json, os, pkgutil, sys
from parakeet_transcriber.devices_vulkan_loader import list_devices
before = dict(os.environ)
with pkgutil.resolve_name(sys.argv[1])(*sys.argv[2:]):
    print(json.dumps([device.name for device in list_devices()]))
assert dict(os.environ) == before
"""


@pytest.fixture
def load(tmp_path):
    (choosing,) = copy_source([VulkanDevices.in_app], tmp_path)
    (tmp_path / "parakeet_transcriber/__init__.py").write_text("")

    def run(*measured):
        return subprocess.run([sys.executable, "-c", LOAD, choosing, *measured], cwd=tmp_path, capture_output=True)

    return run


def test_an_app_that_was_measured_on_a_gpu_refuses_a_software_renderer(load, only, lavapipe):
    only(lavapipe)
    refused = load("A GPU", "gpu")
    assert not refused.stdout and b"MissingRequirement" in refused.stderr and b"llvmpipe" in refused.stderr
    allowed = load("llvmpipe", "software")
    assert allowed.returncode == 0 and b"llvmpipe" in allowed.stdout and b"software renderer" in allowed.stderr


@pytest.mark.parametrize(("measured", "seen"), [(("Small", "gpu"), "Small"), (("llvmpipe", "software"), "Large")])
def test_its_runtime_sees_one_gpu_alone(measured, seen, load, only, lavapipe, posing_gpu, manifest_for):
    gpus = posing_gpu("libsmall.so", "Small"), posing_gpu("liblarge.so", "Large", vendor=0x10DE)
    only(lavapipe, *map(manifest_for, gpus))
    done = load(*measured)
    assert done.returncode == 0 and json.loads(done.stdout) == [seen]
