import os
import time

import pytest


@pytest.mark.parametrize(("event", "code"), [("pull_request", 0), ("pull_request_target", 2), ("workflow_run", 2)])
def test_a_fork_is_measured_only_where_the_job_has_no_secrets(runner, event, code):
    runner.trigger(event, "stranger/backend")
    done = runner.step("prepare")
    assert done.returncode == code
    assert "must not run a fork's code" in done.stdout if code else runner.outputs["folder"] == str(runner.run_folder())


def test_a_name_that_is_no_folders_name_is_refused(runner):
    done = runner.step("prepare", name="cpu/arm")
    assert done.returncode == 2 and "The input `name`" in done.stdout


def test_bad_parameters_reach_the_summary_and_the_comment(runner, github):
    done = runner.step("measure", profile="smoke", params="seed=1\n\n repeets=3\nlimit=0", strict="true")
    assert done.returncode == 2 and len(done.stdout.splitlines()) == 1 and done.stdout.startswith("::error::")
    runner.step("conclude")
    runner.comment()
    assert runner.outputs == {"verdict": "FAIL"}
    for text in ((runner.folder / "job-summary.md").read_text(), github.comments[0]["body"]):
        assert text.startswith("**FAIL**") and "Did you mean 'repeats'?" in text and "limit" in text


def test_the_run_gets_both_sides_and_its_exit_code_is_the_steps(runner):
    done = runner.step("measure", profile="smoke", base="old/python", head="new/python", strict="true")
    assert "run smoke -p pair.base=old/python -p pair.head=new/python --strict --out" in done.stdout
    assert done.returncode == 3 and "python" in (runner.run_folder() / "summary.md").read_text()


def test_a_hosted_cache_keeps_what_the_run_used_and_is_named_for_it(runner):
    exports, snapshot = runner.folder / "cache" / "exports", runner.folder / "hub" / "models--a--b" / "snapshots" / "1"
    runner.environment = {
        "RUNNER_ENVIRONMENT": "github-hosted",
        "PARAKEET_REPORT_CACHE": exports.parent,
        "HF_HUB_CACHE": runner.folder / "hub",
    }
    used, stale, new = (exports / f"{digit * 24}.partial" for digit in "012")
    for folder in (used, stale, snapshot):
        folder.mkdir(parents=True)
    os.utime(stale, (0, 0))
    runner.leave_summary("# Title\n\n**UNDECIDED**: noise")

    def outputs():
        runner.step("conclude", started=time.time() - 600)
        return runner.outputs

    first = outputs()
    assert (first["verdict"], first["models"], stale.exists()) == ("UNDECIDED", "", False)
    (snapshot / "model.safetensors").touch()
    second = outputs()
    assert second["models"] and second["exports"] == first["exports"] != ""
    new.mkdir()
    assert outputs()["exports"] != first["exports"]
