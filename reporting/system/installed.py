"""What this interpreter has installed, without importing it."""

from importlib import metadata


def own_version(package: str) -> str:
    """Empty if the package is absent."""
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""


def has_cpu_torch() -> bool:
    return own_version("torch").endswith("+cpu")
