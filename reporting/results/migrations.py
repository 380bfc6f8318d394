"""The only module that knows what earlier releases stored. Each step leaves today's files as they are."""

import re
from contextlib import suppress
from typing import Any

Stored = dict[str, Any]

_FIRST_LIMITS = {
    "accuracy": {"max_wer", "max_wer_increase", "max_disagreement", "floor_words", "budget"},
    "gate": {"latency", "size", "memory", "wer"},
}
_NO_VULKAN = re.compile(r"No hardware Vulkan device was found\.$", re.MULTILINE)
_NO_VULKAN_ADVICE = re.compile(r"\n(To install the|Install the Vulkan|A container also|Without a GPU,) .*")


def migrate(stored: Stored) -> Stored:
    """A results file in today's shape, changed in place. What is damaged is left for validation to name."""
    for step in (_limits, _busy_samples, _stopped_run, _shards, _public_clips, _calibration, _runners, _terms, _gates):
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            step(stored)
    return stored


def migrate_params(params: Stored) -> Stored:
    """The first resolved parameters spelt out every limit, with no `prove` to say that none was the user's own."""
    if all(isinstance(params.get(key), dict) and params[key].keys() == keys for key, keys in _FIRST_LIMITS.items()):
        return params | {key: params[key] | {"prove": []} for key in _FIRST_LIMITS}
    return params


def _limits(stored: Stored) -> None:
    stored["params"] = migrate_params(stored["params"])


def _busy_samples(stored: Stored) -> None:
    """One warning stood for the whole run."""
    for start, records, key in (
        ("The CPU was busy", "timings", "busy"),
        ("Another process was using the GPU", "processes", "gpu_shared"),
    ):
        if any(warning.startswith(start) for warning in stored["warnings"]):
            for record in (record for variant in stored["variants"] for record in variant[records]):
                record.setdefault(key, True)


def _stopped_run(stored: Stored) -> None:
    """A variant that the run's own failure had kept from running could be marked as failed."""
    cause = (stored["failure"] or {}).get("message", "")
    for variant in stored["variants"]:
        if variant["error"] and (variant["error"].startswith("Not measured") or variant["error"] in cause):
            variant["status"] = "skipped"
        variant["error"] = variant["error"] and _with_next_step(variant["error"])
    if failure := stored["failure"]:
        failure.setdefault("unfinished", failure["message"].startswith("The run has not finished."))
        failure["message"] = _with_next_step(failure["message"])


def _with_next_step(message: str) -> str:
    """The refusal of Vulkan ended by advising an install, even on a machine with no GPU."""
    step = "Use a machine with a GPU. If this one has one, `parakeet-report doctor` shows what it lacks."
    advised, found = _NO_VULKAN.subn(rf"\g<0> {step}", message)
    return _NO_VULKAN_ADVICE.sub("", advised) if found else message


def _shards(stored: Stored) -> None:
    """A merge named the shards that it lacked in a warning, and did not list those that it had."""
    for warning in [each for each in stored["warnings"] if each.startswith("Shards are missing")]:
        missing = re.findall(r"\d+/\d+", warning)
        total = int(missing[0].partition("/")[2])
        every = (f"{index}/{total}" for index in range(1, min(total, 10_000) + 1))
        stored.setdefault("shards", [shard for shard in every if shard not in missing])
        stored["warnings"].remove(warning)


def _public_clips(stored: Stored) -> None:
    for clip in stored["clips"]:
        clip.setdefault("public", str(stored["params"]["audio"]).partition(":")[0] in ("sample", "librispeech"))


def _calibration(stored: Stored) -> None:
    """The clips that guided a variant were not listed, but its parameters show whether they are those scored."""
    params = stored["params"]
    if (params.get("calibration") or "sample") == params["audio"]:
        for calibration in filter(None, (variant.get("calibration") for variant in stored["variants"])):
            calibration.setdefault("clip_hashes", [clip["sha256"] for clip in stored["clips"]])


def _runners(stored: Stored) -> None:
    for variant in stored["variants"]:
        variant.setdefault("outputs_checked", not variant["runtime"].get("runner", "").startswith("parakeet_"))
        # A runtime that was known to give wrong results was only warned of.
        if wrong := [each for each in variant["warnings"] if "'s Vulkan runtime gives wrong 8da4w results" in each]:
            variant.update(status="failed", error=wrong[0])


def _terms(stored: Stored) -> None:
    """A human transcript was called a reference too, and an undecided check was a pass that said so."""
    stored["warnings"] = [each.replace("reference transcript", "human transcript") for each in stored["warnings"]]
    for check in (check for variant in stored["variants"] for check in variant["checks"]):
        if "outcome" not in check and check["detail"].startswith("Inconclusive"):
            check.update(outcome="undecided", remedy="Run it again.")


def _gates(stored: Stored) -> None:
    """Only its name told that a merged variant's check was one against its base."""
    for variant in stored["variants"]:
        variant.setdefault("base_checks", [each for each in variant["checks"] if each["name"].endswith("against base")])
