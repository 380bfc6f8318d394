import csv
import html
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from reporting.analysis.figures import TIME
from reporting.analysis.findings import Delta
from reporting.analysis.two_runs import compare_results
from reporting.present.comparison import comparison_notes
from reporting.present.judge import judge
from reporting.present.verdict import comparison_verdict
from reporting.present.write import write_comparison
from reporting.results.parameters import Gate
from reporting.results.schema import Failure
from tests.synthetic import (
    DEFAULT_TIMES,
    GPU,
    add_a_word,
    corrupt,
    findings,
    judged,
    keep_busy,
    kind_of,
    make_results,
    regressions,
    unlabelled,
)


def test_noise_passes_and_a_slowdown_fails_by_the_threshold():
    assert compare_results(judged(), judged(seed=1)).decision.exit_code() == 0
    slower = judged(DEFAULT_TIMES | {"xnnpack-8da4w": 0.36}, seed=1)
    assert compare_results(judged(), slower).decision.exit_code() == 1
    assert compare_results(judged(), slower, Gate(latency=0.3)).decision.exit_code() == 0


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda variant: setattr(variant, "size_bytes", variant.size_bytes * 2), "size_bytes"),
        (lambda variant: setattr(variant.processes[0], "peak_memory_bytes", 10**10), "peak_memory_bytes"),
        (lambda variant: corrupt(variant, 0.04), "wer"),
        (lambda variant: variant.fail("crashed"), "newly fails"),
    ],
)
def test_each_regression_is_named(spoil, named):
    new = make_results()
    spoil(new.variants[2])
    comparison = compare_results(judged(), judge(new))
    assert comparison.decision.exit_code() == 1
    assert named in regressions(comparison)


@pytest.mark.parametrize(
    ("alter", "named"),
    [
        (lambda run: setattr(run.variants[1], "device", GPU), "device"),
        (lambda run: setattr(run.machines[0], "cores", 64), "device"),
        (lambda run: setattr(run.clips[2], "sha256", "other"), "audio"),
        (lambda run: setattr(run.model, "fingerprint", "other"), "weights"),
        (lambda run: setattr(run, "variants", [replace(run.variants[0], name="other")]), "variants"),
    ],
)
def test_incomparable_runs_are_refused(alter, named):
    new = judged()
    alter(new)
    comparison = compare_results(judged(), new)
    assert comparison.decision.exit_code() == 2
    assert comparison.refusals[0].what == named


def steady(seed=0):
    return make_results(seed=seed, processes=6, repeats=30, process_noise=0.002, sample_noise=0.005)


def skip(variant):
    variant.status, variant.error = "skipped", "No device."


def test_only_a_shown_absence_of_regression_passes():
    assert compare_results(steady(), steady(1)).decision.word == "PASS"
    noisy = compare_results(judged(process_noise=0.2), judged(seed=1, process_noise=0.2)).decision
    assert (noisy.word, noisy.exit_code(), noisy.exit_code(strict=True)) == ("UNDECIDED", 0, 4)
    assert set(map(kind_of, findings(noisy, "undecided"))) == {"time_s"}


@pytest.mark.parametrize(
    ("spoil_base", "spoil_new", "kind"),
    [
        (None, lambda run: run.variants.pop(), "missing"),
        (lambda run: run.variants.pop(), None, "missing"),
        (None, lambda run: skip(run.variants[2]), "unmeasured"),
        (lambda run: run.variants[2].fail("crashed"), lambda run: run.variants[2].fail("crashed"), "fails in both"),
        (lambda run: run.variants[2].timings.clear(), None, "time_s"),
        (None, lambda run: run.variants[2].timings.clear(), "undecided"),
        (None, lambda run: run.variants[2].processes.clear(), "peak_memory_bytes"),
        (None, lambda run: setattr(run.variants[2], "size_bytes", None), "size_bytes"),
    ],
)
def test_what_was_not_shown_is_undecided_in_every_output(tmp_path, spoil_base, spoil_new, kind):
    base, new = steady(), steady(1)
    for run, spoil in ((base, spoil_base), (new, spoil_new)):
        if spoil:
            spoil(run)
    comparison = compare_results(base, new)
    assert kind_of(findings(comparison.decision, "undecided")[0]) == kind
    said = comparison_verdict(comparison).deciding.check.detail
    write_comparison(comparison, tmp_path)
    assert (tmp_path / "summary.md").read_text().startswith("**UNDECIDED**")
    assert said in html.unescape((tmp_path / "report.html").read_text())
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
        (delta,) = (delta for delta in pair.deltas if delta.figure is TIME)
        assert delta.change.value == pytest.approx(delta.new / delta.base - 1)
        assert (delta.outcome == "fails") == (delta.change.low > delta.threshold)
        outcomes.add(delta.outcome)
    assert outcomes == {"fails", "undecided"}


