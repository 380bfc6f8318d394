import os
import subprocess
import sys

import pytest

from reporting.commands import housekeeping
from reporting.system.environments.managed import Environment, provide
from reporting.system.environments.packages import requirements_in
from reporting.system.errors import BadInput, MissingRequirement
from reporting.system.progress import silent

USER = """
from reporting.system.environments.managed import Environment, provide
provide(Environment.of("1.6.0", "runtime"), lambda step: print(step, flush=True))
print("ready", flush=True)
input()
"""


def test_a_runtime_is_installed_once_and_without_torch(published, installed):
    environment, steps = Environment.of("1.6.0", "runtime"), []
    python = provide(environment, steps.append)
    assert installed(environment.folder) == {"executorch-1.6.0", "numpy-2.4.0", "nvidia_cuda_runtime-13.0.1"}
    assert "MB" in str(steps[-1])
    steps.clear()
    assert provide(environment, steps.append) == python
    assert not steps


def test_a_cpu_exporter_takes_torch_from_its_cpu_index_and_a_cuda_one_does_not(
    published, wheels, installed, tmp_path, monkeypatch
):
    build = wheels("torch", "2.15.0+cpu", folder=tmp_path / "cpu" / "torch")
    (build.parent / "index.html").write_text(f'<!DOCTYPE html><a href="{build.as_uri()}">torch</a>')
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "empty").as_uri())
    monkeypatch.setenv("PARAKEET_REPORT_TORCH_INDEX", (tmp_path / "cpu").as_uri())
    cpu, cuda = Environment.of("1.6.0", "exporter"), Environment.of("1.6.0", "gpu-exporter")
    lines = requirements_in(provide(cpu, silent))
    assert installed(cpu.folder) == {"executorch-1.6.0", "torch-2.15.0+cpu", "numpy-2.4.0", "safetensors-0.8.0"}
    assert "torch==2.15.0  # 2.15.0+cpu" in lines

    wheels("torch", "2.15.0+cpu")
    provide(cuda, silent)
    assert {"torch-2.15.0", "nvidia_cublas-13.0"} <= installed(cuda.folder)


def test_without_a_cpu_build_the_usual_torch_is_taken_and_that_is_said(published, installed):
    environment, steps = Environment.of("1.6.0", "exporter"), []
    provide(environment, steps.append)
    assert "torch-2.15.0" in installed(environment.folder)
    assert any("No CPU build of torch 2.15.0" in str(step) for step in steps)


def test_a_wheel_is_known_by_its_bytes_and_recorded_without_its_path(published, wheels, tmp_path, monkeypatch):
    def build(*files):
        wheel = wheels("executorch", "1.7.0a0+abc", ["torch==2.15.0", "numpy"], files, tmp_path / "pull request")
        return Environment.of(str(wheel), "runtime")

    linked = build("executorch/extension/pybindings/_portable_lib.so")
    assert (linked.purpose, linked.release.torch) == ("exporter", "2.15.0")
    first, second = build("executorch/one.py"), build("executorch/other.py")
    assert first.folder != second.folder

    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    lines = requirements_in(provide(second, silent))
    assert lines[2:] == ["executorch==1.7.0a0+abc  # executorch-1.7.0a0+abc-py3-none-any.whl", "numpy==2.4.0"]


def test_what_is_not_a_wheel_of_executorch_is_bad_input(wheels, tmp_path):
    (tmp_path / "cut.whl").write_text("half")
    with pytest.raises(BadInput, match="cannot be read as a wheel"):
        Environment.of(str(tmp_path / "cut.whl"), "runtime")
    with pytest.raises(BadInput, match="not a wheel of ExecuTorch"):
        Environment.of(str(wheels("numpy", "2.4.0")), "runtime")


def test_offline_the_error_says_what_to_fetch_and_nothing_is_left(wheels):
    environment = Environment.of("1.6.0", "runtime")
    with pytest.raises(MissingRequirement, match=r"(?s)No matching.*pip download .*executorch==1.6.0.*PIP_FIND_LINKS"):
        provide(environment, silent)
    assert not environment.folder.exists()


def test_what_a_killed_run_left_is_replaced(published, installed):
    environment = Environment.of("1.6.0", "runtime")
    site = environment.folder / "lib" / f"python3.{sys.version_info[1]}" / "site-packages"
    (site / "half-1.0.dist-info").mkdir(parents=True)
    assert [stored.finished for stored in housekeeping.cache().environments] == [False]
    provide(environment, silent)
    assert "half-1.0" not in installed(environment.folder)


def test_two_runs_make_it_once_and_pruning_waits_for_both_to_end(published):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    users = [subprocess.Popen([sys.executable, "-c", USER], **pipes) for _ in range(2)]
    lines = [line for user in users for line in iter(lambda user=user: user.stdout.readline() or "ready\n", "ready\n")]
    assert sum(line.startswith("Made") for line in lines) == 1
    for user in users:
        assert housekeeping.prune() == 0
        [stored] = housekeeping.cache().environments
        user.communicate("\n")
    assert housekeeping.prune(older_than_days=1) == 0
    assert housekeeping.prune() == stored.size_bytes > 0
    assert housekeeping.cache().environments == []
