from copy import deepcopy

import pytest

from reporting.analysis.decision import decide
from reporting.analysis.overview import overview_of
from reporting.analysis.ranking import contests, frontier
from reporting.analysis.wer import Errors, count_errors, normalise
from reporting.present.judge import judge
from reporting.results.schema import Change
from tests.synthetic import SOFTWARE, corrupt, judged, kind_of, make_results


def failures(results):
    return [{kind_of(f) for f in entry.findings if f.outcome == "fails"} for entry in overview_of(results).entries]


def winner_names(results):
    return [[e.label for e in (each.leader, *each.placed("tied"))] for each in decide(results).rankings]


def test_errors_are_counted_after_the_languages_normaliser():
    assert normalise("Mr. Gray’s colour, twenty-one", "en") == normalise("mister gray's color 21", "en")
    assert normalise("Schön, Dr.!", "de") == ("schön", "dr")
    assert count_errors(tuple("abcdef"), tuple("axcefg")) == Errors(6, 1, 1, 1)
    assert count_errors((), ("a",)) == Errors(0, 0, 0, 1)


def test_figures_follow_upstreams_definitions():
    results = judged({"torch-fp32": 0.5}, process_noise=0, sample_noise=0)
    speed = overview_of(results).entries[0].speed
    assert results.variants[0].rtfx == pytest.approx(7.2 / 0.5)
    assert (speed.encoder_rate, speed.decoder_rate) == pytest.approx((90 / 0.45, 28 / 0.05))


def test_a_wrong_variant_fails_and_does_not_win_and_judging_is_idempotent():
    results = make_results(processes=3, sample_noise=0.01)
    corrupt(results.variants[2], 0.3)
    assert failures(judge(results))[2] == {"wer_increase", "disagreement"}
    assert (decide(results).exit_code(), winner_names(results)) == (1, [["xnnpack-fp32"]])
    assert judge(deepcopy(results)) == results


@pytest.mark.parametrize(("extra", "exit_code"), [(2, 0), (3, 1)])
def test_the_floor_in_words(extra, exit_code):
    results = make_results(clips=1)
    results.variants[2].transcripts["clip-0"] += " wrong" * extra
    assert decide(judge(results)).exit_code() == exit_code


@pytest.mark.parametrize("name", ["xnnpack-fp32", "xnnpack-8da4w"])
def test_a_grossly_wrong_variant_fails_alone(name):
    results = make_results({name: 1})
    corrupt(results.variants[0], 0.9)
    assert failures(results) == [{"wer"}]
    assert overview_of(results).references == []


def test_an_export_standing_in_as_reference_and_partial_labels_are_named():
    results = make_results({"xnnpack-8da4w": 1, "xnnpack-fp32": 2})
    results.clips[1].reference = None
    assert "reference is xnnpack-fp32" in judge(results).warnings[0]
    assert "7 of 8 clips" in results.warnings[1]


def test_one_empty_transcript_fails():
    results = make_results(clips=400)
    results.variants[1].transcripts["clip-3"] = ""
    assert failures(results)[1] == {"empty"}


def test_tiny_fails_on_faults_but_not_on_rounding():
    results = make_results(weights="tiny")
    corrupt(results.variants[2], 0.9)
    assert (decide(judge(results)).exit_code(), results.variants[2].wer, winner_names(results)) == (0, None, [])
    results.variants[2].non_finite_clips = ["clip-0"]
    results.variants[2].changes = [Change(clip="clip-1", phase="order", before="a", after="b")]
    corrupt(results.variants[1], 0.9)
    assert failures(results) == [set(), {"disagreement"}, {"non-finite", "order"}]


def test_random_weights_give_no_rtfx_wer_or_winner():
    results = judged(weights="random")
    assert ({(v.status, v.rtfx, v.wer) for v in results.variants}, winner_names(results)) == ({("ok", None, None)}, [])


def test_nothing_measured_is_no_pass():
    results = make_results()
    for variant in results.variants:
        variant.status = "skipped"
    assert decide(judge(results)).exit_code() == 3


def test_software_and_cold_variants_do_not_win_and_equals_tie():
    results = make_results(
        {"xnnpack-fp32": 1, "xnnpack-fp16": 1, "vulkan-fp32": 0.1, "xnnpack-8da4w": 0.1}, process_noise=0.002
    )
    results.variants[2].device = SOFTWARE
    results.variants[3].timings = [timing for timing in results.variants[3].timings if timing.phase != "warm"]
    assert sorted(*winner_names(judge(results))) == ["xnnpack-fp16", "xnnpack-fp32"]


def test_drift_that_both_felt_does_not_hide_the_winner():
    results = judged({"torch-fp32": 1.5, "xnnpack-8da4w": 1}, processes=2, drift=[0] * 5 + [0.4] * 5)
    assert [rival.place for rival in decide(results).rankings[0].rivals] == ["slower"]


@pytest.mark.parametrize(("seconds", "failed"), [(1.0, set()), (1.2, {"time_s"})])
def test_base_against_head_in_one_run(seconds, failed):
    results = make_results({"xnnpack-fp32": 1, "xnnpack-fp32-head": seconds})
    results.variants[1].options["base"] = "xnnpack-fp32"
    assert failures(results)[1] == failed
    results.variants[0].fail("crashed")
    assert (decide(judge(results)).exit_code(), results.variants[1].checks[-1].outcome) == (1, "undecided")


def test_the_frontier():
    results = make_results({"torch-fp32": 2, "xnnpack-8da8w": 0.5, "xnnpack-8da4w": 0.3})
    results.variants[2].transcripts["clip-0"] += " wrong wrong"
    (field,) = contests(overview_of(results))
    assert [entry.label for entry in frontier(field)] == ["xnnpack-8da4w", "xnnpack-8da8w"]


def test_an_export_that_stopped_on_easy_clips_is_not_on_the_frontier_for_that():
    results = make_results({"torch-fp32": 2, "xnnpack-8da8w": 0.5, "xnnpack-8da4w": 0.3})
    results.params["decide_seconds"] = 60
    for variant in results.variants:
        variant.transcripts["clip-7"] += " wrong wrong"
    del results.variants[1].transcripts["clip-7"]
    (field,) = contests(overview_of(results))
    assert [entry.label for entry in frontier(field)] == ["xnnpack-8da4w"]
