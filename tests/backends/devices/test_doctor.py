import os
import shlex
import sys

import pytest

from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths, require_packages
from reporting.backends.registry import backend_named
from reporting.commands.doctor import doctor, install
from reporting.system.children import child_environment
from reporting.system.errors import MissingRequirement


def test_the_checkup_has_the_problem_the_runtimes_and_a_command_that_runs(only, lavapipe, tmp_path, monkeypatch):
    for name, script in (("apt-get", f'echo "$@" >> {tmp_path}/calls'), ("sudo", 'exec "$@"')):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    for key in ("PYTHON", "LIBRARY", "RUNNER", "HELPER"):
        monkeypatch.delenv(f"PARAKEET_REPORT_VULKAN_{key}", raising=False)
    only(lavapipe)

    checkup = doctor("hardware")
    assert checkup.device is None and "No hardware Vulkan device" in checkup.problem
    assert checkup.machine.cores >= 1 and "executorch" in checkup.machine.libraries
    assert checkup.runtimes["xnnpack"].startswith("available")
    assert "has no VulkanBackend" in checkup.runtimes["vulkan"]

    assert install(checkup) == 0
    update, installation = (tmp_path / "calls").read_text().splitlines()
    assert update == "update" and installation.startswith("install -y libvulkan1")


@pytest.mark.parametrize(
    ("runtime", "message"),
    [
        (RuntimePaths(python="/no/python"), "runtime.python names /no/python"),
        (RuntimePaths(library="/no/lib.so"), "runtime.library names /no/lib.so"),
        (RuntimePaths(python="/bin/false"), "does not load. The probe exited with status 1"),
        (RuntimePaths(python=__file__), "cannot be started: Permission denied"),
        (RuntimePaths(helper=__file__), "is not executable"),
        (RuntimePaths(adb="any"), "runtime.helper or runtime.runner"),
    ],
)
def test_a_bad_runtime_is_a_missing_requirement(runtime, message):
    with pytest.raises(MissingRequirement, match=message):
        RuntimeChecker().describe(runtime)


def test_another_interpreter_does_not_get_our_packages(tmp_path):
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nprintf "a banner"\nexec {sys.executable} -I -S "$@"\n')
    bare.chmod(0o755)
    with pytest.raises(MissingRequirement, match="No module named 'numpy'"):
        RuntimeChecker().describe(RuntimePaths(python=str(bare)))


def test_a_wheel_without_cuda_names_the_one_that_has_it():
    with pytest.raises(MissingRequirement, match=r"pip install executorch==1\.6\.0"):
        backend_named("cuda").require_registered(["XnnpackBackend"], "ExecuTorch 1.4.1")


def test_children_get_no_secrets(monkeypatch):
    secrets = ("HF_TOKEN", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY", "DB_PASSWORD")
    for name in (*secrets, "TOKENIZERS_PARALLELISM"):
        monkeypatch.setenv(name, "value")
    environment = child_environment({})
    assert not set(secrets) & set(environment) and {"TOKENIZERS_PARALLELISM", "PATH"} <= set(environment)


def test_the_advice_for_a_missing_package_names_this_interpreter_and_only_what_it_lacks():
    with pytest.raises(MissingRequirement) as refusal:
        require_packages("Mine", ["numpy", "absent-runtime"])
    assert shlex.split(str(refusal.value).partition("Run: ")[2]) == [
        sys.executable,
        "-m",
        "pip",
        "install",
        "absent-runtime",
    ]
