"""Commands end with their own exit code and cause, whatever surrounds them."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from reporting.cli.common import show
from reporting.cli.main import app
from reporting.commands.failures import failure_of
from reporting.results.store import save_results
from tests.synthetic import judged

AS_WINDOWS = "import signal, sys; sys.platform = 'win32'; del signal.SIGHUP\n"


@pytest.mark.parametrize(("words", "code"), [("--help", 0), ("check smoke", 0), ("check smoke -p repeats=0", 2)])
def test_a_closed_pipe_does_not_change_the_exit_code(words, code):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        assert subprocess.call([sys.executable, "-m", "reporting", *words.split()], stdout=pipe, stderr=pipe) == code


def test_render_names_a_folder_that_it_cannot_write_to(tmp_path, monkeypatch):
    def refuse(path, *_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))

    save_results(judged(), tmp_path / "results.json")
    monkeypatch.setattr(Path, "write_text", refuse)  # Permissions would not stop root.
    outcome = CliRunner().invoke(app, ["render", str(tmp_path)])
    assert outcome.exit_code == 2
    assert str(tmp_path) in outcome.stderr and "Read-only file system" in outcome.stderr


@pytest.mark.parametrize(
    "words",
    [
        "check loop",
        "check loop/a.yaml",
        "check smoke -p audio=loop",
        "check smoke -p model=loop/../a",
        "run smoke --out loop",
        "render loop",
        "compare loop loop",
        "merge loop --out merged",
        "site loop --out site",
        "ship loop --out app",
        "unpack loop",
        "init loop",
    ],
)
def test_a_loop_of_links_is_bad_input(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loop").symlink_to("loop")
    outcome = CliRunner().invoke(app, words.split())
    assert outcome.exit_code == 2 and "loop" in outcome.stderr


def test_advice_names_the_command_as_it_was_typed(monkeypatch, capsys):
    monkeypatch.setenv("PARAKEET_REPORT_LAUNCHER", "./parakeet-report")
    show("parakeet-report 1.0 says: run `parakeet-report run decide`.")
    assert capsys.readouterr().out == "parakeet-report 1.0 says: run `./parakeet-report run decide`.\n"
    monkeypatch.setenv("PARAKEET_REPORT_LAUNCHER", "/my clone/parakeet-report")
    show("./parakeet-report run decide")
    assert capsys.readouterr().out == "'/my clone/parakeet-report' run decide\n"


def test_a_huge_results_file_is_refused_unread(tmp_path):
    with (tmp_path / "results.json").open("wb") as file:
        file.truncate(1_200_000_000)
    outcome = CliRunner().invoke(app, ["render", str(tmp_path)])
    assert outcome.exit_code == 2 and "1,200 MB, and the limit is 500 MB" in outcome.stderr


def test_any_other_refused_file_is_named_in_words():
    error = PermissionError(errno.EACCES, "Permission denied", "/cache/exports")
    assert failure_of(error, "run").message == "/cache/exports cannot be used: Permission denied."


def test_windows_is_refused_in_one_line():
    command = AS_WINDOWS + "import runpy; runpy.run_module('reporting', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", command, "--help"], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 3 and "WSL" in line
    done = subprocess.run(
        [sys.executable, "-c", AS_WINDOWS + "from reporting import run"], capture_output=True, text=True
    )
    assert "MissingRequirement" in done.stderr and "WSL" in done.stderr
