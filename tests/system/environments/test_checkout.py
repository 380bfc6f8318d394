import os
import shutil
import subprocess
import sys

import pytest

from reporting.system.paths import PACKAGE

PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "stand-in"
version = "1"

[project.optional-dependencies]
pinned = ["torch==2.13.0"]
torch-cuda = ["torch!=2.13.0+cpu"]
onnx = ["onnxruntime"]
"""
BACKEND = """
import pathlib, shutil
def build_editable(folder, *_, **__):
    return pathlib.Path(shutil.copy(next(pathlib.Path().glob("*.whl")), folder)).name
build_wheel = build_editable
"""


@pytest.fixture
def clone(tmp_path):
    root = tmp_path / "a clone"
    shutil.copytree(PACKAGE.parent / "scripts", root / "scripts")
    (root / "reporting").symlink_to(PACKAGE)
    (root / "pyproject.toml").write_text(PROJECT)
    (root / "backend.py").write_text(BACKEND)
    return root


def set_up(clone, extras, python=sys.executable):
    command = [clone / "scripts" / "set-up", extras]
    return subprocess.run(command, env=os.environ | {"PYTHON": str(python)}, capture_output=True, text=True)


def test_set_up_is_brief_takes_the_cpu_torch_and_survives_a_failed_extra(clone, wheels, installed, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    extras = {"pinned": "torch==2.13.0", "torch-cuda": "torch!=2.13.0+cpu", "onnx": "onnxruntime"}
    lines = [f"{need} ; extra == '{extra}'\nProvides-Extra: {extra}" for extra, need in extras.items()]
    wheels("stand-in", "1", lines, folder=clone)
    wheels("torch", "2.13.0")
    wheels("torch", "2.13.0+cpu")

    first = set_up(clone, "pinned")
    assert (first.returncode, first.stdout) == (0, ""), first.stderr
    assert len(first.stderr.splitlines()) <= 6
    assert "Successfully installed" in (clone / ".venv" / "set-up.log").read_text()
    assert "torch-2.13.0+cpu" in installed(clone / ".venv")

    offline = set_up(clone, "pinned,onnx")
    assert offline.returncode == 3
    assert "No matching distribution found for onnxruntime" in offline.stderr
    assert set_up(clone, "pinned").stderr == ""

    assert set_up(clone, "pinned,torch-cuda").returncode == 0
    assert "torch-2.13.0" in installed(clone / ".venv")


@pytest.mark.parametrize("version", ["3.10.13", "3.15.0"])
def test_other_pythons_are_refused_by_name(clone, version):
    python = clone / "python"
    python.write_text(f"#!/bin/sh\necho {version}\n")
    python.chmod(0o755)
    refused = set_up(clone, "pinned", python)
    assert refused.returncode == 3
    assert f"is Python {version}" in refused.stderr and "3.11, 3.12, 3.13 or 3.14" in refused.stderr
    assert not (clone / ".venv").exists()


def test_without_a_gpu_run_gpu_sets_nothing_up(clone, wheels):
    command = shutil.copy(PACKAGE.parent / "parakeet-report", clone)
    hidden = {"PYTHON": sys._base_executable, "CUDA_VISIBLE_DEVICES": "", "VK_DRIVER_FILES": str(clone / "none.json")}
    refused = subprocess.run([command, "run", "gpu"], env=os.environ | hidden, capture_output=True, text=True)
    assert refused.returncode == 3
    assert "no GPU" in refused.stderr and "install NVIDIA's driver" in refused.stderr
    assert not (clone / ".venv").exists()
