import csv
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from reporting.analysis.judge import judge
from reporting.analysis.two_runs import compare_results
from reporting.present.write import write_comparison
from reporting.results.limits import Gate
from reporting.results.schema import Failure
from tests.synthetic import DEFAULT_TIMES, GPU, corrupt, judged, make_results


def test_noise_passes_and_a_slowdown_fails_by_the_threshold():
    assert compare_results(judged(), judged(seed=1)).exit_code == 0
    slower = judged(DEFAULT_TIMES | {"xnnpack-8da4w": 0.36}, seed=1)
    assert compare_results(judged(), slower).exit_code == 1
    assert compare_results(judged(), slower, Gate(latency=0.3)).exit_code == 0


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda variant: setattr(variant, "size_bytes", variant.size_bytes * 2), "size went"),
        (lambda variant: setattr(variant.processes[0], "peak_memory_bytes", 10**10), "memory went"),
        (lambda variant: corrupt(variant, 0.04), "WER went"),
        (lambda variant: variant.fail("crashed"), "newly fails: crashed"),
    ],
)
def test_each_regression_is_named(spoil, named):
    new = make_results()
    spoil(new.variants[2])
    comparison = compare_results(judged(), judge(new))
    assert comparison.exit_code == 1
    assert named in " ".join(comparison.regressions)


@pytest.mark.parametrize(
    ("alter", "named"),
    [
        (lambda run: setattr(run.variants[1], "device", GPU), "device differs"),
        (lambda run: setattr(run.machines[0], "cores", 64), "device differs"),
        (lambda run: setattr(run.clips[2], "sha256", "other"), "audio differs"),
        (lambda run: setattr(run.model, "fingerprint", "other"), "weights differ"),
        (lambda run: setattr(run, "variants", [replace(run.variants[0], name="other")]), "No variant"),
    ],
)
def test_incomparable_runs_are_refused(alter, named):
    new = judged()
    alter(new)
    comparison = compare_results(judged(), new)
    assert comparison.exit_code == 2
    assert named in comparison.refusals[0]


def steady(seed=0):
    return make_results(seed=seed, processes=6, repeats=30, process_noise=0.002, sample_noise=0.005)


def skip(variant):
    variant.status, variant.error = "skipped", "No device."


def test_only_a_shown_absence_of_regression_passes():
    assert compare_results(steady(), steady(1)).verdict.line.startswith("PASS: No regression in 3 variants.")
    noisy = compare_results(judged(process_noise=0.2), judged(seed=1, process_noise=0.2)).verdict
    assert (noisy.word, noisy.exit_code(), noisy.exit_code(strict=True)) == ("UNDECIDED", 0, 4)
    assert "with `base`" in noisy.reason


@pytest.mark.parametrize(
    ("spoil_base", "spoil_new", "said"),
    [
        (None, lambda run: run.variants.pop(), "It is missing from the new run"),
        (lambda run: run.variants.pop(), None, "It is missing from the base run"),
        (None, lambda run: skip(run.variants[2]), "It was not measured in the new run"),
        (lambda run: run.variants[2].fail("crashed"), lambda run: run.variants[2].fail("crashed"), "fails in both"),
        (None, lambda run: run.variants[2].timings.clear(), "latency could not be compared"),
        (lambda run: run.variants[2].timings.clear(), lambda run: run.variants[2].timings.clear(), "neither side"),
        (None, lambda run: run.variants[2].processes.clear(), "memory could not be compared"),
        (None, lambda run: setattr(run.variants[2], "size_bytes", None), "size could not be compared"),
    ],
)
def test_what_was_not_shown_is_undecided_in_every_output(tmp_path, spoil_base, spoil_new, said):
    base, new = steady(), steady(1)
    for run, spoil in ((base, spoil_base), (new, spoil_new)):
        if spoil:
            spoil(run)
    comparison = compare_results(base, new)
    assert comparison.verdict.line.startswith("UNDECIDED: xnnpack-8da4w: ") and said in comparison.verdict.line
    write_comparison(comparison, tmp_path)
    assert (tmp_path / "summary.md").read_text().startswith("**UNDECIDED**")
    assert said in (tmp_path / "report.html").read_text()
    assert any(said in each.get("message") for each in ElementTree.parse(tmp_path / "junit.xml").iter("skipped"))
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert {(row["name"], row["verdict"]) for row in rows if row["check"] != "holds"} == {
        ("xnnpack-8da4w", "UNDECIDED")
    }


def test_a_regression_never_stands_beside_an_interval_that_reaches_the_threshold():
    outcomes = set()
    for seed in range(60):
        slower = make_results({"xnnpack-fp32": 1.2}, clips=1, seed=seed, process_noise=0.05)
        (pair,) = compare_results(make_results({"xnnpack-fp32": 1}, clips=1, seed=-seed), slower).pairs
        (delta,) = (delta for delta in pair.deltas if delta.metric == "latency")
        assert delta.change.value == pytest.approx(delta.new / delta.base - 1)
        assert (delta.outcome == "fails") == (delta.change.low > delta.threshold)
        outcomes.add(delta.outcome)
    assert outcomes == {"fails", "undecided"}


def test_other_settings_and_a_busy_machine_are_in_the_first_line():
    new = steady(1)
    new.variants[2].runtime["threads"], new.variants[1].options["graph"] = "1", "plain"
    new.warnings = ["The CPU was busy: other processes used 1.0 of 2 cores during the timed rounds."]
    comparison = compare_results(steady(), new)
    assert "The runs differ in graph and threads. Other processes were using the machine" in comparison.verdict.line
    assert "For xnnpack-8da4w, threads was 4 in the base run and 1 in the new one." in comparison.notes
    assert f"In the new run: {new.warnings[0]}" in comparison.notes


def test_a_run_that_stopped_is_one_failure():
    new = make_results()
    new.failure = Failure(stage="device", message="xnnpack-fp32, xnnpack-8da4w: No GPU.", exit_code=3)
    for variant, error in zip(new.variants, ["Not measured: it stopped.", "No GPU.", "No GPU."], strict=True):
        variant.fail(error)
    comparison = compare_results(judged(), new)
    assert (comparison.exit_code, len(comparison.regressions)) == (1, 1)


def test_a_wer_threshold_of_the_users_is_judged_by_its_interval():
    assert compare_results(steady(), steady(1), Gate(wer=0.005)).verdict.word == "UNDECIDED"
    assert compare_results(steady(), steady(1), Gate(wer=0.05)).verdict.word == "PASS"
