import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

import reporting
from reporting.cli.action.__main__ import STEPS
from reporting.results.store import RECORDINGS

ROOT = Path(__file__).resolve().parents[3]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def test_only_the_comment_step_gets_the_token_and_never_for_a_fork():
    (step,) = [step for step in ACTION["runs"]["steps"] if "token" in yaml.dump(step).lower()]
    assert step["run"].endswith("reporting.cli.action comment")
    assert "head.repo.full_name == github.repository" in step["if"]


def test_the_action_runs_every_step_and_keeps_inputs_out_of_its_scripts():
    scripts = "\n".join(step.get("run", "") for step in ACTION["runs"]["steps"])
    assert re.findall(r"-m reporting\.cli\.action (\w+)", scripts) == list(STEPS) and "${{" not in scripts
    assert set(re.findall(r"inputs\.([\w-]+)", yaml.dump(ACTION["runs"]))) == set(ACTION["inputs"])


def test_the_upload_leaves_out_what_is_private():
    (step,) = [step["with"] for step in ACTION["runs"]["steps"] if step.get("id") == "upload"]
    assert RECORDINGS.startswith(".") and step["include-hidden-files"] is False
    assert re.fullmatch(r"!.*/params\.yaml", step["path"].splitlines()[1])


@pytest.mark.parametrize(("present", "code"), [("python3.12", 0), ("uv", 0), ("nothing", 3)])
def test_a_python_that_is_there_is_taken_and_otherwise_uvs(tmp_path, present, code):
    assert "setup-python" not in yaml.dump(ACTION)
    scripts = {"python3": "exit 1", present: f'shift $(($# - 3)); exec "{sys.executable}" "$@"'}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "outputs").touch()
    settings = dict.fromkeys(("PATH", "RUNNER_TEMP"), tmp_path) | {"GITHUB_OUTPUT": tmp_path / "outputs"}
    assert subprocess.call([shutil.which("bash"), ROOT / ".github" / "find-python"], env=settings) == code
    assert (tmp_path / "outputs").read_text() == ("" if code else f"path={sys.executable}\n")


def test_init_writes_workflows_that_fit_the_action(tmp_path):
    reporting.init(tmp_path)
    assert not (tmp_path / ".github").exists()
    with pytest.raises(reporting.BadInput, match="OWNER/REPOSITORY@REF"):
        reporting.init(tmp_path, action="no-version/given")
    reporting.init(tmp_path, action="org/tool@v1")
    files = [tmp_path / ".github" / "workflows" / name for name in ("parakeet.yml", "parakeet-comment.yml")]
    check, relay = (yaml.safe_load(file.read_text()) for file in files)
    step = check["jobs"]["check"]["steps"][-1]
    assert step["uses"] == "org/tool@v1" and set(step["with"]) <= set(ACTION["inputs"])
    assert relay[True]["workflow_run"]["workflows"] == [check["name"]]  # YAML reads `on` as true.
    assert relay["jobs"]["comment"]["steps"] == [{"uses": "org/tool/.github/actions/comment@v1"}]
    assert set(reporting.init(tmp_path, action="org/tool@v1").values()) == {"unchanged"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="no actionlint")
def test_the_workflows_pass_actionlint():
    files = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("reporting/cli/action/workflows/*.yml")]
    subprocess.run(["actionlint", *files], cwd=ROOT, check=True)


def test_runs_that_publish_at_once_or_twice_are_each_kept_once(tmp_path):
    def git(*words):
        return subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    def keep(name):
        clone = tmp_path / name
        git("clone", "origin", name)
        for file in ("results.json", "report.html"):
            (clone / file).write_text(name)
        for _ in range(2):
            subprocess.run([ROOT / ".github" / "keep-history", ".", name], cwd=clone, check=True)

    git("init", "--bare", "origin")
    with ThreadPoolExecutor() as pool:
        list(pool.map(keep, "abc"))
    assert git("-C", "origin", "rev-list", "--count", "report-history").strip() == "3"
    assert [git("-C", "origin", "show", f"report-history:{name}/results.json") for name in "abc"] == list("abc")
