import json
from copy import deepcopy
from dataclasses import asdict

import pytest

from reporting.results.migrations import migrate
from tests.synthetic import judged


@pytest.fixture
def stored():
    return json.loads(json.dumps(asdict(judged())))


def test_todays_results_stay_as_they_are(stored):
    assert migrate(deepcopy(stored)) == stored


def test_limits_that_were_only_spelt_out_are_not_the_users_own(stored):
    accuracy = {"max_wer": None, "max_wer_increase": 0.01, "max_disagreement": 0.05, "floor_words": 2, "budget": 0.005}
    stored["params"] |= {"accuracy": accuracy, "gate": {"latency": 0.05, "size": 0.01, "memory": 0.1, "wer": 0.005}}
    assert [migrate(stored)["params"][key]["prove"] for key in ("accuracy", "gate")] == [[], []]


def test_state_that_was_kept_in_sentences_becomes_fields(stored):
    del stored["shards"], stored["variants"][0]["timings"][0]["busy"]
    stored["warnings"] = ["Shards are missing, and so are their variants: 2/3.", "The CPU was busy: 1.3 of 2 cores."]
    stored["failure"] = {"stage": "run", "message": "The run has not finished. It is still going.", "exit_code": 1}
    stored["variants"][1] |= {"status": "failed", "error": "Not measured: the run did not get that far."}
    migrate(stored)
    assert (stored["shards"], stored["failure"]["unfinished"]) == (["1/3", "3/3"], True)
    assert (stored["variants"][0]["timings"][0]["busy"], stored["variants"][1]["status"]) == (True, "skipped")


def test_a_merged_variant_keeps_its_checks_against_its_base(stored):
    variant = stored["variants"][1]
    del variant["base_checks"]
    variant["checks"].append(gated := variant["checks"][0] | {"name": "latency against base"})
    assert migrate(stored)["variants"][1]["base_checks"] == [gated]


def test_a_runtime_that_is_known_to_be_wrong_now_fails_its_variant(stored):
    stored["variants"][2]["warnings"] = ["ExecuTorch 1.4.1's Vulkan runtime gives wrong 8da4w results, on long audio."]
    assert [variant["status"] for variant in migrate(stored)["variants"]] == ["ok", "ok", "failed"]


def test_a_variant_that_the_runs_failure_stopped_did_not_crash(stored):
    stored["failure"] = {"stage": "device", "message": "xnnpack-fp32: No device.", "exit_code": 3}
    for variant, error in zip(stored["variants"][1:], ["No device.", "It crashed."], strict=True):
        variant.update(status="failed", error=error)
    assert [variant["status"] for variant in migrate(stored)["variants"]] == ["ok", "skipped", "failed"]
