"""Says why there is no Vulkan device, and what to do about it."""

import os
import shlex
import shutil

from reporting.results.schema import DriverAttempt, Machine

# The loader, Mesa's drivers (lavapipe among them), and the client libraries that NVIDIA's driver loads.
_PACKAGES = {
    "apt-get": (["install", "-y"], "libvulkan1", "mesa-vulkan-drivers", "libegl1 libgl1 libglvnd0 libx11-6 libxext6"),
    "dnf": (["install", "-y"], "vulkan-loader", "mesa-vulkan-drivers", "libglvnd-egl libglvnd-glx libX11 libXext"),
    "pacman": (["-S", "--needed", "--noconfirm"], "vulkan-icd-loader", "vulkan-swrast", "libglvnd libx11 libxext"),
}


def install_command(machine: Machine, require: str | None) -> list[str] | None:
    manager = next((name for name in _PACKAGES if shutil.which(name)), None)
    if manager is None or not _installing_may_help(machine, require):
        return None
    arguments, loader, mesa, clients = _PACKAGES[manager]
    if require == "software":
        packages = [mesa]
    else:
        packages = clients.split() if _has_nvidia(machine) else [mesa, *clients.split()]
    return [*(["sudo"] if os.geteuid() else []), manager, *arguments, loader, *packages]


def explain_no_vulkan(machine: Machine, require: str | None) -> str:
    wanted = {"hardware": "hardware Vulkan device", "software": "software Vulkan device (lavapipe or SwiftShader)"}
    lines = [f"No {wanted.get(require or '', 'Vulkan device')} was found. {_next_steps(machine, require)}"]
    lines += ["Manifests tried:"] if machine.vulkan_drivers else ["No driver manifest is installed."]
    lines += [f"  {attempt.manifest}: {describe_attempt(attempt)}" for attempt in machine.vulkan_drivers]
    if variable := next((name for name in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES") if os.environ.get(name)), None):
        lines.append(f"{variable} is set, which hides other GPU drivers.")
    if command := install_command(machine, require):
        lines.append(f"`parakeet-report doctor --install` runs: {shlex.join(command)}")
    return "\n".join(lines)


def _next_steps(machine: Machine, require: str | None) -> str:
    drivers = "the Vulkan loader and drivers, as `parakeet-report doctor --install` does."
    may_help = _installing_may_help(machine, require)
    if require == "software":
        return f"Install {drivers}"
    if _has_nvidia(machine):
        container = "A container needs NVIDIA_DRIVER_CAPABILITIES=all, to get NVIDIA's graphics libraries."
        return f"To reach the NVIDIA GPU, install {drivers} {container}" if may_help else container
    steps = ["Use a machine with a GPU."]
    if may_help:
        steps.append(f"If this one has a GPU, install {drivers}")
    if require == "hardware":
        steps.append("Without one, `device: software` checks the words on a software renderer.")
    return " ".join(steps)


def _installing_may_help(machine: Machine, require: str | None) -> bool:
    """Not if the drivers for GPUs are there, lack no library, and still find no GPU."""
    refused = [attempt for attempt in machine.vulkan_drivers if attempt.library and attempt.error]
    if _has_nvidia(machine):
        refused = [attempt for attempt in refused if "_nvidia" in attempt.library]
    return require == "software" or not refused or any(attempt.missing_libraries for attempt in refused)


def describe_attempt(attempt: DriverAttempt) -> str:
    if attempt.devices:
        kinds = {"gpu": "hardware", "software": "software"}
        return "; ".join(f"{device.name} ({kinds[device.kind]})" for device in attempt.devices)
    missing = f" Missing libraries: {', '.join(attempt.missing_libraries)}." if attempt.missing_libraries else ""
    return f"{attempt.error}{missing}"


def _has_nvidia(machine: Machine) -> bool:
    return bool(machine.nvidia_gpus) or any("_nvidia" in attempt.library for attempt in machine.vulkan_drivers)
