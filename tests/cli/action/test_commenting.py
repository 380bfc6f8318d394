import time

import pytest

from reporting.cli.action.api import ATTEMPTS
from reporting.cli.action.commenting import comment
from reporting.cli.action.job import Head, Job
from tests.cli.action.conftest import BOT, COMMIT, REPOSITORY

PERSON = {"login": "reviewer", "type": "User"}


def bodies(github):
    return [comment["body"] for comment in github.comments]


@pytest.mark.parametrize("personal_token", [False, True])
def test_one_comment_is_kept_up_to_date_among_many(runner, github, personal_token):
    if personal_token:
        github.user = {"login": "maintainer", "type": "User"}
    for _ in range(120):
        github.add_comment("I quote it: <!-- parakeet-report: check -->", PERSON)
    others = bodies(github)
    for verdict in ("**FAIL**: slower", "**PASS**: as fast"):
        runner.leave_summary(verdict)
        assert runner.comment().returncode == 0
        *earlier, ours = bodies(github)
        assert earlier == others and ours.startswith(verdict)
    assert "a" * 40 in ours and "https://github.example/owner/backend/actions/runs/42" in ours


def test_each_check_has_a_comment_of_its_own(runner, github):
    for name in ("cpu", "cpu arm", "cpu"):
        runner.leave_summary(name, name)
        runner.comment(name=name)
    assert [body.splitlines()[0] for body in bodies(github)] == ["cpu", "cpu arm"]


def test_a_job_without_a_report_withdraws_an_earlier_pass(runner, github):
    runner.leave_summary("**PASS**")
    runner.comment()
    (runner.run_folder() / "summary.md").unlink()
    runner.comment()
    (body,) = bodies(github)
    assert body.startswith("**FAIL**: The job stopped")


@pytest.mark.parametrize("event", ["pull_request", "workflow_run"])
def test_the_result_of_a_superseded_commit_is_not_posted(runner, github, event):
    runner.trigger(event, "stranger/backend")
    github.pull["head"]["sha"] = "b" * 40
    done = runner.comment()
    assert (done.returncode, github.comments) == (0, []) and "no longer the head" in done.stdout


def test_a_forks_result_is_relayed_and_says_where_it_came_from(runner, github):
    runner.trigger("workflow_run", "stranger/backend")
    runner.leave_summary("**PASS**")
    assert runner.comment().returncode == 0
    (body,) = bodies(github)
    assert "fork's code" in body.splitlines()[0] and "**PASS**" in body and "actions/runs/41" in body


@pytest.mark.parametrize(("event", "code", "level"), [("pull_request", 0, "warning"), ("workflow_run", 1, "error")])
def test_a_missing_permission_is_named_and_does_not_change_the_checks_outcome(runner, github, event, code, level):
    runner.trigger(event, "stranger/backend")
    github.writable = False
    done = runner.comment()
    assert done.returncode == code and done.stdout.startswith(f"::{level}::") and "pull-requests: write" in done.stdout


def test_a_long_summary_is_cut_to_fit(runner, github):
    runner.leave_summary("**FAIL**\n" + "| a | b |\n" * 10_000)
    runner.comment()
    (body,) = bodies(github)
    assert "| a | b |\n\nThis judged" in body and "The rest is in the job's summary." in body


@pytest.fixture
def fail_now(runner, github, monkeypatch):
    """Posts a FAIL in this process, whose waits are recorded and not waited."""

    def post(on_wait=lambda: None):
        waits = []
        monkeypatch.setattr(time, "sleep", lambda seconds: (waits.append(seconds), on_wait()))
        runner.leave_summary("**FAIL**: slower\n\nA table")
        head = Head(COMMIT, REPOSITORY, "fix", 7)
        comment(Job("check", REPOSITORY, "pull_request", head, "", runner.run_folder()))
        return waits

    monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{github.server_port}")
    monkeypatch.setenv("INPUT_TOKEN", "stand-in")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(time, "time", lambda: 1000)
    return post


@pytest.mark.parametrize(
    ("faults", "waits"),
    [
        ([("PATCH", 429, {"Retry-After": 7})], [7]),
        ([("GET", 403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1500})], [501]),
        ([("PATCH", 403, {})] * 2, [60, 120]),
        ([("GET", 502, {}), ("GET", "lost", {}), ("PATCH", "lost", {})], [1, 2, 1]),
    ],
)
def test_an_earlier_pass_goes_after_the_waits_that_github_documents(github, fail_now, faults, waits):
    github.add_comment("**PASS**\n\n<!-- parakeet-report: check -->", BOT)
    github.faults = list(faults)
    assert fail_now() == waits
    (body,) = bodies(github)
    verdict, commit, *_ = body.split("\n\n")
    assert verdict.startswith("**FAIL**") and COMMIT in commit


def test_a_comment_whose_answer_was_lost_is_not_posted_twice(github, fail_now):
    github.faults = [("POST", "unanswered", {})]
    assert (fail_now(), len(github.comments)) == ([1], 1)


def test_a_commit_that_is_superseded_during_a_wait_is_not_posted(github, fail_now):
    github.faults = [("POST", 429, {})]
    fail_now(on_wait=lambda: github.pull["head"].update(sha="b" * 40))
    assert github.comments == []


def test_retries_end(github, fail_now, capsys):
    github.faults = [("GET", 503, {})] * 100
    assert len(fail_now()) == ATTEMPTS - 1 and "::warning::" in capsys.readouterr().out


def test_a_push_has_nothing_to_comment_on(runner, github):
    runner.trigger("push")
    assert (runner.comment().returncode, github.requests) == (0, [])
