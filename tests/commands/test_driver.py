"""Faults of the whole command. A small notebook stands in for the first stage, so that nothing is exported."""

import errno
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

import reporting
from reporting.commands.request import params_of, request_for
from reporting.config.load import dump_params, load_params
from reporting.notebook.reading import STAGE_NOTEBOOKS
from reporting.results.store import load_results
from tests.notebook.files import PARAMETERS, write_notebook

BUSY = """import pathlib, time
from reporting.system.children import spawn
child = spawn(["sleep", "600"])
pathlib.Path("started").touch()
time.sleep(600)"""


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_every_child_and_leaves_a_failed_report(tmp_path, earlier_run, number):
    write_notebook(tmp_path / "books" / STAGE_NOTEBOOKS[0], PARAMETERS, BUSY)
    words = [sys.executable, "-m", "reporting", "run", "smoke", "--notebooks", "books", "--out", "out"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as victim:
        try:
            wait_until((tmp_path / "started").exists)
            children = psutil.Process(victim.pid).children(recursive=True)
            with pytest.raises(reporting.BadInput, match="Another command is writing"):
                reporting.run("smoke", out=earlier_run)
            victim.send_signal(number)
            errors = victim.communicate(timeout=120)[1]
        finally:
            victim.kill()
    assert len(children) == 4  # The kernel and its child, each with its watcher.
    wait_until(lambda: not any(map(alive, children)), 10)
    results = load_results(earlier_run)
    cause = "killed" if number == signal.SIGKILL else number.name
    assert victim.returncode == (-number if number == signal.SIGKILL else 128 + number) and "Traceback" not in errors
    assert cause in results.failure.message and cause in (earlier_run / "report.html").read_text()
    assert {variant.status for variant in results.variants} == {"skipped"}
    assert [file.read_text() for file in tmp_path.glob(".out.earlier/*/report.html")] == ["earlier pass"]


def test_notebooks_that_write_no_report_do_not_pass(tmp_path, earlier_run):
    for name in STAGE_NOTEBOOKS:
        write_notebook(tmp_path / "books" / name, PARAMETERS)
    (earlier_run / "params.yaml").write_text(dump_params(load_params("smoke", {"title": "Again"})))
    run = reporting.run(earlier_run / "params.yaml", out=earlier_run, notebooks=tmp_path / "books")
    assert run.exit_code == 2 and "without calling report()" in load_results(earlier_run).failure.message
    assert load_params(earlier_run / "params.yaml").title == "Again"


def test_a_full_disk_is_named_even_when_the_report_does_not_fit(tmp_path, earlier_run, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_notebook(tmp_path / "books" / STAGE_NOTEBOOKS[0], PARAMETERS)
    monkeypatch.setattr("reporting.notebook.execution.write_text", no_space)
    monkeypatch.setattr("reporting.present.write.write_report", no_space)
    assert reporting.run("smoke", out=earlier_run, notebooks=tmp_path / "books").exit_code == 1
    for name in ("report.html", "summary.md", "results.json"):
        assert "The disk is full" in (earlier_run / name).read_text()


@pytest.mark.parametrize(
    "start",
    [
        lambda out: reporting.run("smoke", ["repeets=3"], out),
        lambda out: reporting.run("smoke", out=out, shard="0/2"),
        lambda out: reporting.run("smoke", out=out, notebooks=out.parent),
        lambda out: reporting.merge([out.parent / "gone"], out),
        lambda out: reporting.unpack(out.parent / "gone", out),
    ],
)
def test_bad_input_still_withdraws_the_earlier_pass(tmp_path, earlier_run, start):
    with pytest.raises(reporting.BadInput):
        start(earlier_run)
    assert not list(earlier_run.glob("[!.]*"))
    assert load_results(next(tmp_path.glob(".out.earlier/*"))).title == "Earlier"


def test_the_recorded_command_repeats_a_python_callers_overrides():
    overrides = {"title": 'Night "2"', "repeats": 7, "variants": ["torch-fp32"], "accuracy": {"max_wer": 0.1}}
    request = request_for("smoke", overrides)
    _, _, profile, *flags = shlex.split(request.command)
    assert load_params(profile, flags[1::2]) == params_of(request)
