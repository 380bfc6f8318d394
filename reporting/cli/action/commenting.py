"""Keeps one comment on a pull request up to date. Only this step holds a token, and it runs nothing of the change."""

import os
from functools import partial
from typing import Any

from reporting.cli.action.api import Api, Refused, with_retries
from reporting.cli.action.job import Head, Job, annotate, given
from reporting.system.errors import ReportError

# GitHub takes 65,536 characters. The rest is room for the footer.
LONGEST_SUMMARY = 60_000


def comment(job: Job) -> None:
    if job.head is None:
        return
    try:
        api = Api(os.environ["GITHUB_API_URL"], given("token"))
        # After a wait it looks again, since the comment may have arrived, or a newer commit.
        print(with_retries(partial(_post, api, job, job.head, _own_login(api))))
    except ReportError as error:
        remedy = " The job needs the permission `pull-requests: write`." if isinstance(error, Refused) else ""
        message = f"The comment was not posted. {error}{remedy}"
        if job.event == "workflow_run":
            raise ReportError(message) from error
        annotate("warning", message)  # The check's outcome is the measurement's alone.


def _post(api: Api, job: Job, head: Head, login: str | None) -> str:
    issues, numbers = f"/repos/{job.repository}/issues", _pull_requests(api, job, head)
    if not numbers:
        return f"No comment: {head.commit[:10]} is no longer the head of an open pull request."
    body = _body(job, head)

    def is_ours(found: Any) -> bool:
        """Anybody can copy the marker into a comment of their own."""
        author = found["user"] or {}
        by_us = author.get("login") == login if login else author.get("type") == "Bot"
        return by_us and found["body"].rstrip().endswith(_marker(job))

    posted = []
    for number in numbers:
        if earlier := next(filter(is_ours, api.each(f"{issues}/{number}/comments")), None):
            posted.append(api.send("PATCH", f"{issues}/comments/{earlier['id']}", body=body))
        else:
            posted.append(api.send("POST", f"{issues}/{number}/comments", body=body))
    return "\n".join(f"Comment: {each['html_url']}" for each in posted)


def _pull_requests(api: Api, job: Job, head: Head) -> list[int]:
    """Asked of GitHub, never read from the artifact. A slow run of an old commit must not replace a newer result."""
    pulls = f"/repos/{job.repository}/pulls"
    if head.number:
        found = [api.get(f"{pulls}/{head.number}")]
    else:
        found = list(api.each(pulls, state="open", head=f"{head.repository.partition('/')[0]}:{head.branch}"))
    return [pull["number"] for pull in found if pull["head"]["sha"] == head.commit]


def _own_login(api: Api) -> str | None:
    """None for a workflow's or an app's token, which has no user and writes as a bot."""
    try:
        return str(api.get("/user")["login"])
    except Refused:
        return None


def _body(job: Job, head: Head) -> str:
    summary = job.summary.strip()
    if len(summary) > LONGEST_SUMMARY:
        summary = summary[:LONGEST_SUMMARY].rsplit("\n", 1)[0] + "\n\nThe rest is in the job's summary."
    verdict, _, rest = summary.partition("\n\n")
    blocks = [
        "<sub>This text comes from a job that ran the fork's code.</sub>" if job.from_fork else "",
        verdict,
        f"This judged commit {head.commit}, and says nothing of any later one.",
        rest,
        f"The full report is the artifact `{job.name}` of [this run]({job.address}).",
        _marker(job),
    ]
    return "\n\n".join(filter(None, blocks))


def _marker(job: Job) -> str:
    return f"<!-- parakeet-report: {job.name} -->"
