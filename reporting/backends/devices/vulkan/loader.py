"""Lists devices through the real Vulkan loader, in this process. It needs no SDK and no vulkaninfo."""

import ctypes
import re
import sys
from ctypes import Structure, addressof, byref, c_char, c_char_p, c_uint8, c_uint32, c_uint64, c_void_p
from typing import Any
from uuid import UUID

from reporting.results.schema import Device
from reporting.system.errors import MissingRequirement

LOADER = "libvulkan.1.dylib" if sys.platform == "darwin" else "libvulkan.so.1"
NVIDIA = 0x10DE
# ExecuTorch asks for 1.1 too, so both see the same devices in the same order.
_API_VERSION = 1 << 22 | 1 << 12
_TYPES = {1: "integrated GPU", 2: "discrete GPU", 3: "virtual GPU", 4: "CPU"}
_ERRORS = {-1: "OUT_OF_HOST_MEMORY", -3: "INITIALIZATION_FAILED", -9: "INCOMPATIBLE_DRIVER"}
# A virtual or layered driver can pass a software renderer on as a GPU.
NOT_HARDWARE = re.compile(r"llvmpipe|lavapipe|swiftshader|basic render|mock device", re.IGNORECASE)
# Structure types, each of whose first member is the feature.
_FEATURES = {
    "storage_8bit": 1000177000,
    "storage_16bit": 1000083000,
    "float16": 1000082000,
    "integer_dot_product": 1000280000,
}


def _structure(structure_type: int, following: Any = None, /, **members: Any) -> Any:
    """A zeroed Vulkan structure, with room after the members that are read for those that are not."""
    fields = [("sType", c_uint32), ("pNext", c_void_p), *members.items(), ("unread", c_uint64 * 128)]
    layout = type("Layout", (Structure,), {"_fields_": fields})
    return layout(structure_type, addressof(following) if following else None)


def list_devices() -> list[Device]:
    try:
        loader = ctypes.CDLL(LOADER)
    except OSError as error:
        raise MissingRequirement(f"The Vulkan loader does not load: {error}") from error
    application = _structure(0, name=c_char_p, version=c_uint32, engine=c_char_p, engine_version=c_uint32, api=c_uint32)
    application.api = _API_VERSION
    request = _structure(1, flags=c_uint32, application=c_void_p)
    request.application = addressof(application)
    # Never destroyed: a worker shares the driver with ExecuTorch's own instance.
    instance = c_void_p()
    _check("vkCreateInstance", loader.vkCreateInstance(byref(request), None, byref(instance)))
    count, handles = c_uint32(64), (c_void_p * 64)()
    _check("vkEnumeratePhysicalDevices", loader.vkEnumeratePhysicalDevices(instance, byref(count), handles))
    return [_describe(loader, c_void_p(handle)) for handle in handles[: count.value]]


def _check(function: str, code: int) -> None:
    if code < 0:
        reason = f"VK_ERROR_{_ERRORS[code]}" if code in _ERRORS else f"error {code}"
        raise MissingRequirement(f"No usable device: {function} gave {reason}.")


def _describe(loader: ctypes.CDLL, handle: c_void_p) -> Device:
    identity = _structure(1000071004, uuid=c_uint8 * 16)
    driver = _structure(1000196000, identity, id=c_uint32, name=c_char * 256, info=c_char * 256)
    numbers = dict.fromkeys(("api", "driver_version", "vendor", "device", "type"), c_uint32)
    # The limits that follow the cache's UUID start at a multiple of 8 bytes.
    texts = {"name": c_char * 256, "cache_uuid_and_padding": c_uint8 * 20}
    core = _structure(1000059001, driver, **numbers, **texts, max_1d=c_uint32, max_2d=c_uint32, max_3d=c_uint32)
    loader.vkGetPhysicalDeviceProperties2(handle, byref(core))

    features, previous = {}, None
    for feature, structure_type in _FEATURES.items():
        features[feature] = previous = _structure(structure_type, previous, supported=c_uint32)
    core_features = _structure(1000059000, previous, flags=c_uint32 * 55)
    loader.vkGetPhysicalDeviceFeatures2(handle, byref(core_features))
    supported = {feature: bool(found.supported) for feature, found in features.items()}
    # Of arrays of uniform buffers, sampled images, storage buffers and storage images. WebGPU needs all four.
    supported["dynamic_indexing"] = all(core_features.flags[33:37])

    name = core.name.decode(errors="replace")
    return Device(
        name=name,
        kind="gpu" if core.type in (1, 2, 3) and not NOT_HARDWARE.search(name) else "software",
        api="vulkan",
        driver=(driver.name + b" " + driver.info).decode(errors="replace").strip() or f"{core.driver_version:#x}",
        features=supported,
        details={
            "type": _TYPES.get(core.type, "other"),
            "vendor": f"{core.vendor:#06x}",
            "vulkan": f"{core.api >> 22 & 0x7F}.{core.api >> 12 & 0x3FF}.{core.api & 0xFFF}",
            "max_texture_2d": str(core.max_2d),
            "max_texture_3d": str(core.max_3d),
            "uuid": str(UUID(bytes=bytes(identity.uuid))),
        },
    )


def preference(device: Device) -> tuple[bool, ...]:
    """The best device sorts first."""
    is_nvidia = int(device.details["vendor"], 16) == NVIDIA
    return device.kind != "gpu", not is_nvidia, device.details["type"] != "discrete GPU", not device.features["float16"]
