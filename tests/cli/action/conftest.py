import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[3]
REPOSITORY, COMMIT = "owner/backend", "a" * 40
BOT = {"login": "github-actions[bot]", "type": "Bot"}


class StandIn(ThreadingHTTPServer):
    """GitHub's API for one repository with one pull request, number 7."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.comments, self.requests, self.writable, self.user = [], [], True, BOT
        # Each is (method, status, headers), for that method's next request. The status may be `lost` or `unanswered`.
        self.faults = []
        self.pull = {"number": 7, "head": {"sha": COMMIT, "label": "stranger:fix"}}

    def add_comment(self, body, user):
        number = len(self.comments) + 1
        self.comments.append({"id": number, "body": body, "user": user, "html_url": f"comment-{number}"})
        return self.comments[-1]

    def answer(self, method, path, query, content):
        self.requests.append((method, path))
        if method != "GET" and (not self.writable or len(content["body"]) > 65_536):
            return (422 if self.writable else 403), {}
        match method, path.removeprefix(f"/repos/{REPOSITORY}"):
            case "GET", "/user":
                return (403, {}) if self.user is BOT else (200, self.user)
            case "GET", "/pulls/7":
                return 200, self.pull
            case "GET", "/pulls":
                return 200, [self.pull] if query["head"] == self.pull["head"]["label"] else []
            case "GET", "/issues/7/comments":
                size, page = int(query["per_page"]), int(query["page"])
                return 200, self.comments[size * (page - 1) : size * page]
            case "POST", "/issues/7/comments":
                return 201, self.add_comment(content["body"], self.user)
            case "PATCH", route if found := re.fullmatch(r"/issues/comments/(\d+)", route):
                self.comments[int(found[1]) - 1].update(content)
                return 200, self.comments[int(found[1]) - 1]
        return 404, {}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        address, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        faults = self.server.faults
        _, fault, headers = faults.pop(0) if faults and faults[0][0] == self.command else (None, None, {})
        status, answer = fault or 401, {"message": "You have exceeded a secondary rate limit." if fault == 403 else ""}
        if self.headers["Authorization"] == "Bearer stand-in" and fault in (None, "unanswered"):
            query = dict(parse_qsl(address.query))
            status, answer = self.server.answer(self.command, address.path, query, json.loads(sent or "{}"))
        if isinstance(fault, str):
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = respond

    def log_message(self, *_):
        pass


@pytest.fixture
def github():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Runner:
    """Runs a step of the action as a job would."""

    def __init__(self, folder, github):
        self.folder, self.github, self.environment = folder, github, {}
        self.trigger("pull_request")

    def trigger(self, event, repository=REPOSITORY):
        source = {"full_name": repository}
        pull = {"pull_request": {"number": 7, "head": {"sha": COMMIT, "ref": "fix", "repo": source}}}
        run = {"id": 41, "event": "pull_request", "head_sha": COMMIT, "head_branch": "fix", "head_repository": source}
        self.event = event
        payload = {"push": {}, "workflow_run": {"workflow_run": run}}.get(event, pull)
        (self.folder / "event.json").write_text(json.dumps(payload))

    def run_folder(self, name="check"):
        return self.folder / "parakeet-report" / "runs" / name

    def leave_summary(self, text, name="check"):
        self.run_folder(name).mkdir(parents=True, exist_ok=True)
        (self.run_folder(name) / "summary.md").write_text(text)

    def step(self, step, **inputs):
        environment = {
            "PYTHONPATH": ROOT,
            "no_proxy": "127.0.0.1",
            "GITHUB_API_URL": f"http://127.0.0.1:{self.github.server_port}",
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": 42,
            "GITHUB_EVENT_NAME": self.event,
            "GITHUB_EVENT_PATH": self.folder / "event.json",
            "GITHUB_OUTPUT": self.folder / "outputs",
            "GITHUB_STEP_SUMMARY": self.folder / "job-summary.md",
            "RUNNER_TEMP": self.folder,
            "RUNNER_ENVIRONMENT": "self-hosted",
            **{f"INPUT_{name.upper()}": value for name, value in ({"name": "check"} | inputs).items()},
            **self.environment,
        }
        # -S hides the installed packages, which the comment step has to do without.
        words = [sys.executable, "-SP" if step == "comment" else "-P", "-m", "reporting.cli.action", step]
        environment = os.environ | {name: str(value) for name, value in environment.items()}
        return subprocess.run(words, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=300)

    def comment(self, **inputs):
        return self.step("comment", token="stand-in", **inputs)

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in (self.folder / "outputs").read_text().splitlines())


@pytest.fixture
def runner(tmp_path, github):
    return Runner(tmp_path, github)
