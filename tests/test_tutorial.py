"""The tutorial's commands, letter for letter, with the stand-in model in its two profiles."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_tutorial_ends_in_an_app_that_transcribes(tmp_path):
    commands = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    launcher = tmp_path / "parakeet-report"
    launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m reporting "$@"\n')
    launcher.chmod(0o755)
    (tmp_path / "params").mkdir()
    for profile in ("quick", "decide"):
        cheaper = "model: tiny, variants: [torch-fp32, xnnpack-fp32], repeats: 1, processes: 1, contest: false"
        (tmp_path / "params" / f"{profile}.yaml").write_text(f"{{extends: {ROOT}/params/{profile}.yaml, {cheaper}}}")
    (tmp_path / "my-recordings").mkdir()
    for clip in ("austen-0880.flac", "austen-0930.flac"):
        shutil.copy(ROOT / "reporting" / "corpus" / "sample" / clip, tmp_path / "my-recordings")
    # pip has no index here, so the app's environment finds its requirements among the tests' own.
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "PYTHONPATH": sysconfig.get_path("purelib")}
    for block in commands:
        done = subprocess.run(
            ["bash", "-ec", block], cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
        )
        assert done.returncode == 0, block + done.stdout + done.stderr

    import reporting

    measured = reporting.load(tmp_path / "output" / "decide").results.variants[1].transcripts
    assert (tmp_path / "output" / "quick" / "report.html").is_file()
    for line, clip in zip(done.stdout.splitlines()[-2:], ("austen-0880", "austen-0930"), strict=True):
        assert line and set(measured[clip].split()) & set(line.split())
