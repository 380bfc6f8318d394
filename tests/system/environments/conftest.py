"""Stand-in wheels of a few bytes, and a pip that sees nothing else."""

import os
from zipfile import ZipFile

import pytest


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """Writes a wheel, by default into the only folder that pip looks in."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    (tmp_path / "wheels").mkdir()
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
    monkeypatch.setenv("PARAKEET_REPORT_TORCH_INDEX", "")
    monkeypatch.setenv("PARAKEET_REPORT_CACHE", str(tmp_path / "cache"))

    def write(name, version, requires=(), files=(), folder=tmp_path / "wheels"):
        stem = f"{name.replace('-', '_')}-{version}"
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        contents = dict.fromkeys(files, "") | {
            f"{stem}.dist-info/METADATA": "\n".join([*lines, *(f"Requires-Dist: {each}" for each in requires), ""]),
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{stem}.dist-info/RECORD": "",
        }
        contents[f"{stem}.dist-info/RECORD"] = "".join(f"{file},,\n" for file in contents)
        folder.mkdir(parents=True, exist_ok=True)
        with ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
            for file, text in contents.items():
                wheel.writestr(file, text)
        return folder / f"{stem}-py3-none-any.whl"

    return write


@pytest.fixture
def published(wheels):
    """ExecuTorch 1.6.0 as PyPI has it, where torch brings CUDA."""
    wheels("executorch", "1.6.0", ["torch==2.15.0", "numpy>=2"])
    wheels("torch", "2.15.0", ["nvidia-cublas"])
    for name, version in [("numpy", "2.4.0"), ("nvidia-cuda-runtime", "13.0.1"), ("nvidia-cublas", "13.0")]:
        wheels(name, version)
    wheels("safetensors", "0.8.0")


@pytest.fixture
def installed():
    return lambda folder: {path.stem for path in folder.glob("lib/*/site-packages/*.dist-info")}
