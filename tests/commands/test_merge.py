from copy import deepcopy
from dataclasses import replace

import pytest

from reporting.analysis.decision import decide
from reporting.analysis.findings import MissingShards
from reporting.analysis.overview import overview_of
from reporting.commands.merge import merge_results
from reporting.present.formats.records import variant_records
from reporting.present.judge import judge
from reporting.results.schema import Failure
from reporting.system.errors import BadInput
from tests.synthetic import CPU, corrupt, judged, make_results


def shards_of(results):
    reference, *others = results.variants
    return [
        judge(deepcopy(replace(results, shard=f"{index}/{len(others)}", variants=[reference, variant])))
        for index, variant in enumerate(others, 1)
    ]


def untimed(results):
    return [{k: v for k, v in row.items() if not k.startswith("speed_up")} for row in variant_records(results)]


def test_shards_merge_into_the_tables_of_one_run():
    whole = make_results()
    corrupt(whole.variants[2], 0.3)
    merged = merge_results(shards_of(whole)[::-1])
    assert untimed(merged) == untimed(judge(whole))
    assert (decide(merged).exit_code(), merged.warnings, len(merged.machines)) == (1, [], 1)


def test_a_missing_shard_leaves_the_merge_undecided_until_it_comes():
    first, second = shards_of(make_results())
    partial = merge_results([first])
    assert (partial.verdict, decide(partial).grounds[0].finding) == ("UNDECIDED", MissingShards("undecided", ["2/2"]))
    assert [(variant.name, variant.status) for variant in partial.variants][-1] == ("xnnpack-8da4w", "skipped")
    assert merge_results([partial, second]).verdict == "PASS"


@pytest.mark.parametrize(
    ("alter", "named"),
    [
        (lambda variant: variant.runtime.update(threads="1"), "threads (4 against 1)"),
        (lambda variant: variant.runtime.update(executorch="1.6.0"), "executorch (unset against 1.6.0)"),
        (lambda variant: variant.options.update(group_size=128), "group_size (32 against 128)"),
    ],
)
def test_copies_that_differ_both_stay_and_say_how(alter, named):
    other = judged(seed=1)
    other.started = "2026-01-02T00:00:00+00:00"
    alter(other.variants[2])
    merged = merge_results([judged(), other])
    assert [variant.name for variant in merged.variants].count("xnnpack-8da4w") == 2
    assert named in merged.warnings[0]


def test_merging_an_interrupted_run_is_a_failure_and_no_interruption():
    shards = shards_of(make_results())
    shards[1].failure = Failure(stage="run", message="Interrupted by SIGTERM.", exit_code=143)
    assert decide(merge_results(shards)).exit_code() == 1


def test_a_failed_copy_is_not_hidden():
    shards = shards_of(make_results())
    shards[1].variants[0].fail("crashed")
    assert merge_results(shards).variants[0].error == "crashed"


def test_a_verdict_against_a_base_survives_folding_the_base():
    whole = make_results({"xnnpack-fp32": 1, "xnnpack-fp16": 1, "xnnpack-fp32-head": 1.3})
    whole.variants[2].options["base"] = "xnnpack-fp32"
    assert merge_results(shards_of(whole)).variants[2].checks == judge(whole).variants[2].checks


def test_a_gate_against_a_folded_base_takes_the_strictest_threshold_too():
    whole = make_results({"xnnpack-fp32": 1, "xnnpack-fp16": 1, "xnnpack-fp32-head": 1.3})
    whole.variants[2].options["base"] = "xnnpack-fp32"
    strict, lenient = shards_of(whole)
    lenient.params["gate"]["latency"] = 0.5
    assert judge(lenient).verdict == "PASS"
    assert merge_results([merge_results([strict, lenient])]).verdict == "FAIL"


def test_of_two_runs_that_stopped_early_the_longer_one_stays():
    short, long = make_results(clips=60), make_results(clips=60, seed=1)
    long.started = "2026-01-02T00:00:00+00:00"
    short.params["decide_seconds"] = 60
    for variant in short.variants:
        variant.transcripts = dict(list(variant.transcripts.items())[:4])
    assert decide(merge_results([short, long])).pick.grade == "proven"


def test_devices_keep_their_own_variants_and_baselines():
    other = judged(seed=1)
    other.started = "2026-01-02T00:00:00+00:00"
    other.machines[0].cpu = "Other CPU"
    for variant in other.variants:
        variant.device = replace(CPU, name="Other CPU")
    entries = overview_of(merge_results([judged(), other])).entries
    assert [entry.place for entry in entries] == [CPU.name] * 3 + ["Other CPU"] * 3
    assert all(entry.baseline.place == entry.place for entry in entries)


@pytest.mark.parametrize(("other", "named"), [({"clips": 3}, "audio"), ({"weights": "tiny"}, "weights")])
def test_other_inputs_are_refused(other, named):
    with pytest.raises(BadInput, match=named):
        merge_results([judged(), judged(**other)])


def test_the_order_of_the_runs_changes_nothing_and_a_size_limit_stays():
    one, other = judged(), judged(seed=1)
    other.params["max_size_mb"] = 100
    merged = merge_results([one, other])
    assert merged == merge_results([other, one])
    assert {each.standing for each in decide(merged).choices[0].candidates} == {"over limit"}
