"""Finds Vulkan driver manifests, and says how to pin a process to one."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from reporting.results.schema import Device
from reporting.system.libraries import find_library, stem

NVIDIA_EGL = "libEGL_nvidia.so.0"
# Where container runtimes mount the host's driver.
NVIDIA_MOUNT = Path("/usr/local/nvidia")
# Each of these would add, hide or reorder devices behind the pinned manifest.
_OVERRIDES = ("VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE")
DEVICE_INDEX = "ETVK_DEVICE_INDEX"
"""ExecuTorch's variable for the chosen one of a driver's devices. Other backends read it too."""
INDEX_BY_TYPE = "PARAKEET_REPORT_VULKAN_INDEX_BY_TYPE"
"""The same for a runtime that sorts the devices by type first, as WebGPU does."""
_TYPES = ("discrete GPU", "integrated GPU", "CPU", "virtual GPU", "other")
_BROWSERS = ("/usr/lib/chromium", "/usr/lib/chromium-browser", "/usr/lib64/chromium-browser", "/opt/google/chrome")


@dataclass(kw_only=True)
class Manifest:
    path: Path
    label: str
    library: str = ""
    error: str | None = None
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def environment(self) -> dict[str, str]:
        """Leaves the loader this driver alone, and no implicit layer that could reorder its devices."""
        pin = dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES"), str(self.path)) | dict.fromkeys(_OVERRIDES, "")
        return self.settings | pin | {"VK_LOADER_LAYERS_DISABLE": "~implicit~", "NODEVICE_SELECT": "1"}

    def pinned_to(self, devices: list[Device], index: int) -> dict[str, str]:
        """The environment that leaves a process one of this driver's `devices`."""
        by_type = sorted(range(len(devices)), key=lambda each: _TYPES.index(devices[each].details["type"]))
        return self.environment | {DEVICE_INDEX: str(index), INDEX_BY_TYPE: str(by_type.index(index))}


def find_manifests(scratch: Path) -> list[Manifest]:
    """Those that the loader's variables name, else the installed ones. NVIDIA's EGL driver comes first."""
    named = _listed("VK_DRIVER_FILES") or _listed("VK_ICD_FILENAMES")
    manifests = _read_all(named or _listed("VK_ADD_DRIVER_FILES") + _installed())
    nvidia = [manifest for manifest in manifests if stem(manifest.library) in ("libGLX_nvidia", "libEGL_nvidia")]
    if not any(map(_is_egl, nvidia)):
        if nvidia:
            nvidia.append(_write_egl_manifest(nvidia[0], scratch))
            manifests.append(nvidia[-1])
        elif not named and find_library(NVIDIA_EGL, _mounted_libraries()):
            manifests += (nvidia := [_write_egl_manifest(None, scratch)])
    for manifest in nvidia:
        manifest.settings = _mounted_libraries() | _egl_vendor(manifest, scratch)
    return sorted(manifests, key=lambda manifest: not _is_egl(manifest))


def software_manifests() -> list[Manifest]:
    """The installed lavapipe and SwiftShader, whatever the loader's variables say."""
    return [manifest for manifest in _read_all(_installed()) if is_software(manifest.library)]


def is_software(library: str) -> bool:
    return stem(library) in ("libvulkan_lvp", "libvk_swiftshader")


def _is_egl(manifest: Manifest) -> bool:
    return stem(manifest.library) == stem(NVIDIA_EGL)


def _listed(variable: str, default: str = "") -> list[Path]:
    return [Path(entry).absolute() for entry in (os.environ.get(variable) or default).split(os.pathsep) if entry]


def _installed() -> list[Path]:
    home = os.environ.get("HOME", "/")
    roots = [
        *_listed("XDG_CONFIG_HOME", f"{home}/.config"),
        *_listed("XDG_CONFIG_DIRS", "/etc/xdg"),
        Path("/etc"),
        *_listed("XDG_DATA_HOME", f"{home}/.local/share"),
        *_listed("XDG_DATA_DIRS", "/usr/local/share:/usr/share"),
        NVIDIA_MOUNT / "share",
        NVIDIA_MOUNT,
    ]
    places = [root / "vulkan/icd.d" for root in roots] + [Path(path, "vk_swiftshader_icd.json") for path in _BROWSERS]
    return [place for place in places if os.access(place, os.R_OK)]


def _read_all(places: list[Path]) -> list[Manifest]:
    paths = (path for place in places for path in (sorted(place.glob("*.json")) if place.is_dir() else [place]))
    return [_read(path) for path in dict.fromkeys(paths)]


def _read(path: Path) -> Manifest:
    try:
        library = json.loads(path.read_bytes())["ICD"]["library_path"]
    except OSError as error:
        return Manifest(path=path, label=str(path), error=f"The manifest cannot be read: {error.strerror}.")
    except (ValueError, KeyError, TypeError):
        library = None
    if not isinstance(library, str) or not Path(library).name:
        return Manifest(path=path, label=str(path), error="The manifest is not JSON with an ICD.library_path.")
    return Manifest(path=path, label=str(path), library=str(path.parent / library) if "/" in library else library)


def _write_egl_manifest(glx: Manifest | None, scratch: Path) -> Manifest:
    """The EGL library holds the same Vulkan driver as the GLX one, and needs no X11."""
    library = str(Path(glx.library).with_name(NVIDIA_EGL)) if glx else NVIDIA_EGL
    declared = json.loads(glx.path.read_bytes())["ICD"] if glx else {}
    driver = {"library_path": library, "api_version": declared.get("api_version", "1.3.0")}
    path = scratch / "nvidia_egl_icd.json"
    path.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    return Manifest(path=path, label=f"{glx.label if glx else 'a generated manifest'}, naming EGL", library=library)


def _mounted_libraries() -> dict[str, str]:
    """The driver loads its other parts by name, so the mount has to be on the search path."""
    if not (NVIDIA_MOUNT / "lib64").is_dir():
        return {}
    folders = [os.environ.get("LD_LIBRARY_PATH", ""), str(NVIDIA_MOUNT / "lib64")]
    return {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, folders))}


def _egl_vendor(manifest: Manifest, scratch: Path) -> dict[str, str]:
    """The driver reaches itself through libEGL, which finds it only by a vendor file that containers often lack."""
    variable = "__EGL_VENDOR_LIBRARY_FILENAMES"
    if os.environ.get(variable):
        return {}
    path = NVIDIA_MOUNT / "share/glvnd/egl_vendor.d/10_nvidia.json"
    if not path.is_file():
        path = scratch / "10_nvidia.json"
        library = str(Path(manifest.library).with_name(NVIDIA_EGL))
        path.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": {"library_path": library}}))
    return {variable: str(path)}