def test_other_settings_a_busy_machine_and_warnings_are_named():
    new = steady(1)
    new.variants[2].runtime["threads"], new.variants[1].options["graph"] = "1", "plain"
    new.warnings = ["A warning."]
    comparison = compare_results(steady(), keep_busy(new))
    assert comparison.differences == {
        ("graph", "tuned", "plain"): ["xnnpack-fp32"],
        ("threads", "4", "1"): ["xnnpack-8da4w"],
    }
    assert [overview.busy for overview in comparison.overviews.values()] == [False, True]
    assert all(key in comparison_verdict(comparison).line for key in ("graph", "threads"))
    assert any(new.warnings[0] in note for note in comparison_notes(comparison))


def test_a_run_that_stopped_is_one_failure():
    new = make_results()
    new.failure = Failure(stage="device", message="xnnpack-fp32, xnnpack-8da4w: No GPU.", exit_code=3)
    for variant, error in zip(new.variants, ["Not measured: it stopped.", "No GPU.", "No GPU."], strict=True):
        variant.status, variant.error = "skipped", error
    comparison = compare_results(judged(), new)
    assert (comparison.decision.exit_code(), len(findings(comparison.decision, "fails"))) == (1, 1)


def test_a_wer_threshold_of_the_users_is_judged_by_its_interval():
    assert compare_results(steady(), steady(1), Gate(wer=0.005)).decision.word == "UNDECIDED"
    assert compare_results(steady(), steady(1), Gate(wer=0.05)).decision.word == "PASS"


def test_a_wer_threshold_is_proven_whichever_other_thresholds_are_set():
    assert Gate(latency=0.05, size=0.01, memory=0.1, wer=0.005).prove == ("wer",)
    assert Gate.model_validate(Gate().model_dump()).prove == ()


def test_unlabelled_garbage_that_the_reference_shares_is_a_regression():
    new = unlabelled(steady(1))
    for variant in new.variants:
        corrupt(variant, 1)
    assert set(regressions(compare_results(unlabelled(steady()), new))) == {"changed_words"}


def test_a_rise_in_disagreement_is_a_regression():
    new = unlabelled(steady(1))
    add_a_word(new.variants[2], new.clips)
    assert judge(new).verdict == "PASS"
    assert regressions(compare_results(unlabelled(steady()), new)) == ["disagreement"]


def test_a_new_run_that_is_undecided_leaves_the_comparison_undecided():
    new = steady(1)
    new.params["accuracy"] |= {"max_wer_increase": 0.001}
    assert compare_results(steady(), new).decision.exit_code(strict=True) == 4


def test_a_failure_that_only_the_base_run_excused_as_an_experiment_is_a_regression():
    base, new = steady(), steady(1)
    for run in (base, new):
        corrupt(run.variants[2], 1)
    base.variants[2].options["experiment"] = True
    assert compare_results(base, new).decision.exit_code() == 1


def test_a_busy_run_shows_no_change_in_latency():
    slower = keep_busy(make_results({name: 2 * time for name, time in DEFAULT_TIMES.items()}))
    findings = [ground.finding for ground in compare_results(steady(), slower).decision.grounds]
    times = {(each.outcome, each.change) for each in findings if isinstance(each, Delta) and each.figure is TIME}
    assert times == {("undecided", None)}


def test_the_banner_explains_the_variant_that_failed():
    new = make_results(DEFAULT_TIMES | {"xnnpack-8da4w": 0.6}, seed=1)
    new.variants[1].processes.clear()
    verdict = comparison_verdict(compare_results(steady(), new))
    assert [line.subject for line in verdict.having("undecided")] == ["xnnpack-fp32"]
    assert [verdict.deciding.subject, *(cause.subject for cause in verdict.causes)] == ["xnnpack-8da4w"] * 2
