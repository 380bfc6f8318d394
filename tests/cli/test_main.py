import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import reporting
from reporting.cli.main import app

COMMANDS = [
    *("run", "check", "doctor", "transcribe", "diagnose", "compare", "render"),
    *("merge", "site", "ship", "pack", "unpack", "init", "cache"),
]


def command(*arguments, cwd=None, flags=(), env=None):
    words = [sys.executable, *flags, "-m", "reporting", *arguments]
    return subprocess.run(words, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, timeout=300)


def imported(done):
    return {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}


def test_help_lists_every_command_and_imports_none_of_their_work():
    done = command("--help", flags=["-Ximporttime"])
    assert all(f"  {name} " in done.stdout for name in COMMANDS)
    assert "typer" in imported(done) and not imported(done) & {"numpy", "pydantic", "papermill", "torch"}


def test_a_run_builds_no_grammar_that_jupyterlab_brought(tmp_path):
    modules = imported(command("run", "smok", cwd=tmp_path, flags=["-Ximporttime"]))
    assert "jsonschema" in modules and "lark" not in modules


def test_the_api_has_every_command():
    assert all(callable(getattr(reporting, name)) for name in COMMANDS)


def test_check_prints_resolved_parameters_without_heavy_imports():
    done = command("check", "smoke", "-p", "title=1.10", "-p", "profile=false", flags=["-Ximporttime"])
    params = json.loads(done.stdout)
    assert (params["title"], params["profile"], params["model"]) == ("1.10", False, "tiny")
    assert not imported(done) & {"torch", "executorch", "papermill", "pandas", "matplotlib"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("check smoke -p repeets=3", "repeats"),
        ("run smok", "smoke"),
        ("run smoke --shard 3/2", "I/N"),
        ("run smoke --out .", "holds other files"),
        ("pack smoke --out file", "it is a file"),
        ("render gone", "gone"),
        ("transcribe -p model=tiny file", "file"),
        ("transcribe --variant xnnpack-fp64 file", "fp32"),
        ("diagnose smoke --variant torch-fp32", "cannot be diagnosed"),
        ("diagnose smoke --variant xnnpack-fp32 --plot file", "--plot"),
        ("init file", "Cannot make"),
        ("cache --older-than 3", "--prune"),
        ("doctor --require gpu", "hardware"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(tmp_path, monkeypatch, arguments, cause):
    (tmp_path / "file").write_text("mine")
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
    assert (done.exit_code, done.stdout) == (2, "") and cause in done.stderr and "Traceback" not in done.stderr
    assert [entry.name for entry in tmp_path.iterdir()] == ["file"]


def test_cache_tells_of_decoded_audio_and_prunes_by_age(tmp_path):
    (tmp_path / "audio").mkdir()
    old, new = (tmp_path / "audio" / f"{digit * 64}.f32" for digit in "01")
    for file in (old, new):
        file.write_bytes(bytes(1000))
    os.utime(old, (0, 0))
    done = command("cache", "--prune", "--older-than", "30", "--json", env={"PARAKEET_REPORT_CACHE": str(tmp_path)})
    held = json.loads(done.stdout)
    assert (held["exports"], held["audio_files"], held["audio_bytes"]) == ([], 1, 1000)
    assert new.exists()
