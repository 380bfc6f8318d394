"""The steps before, of and after the run. None of them is given a token."""

import hashlib
import os
import re
import shlex
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from reporting.cli.action.job import Job, append, given, set_outputs, switched_on
from reporting.commands import housekeeping, validation
from reporting.system.errors import BadInput
from reporting.system.files import write_text
from reporting.system.paths import cache_folder
from reporting.system.privacy import clean, clean_logs

_SECONDS_A_DAY = 86_400


def prepare(job: Job) -> None:
    """Says where the caches lie."""
    if job.from_fork and job.event != "pull_request":
        raise BadInput(
            f"A `{job.event}` job holds the repository's token and secrets, so it must not run a fork's code. "
            "Measure on `pull_request`, and let the comment action post the result."
        )
    set_outputs(folder=job.folder, models=HF_HUB_CACHE, exports=cache_folder("exports"), started=time.time())


def measure(job: Job) -> None:
    """Becomes `parakeet-report run`, so that the runner's signals reach it and its exit code is the step's."""
    overrides = [line.strip() for line in given("params").splitlines() if line.strip()]
    overrides += [f"pair.{side}={given(side)}" for side in ("base", "head") if given(side)]
    try:
        flags = ["--strict"] if switched_on("strict") else []
        validation.check(given("profile"), overrides)
    except BadInput as error:
        # The command writes nothing for bad input, and the pull request should still say what is wrong.
        job.folder.mkdir(parents=True, exist_ok=True)
        problems = "".join(f"    {line}\n" for line in clean(str(error)).splitlines())
        write_text(job.folder / "summary.md", f"**FAIL**: The check's parameters need correcting.\n\n{problems}")
        raise
    words = ["run", given("profile"), *(word for pair in overrides for word in ("-p", pair)), *flags]
    words += ["--out", str(job.folder)]
    print(shlex.join(["parakeet-report", *words]), flush=True)
    os.execv(sys.executable, [sys.executable, "-P", "-m", "reporting", *words])


def conclude(job: Job) -> None:
    """Writes the job's summary, and names each cache after what it holds, so that an unchanged one is not saved."""
    clean_logs(job.folder)  # A run that was killed has not done so, and the upload follows.
    append("GITHUB_STEP_SUMMARY", job.summary)
    verdict = re.search(r"\*\*(PASS|UNDECIDED|FAIL)\*\*", job.summary)
    set_outputs(verdict=verdict[1] if verdict else "FAIL")
    if os.environ.get("RUNNER_ENVIRONMENT") != "github-hosted":
        return  # The runner's own disk is the cache, and other jobs may share it.
    # Each commit of a backend makes new exports, which would soon fill the repository's share of the cache.
    housekeeping.prune((time.time() - float(given("started"))) / _SECONDS_A_DAY)
    hub = Path(HF_HUB_CACHE)
    set_outputs(
        models=_digest(str(file.relative_to(hub)) for file in hub.glob("models--*/snapshots/*/*")),
        exports=_digest(entry.key for entry in housekeeping.cache().exports),
    )


def _digest(names: Iterable[str]) -> str:
    """Empty when there is nothing to save."""
    listed = "\n".join(sorted(names))
    return listed and hashlib.sha256(listed.encode()).hexdigest()[:16]
