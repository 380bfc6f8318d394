import csv
import re
import shlex
import shutil
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

import reporting
from reporting.analysis.decision import decide
from reporting.cli.main import app
from reporting.config.load import dump_params, load_params
from reporting.present.formats.markdown import summary_markdown
from reporting.present.judge import judge
from reporting.present.report import Report
from reporting.present.verdict import verdict_on
from reporting.present.write import write_report
from reporting.results.parameters import Accuracy
from reporting.results.schema import Model
from reporting.results.store import load_results, save_results
from tests.synthetic import add_a_word, corrupt, findings, judged, kind_of, make_results

PAIR = {"torch-fp32": 1.6, "xnnpack-8da4w": 0.3}


def with_limits(results, **limits):
    results.params["accuracy"] = Accuracy(**limits).model_dump(mode="json")
    return results


def noisy_gate():
    results = make_results({"xnnpack-fp32": 0.035, "xnnpack-fp32-head": 0.1}, processes=2, repeats=6)
    results.variants[1].options["base"] = "xnnpack-fp32"
    for timing in results.variants[1].timings:
        timing.encoder_s *= 5 if timing.process else 1
    return results


def test_a_gate_that_noise_leaves_open_is_undecided_in_every_output(tmp_path):
    results = judge(noisy_gate())
    write_report(results, tmp_path)
    save_results(results, tmp_path / "results.json")
    run = reporting.load(tmp_path)
    assert (run.outcome, run.exit_code, run.results.verdict) == ("UNDECIDED", 0, "UNDECIDED")
    assert list(map(kind_of, findings(decide(results), "undecided"))) == ["time_s"]
    assert run.verdict.startswith("UNDECIDED: xnnpack-fp32-head") and "sampling_seconds" in run.verdict
    assert list(run.table("checks").query("outcome != 'holds'").check) == ["latency against base"]
    assert (tmp_path / "summary.md").read_text().startswith("**UNDECIDED**")
    assert BeautifulSoup((tmp_path / "report.html").read_text(), "html.parser").select_one(".word").text == "UNDECIDED"
    cases = ElementTree.parse(tmp_path / "junit.xml").iterfind(".//testcase[skipped]")
    assert [case.get("name") for case in cases] == ["xnnpack-fp32-head: latency against base"]
    rows = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert [(row["outcome"], row["verdict"]) for row in rows] == [("holds", "UNDECIDED"), ("undecided", "UNDECIDED")]
    assert "UNDECIDED" in reporting.site([tmp_path], tmp_path / "site").read_text()


@pytest.mark.parametrize(("flags", "exit_code"), [([], 0), (["--strict"], 4)])
@pytest.mark.parametrize("command", ["merge", "compare"])
def test_strict_makes_undecided_exit_4(tmp_path, command, flags, exit_code):
    results = noisy_gate()
    results.variants[0].status, results.variants[0].error = "skipped", "No device."
    save_results(judge(results), file := tmp_path / "results.json")
    done = CliRunner().invoke(app, [command, str(file), str(file), "--out", str(tmp_path / "out"), *flags])
    assert (done.exit_code, done.stdout.split(":")[0]) == (exit_code, "UNDECIDED")


@pytest.mark.parametrize(("wrong", "word"), [(0, "PASS"), (31, "UNDECIDED"), (70, "FAIL")])
def test_a_limit_of_the_users_is_proven_broken_or_undecided(wrong, word):
    results = with_limits(make_results(PAIR, clips=200), max_wer_increase=0.005)
    add_a_word(results.variants[1], results.clips[:wrong])
    assert judge(results).verdict == word


def test_the_floor_in_words_does_not_pass_a_limit_of_the_users():
    results = with_limits(make_results(PAIR, clips=10), max_wer_increase=0.005)
    add_a_word(results.variants[1], results.clips[:2])
    assert verdict_on(results).word == "UNDECIDED"


@pytest.mark.parametrize("kind", ["language", "set"])
def test_a_loss_in_one_group_is_shown_and_fails_though_the_pooled_rate_holds(kind, tmp_path):
    results = make_results(PAIR, clips=200)
    for index, clip in enumerate(results.clips):
        setattr(clip, kind, "pt" if index < 20 else "de")
    add_a_word(results.variants[1], results.clips[:20])
    (failed,) = findings(decide(results), "fails")
    assert (failed.measure, failed.group.kind, failed.group.name) == ("wer_increase", kind, "pt")
    assert f"By {kind}" in Report(results).accuracy() and f"By {kind}" in summary_markdown(results)
    run = reporting.Run(results, tmp_path)
    row, clips = run.to_frame().iloc[1], run.table("clips")
    assert row[f"wer_change[{kind}=pt]"] == row[f"disagreement[{kind}=pt]"] > row[f"wer[{kind}=de]"] == 0
    assert set(clips[clips["xnnpack-8da4w: wer_change"] > 0][kind]) == {"pt"}
    assert findings(decide(with_limits(results, max_wer_increase=0.01)), "fails") == [failed]


@pytest.mark.parametrize(
    ("results", "limits", "kind"),
    [
        (make_results(weights="tiny"), {"max_wer": 0.1}, "stand-in"),
        (make_results({"xnnpack-8da4w": 1}), {"max_disagreement": 0.1}, "no reference"),
        (make_results(clips=1), {"max_wer": 0.5}, "wer"),
    ],
)
def test_a_limit_that_cannot_be_checked_is_undecided(results, limits, kind):
    decision = decide(with_limits(results, **limits))
    assert (decision.word, set(map(kind_of, findings(decision, "undecided")))) == ("UNDECIDED", {kind})


def test_words_that_nothing_checked_are_no_pass():
    results = make_results({"xnnpack-8da4w": 1})
    results.clips = [replace(clip, reference=None) for clip in results.clips]
    assert verdict_on(results).word == "UNDECIDED"
    assert "The words of xnnpack-8da4w were not checked" in verdict_on(judged(weights="tiny")).line


@pytest.mark.parametrize(
    ("overrides", "own"),
    [([], ()), (["accuracy.budget=0.1"], ()), (["accuracy.max_wer_increase=0.01"], ("max_wer_increase",))],
)
def test_resolved_parameters_remember_which_limits_were_set(tmp_path, overrides, own):
    (file := tmp_path / "params.yaml").write_text(dump_params(load_params(None, overrides)))
    assert load_params(file).accuracy.prove == own
    assert load_params(file, ["accuracy.max_wer=0.2"]).accuracy.prove == ("max_wer", *own)


def test_a_slow_corpus_pass_is_not_hidden_behind_the_timed_clip():
    results = make_results({"torch-fp32": 0.05, "torch-fp16": 0.05})
    for timing in results.variants[1].timings:
        timing.encoder_s *= 9 if timing.phase == "corpus" else 1
    assert "Over the whole corpus, though, torch-fp16 took 7.70×" in verdict_on(results).line
    corpus = [timing.total_s for timing in results.variants[1].timings if timing.phase == "corpus"]
    rtfx = sum(clip.seconds for clip in results.clips) / sum(corpus)
    assert reporting.Run(results, None).to_frame().corpus_rtfx[1] == pytest.approx(rtfx)
    assert "RTFx, whole corpus" in summary_markdown(results)


def test_noise_is_neither_a_win_nor_a_tie():
    results = judged({"xnnpack-fp32": 1, "xnnpack-fp16": 1.1}, process_noise=0.2)
    assert [rival.place for rival in decide(results).rankings[0].rivals] == ["undecided"]
    assert "winner" not in summary_markdown(results)


def test_an_experiment_is_judged_and_fails_nothing():
    results = make_results()
    corrupt(results.variants[2], 0.3)
    results.variants[2].options["experiment"] = True
    assert (judge(results).verdict, decide(results).exit_code(), results.variants[2].status) == ("PASS", 0, "failed")


def beside_a_worse_model(results):
    for variant in deepcopy(results.variants):
        corrupt(variant, 0.2)
        variant.name, variant.model = f"{variant.name}-other", Model(name="other", weights="real", fingerprint="other")
        results.variants.append(variant)
    return judge(results)


def test_each_model_answers_to_its_own_reference():
    results = beside_a_worse_model(make_results(PAIR))
    assert results.verdict == "PASS"
    assert decide(results).overview.entries[3].reference.label == "torch-fp32-other"


def test_a_recommendation_among_models_says_how_they_compare():
    results = make_results(PAIR, clips=60)
    assert "own model" not in verdict_on(results).pick
    said = verdict_on(beside_a_worse_model(results)).pick
    ours, other = (f"{results.variants[index].wer:.2%}" for index in (0, 2))
    assert said.endswith(f"own model only. In fp32, WER is {ours} for {results.model.name} and {other} for other.")
    for clip in results.clips:
        clip.reference = None
    assert verdict_on(results).pick.endswith("own model only. Comparing the models needs human transcripts.")


def test_clips_made_worse_than_fp32_lead_the_transcripts():
    results = make_results(PAIR)
    results.variants[0].transcripts["clip-1"] += " the reference alone slips"
    results.variants[1].transcripts["clip-5"] += " slip"
    assert BeautifulSoup(Report(results).transcripts(), "html.parser").h3.text.split()[0] == "clip-5"


@pytest.mark.parametrize(
    ("name", "outcome", "said"),
    [
        ("quick", "PASS", "71 words"),
        ("busy-cpu", "PASS", "fastest in every round"),
        ("starved-cpu", "PASS", "no winner"),
        ("four-languages", "PASS", "from 5.56% to 9.26%"),
        ("no-gpu", "FAIL", "No hardware Vulkan device"),
    ],
)
def test_the_first_releases_runs_render_compare_and_merge(shared, tmp_path, name, outcome, said):
    folder = tmp_path / name
    folder.mkdir()
    shutil.copyfile(shared / "inputs" / "runs" / name / "results.json", folder / "results.json")
    run = reporting.render(folder)
    assert (run.outcome, run.exit_code) == (outcome, decide(load_results(folder)).exit_code()) and said in run.verdict
    assert reporting.merge([folder], tmp_path / "merged").outcome == run.outcome
    assert reporting.compare(folder, folder, tmp_path / "compared").outcome == run.outcome


def test_a_stored_run_on_a_busy_cpu_has_no_speed_up_and_still_a_pick(shared):
    frame = reporting.load(shared / "inputs/runs/starved-cpu").to_frame()
    assert frame.speed_up.isna().all() and list(frame.pick) == ["", "provisional"]


def test_garbage_that_the_reference_shares_fails():
    results = make_results()
    for variant in results.variants:
        corrupt(variant, 1)
    decision = decide(results)
    assert (decision.word, decision.pick) == ("FAIL", None)


def test_a_runner_that_cannot_show_nan_is_not_said_to_have_finite_outputs():
    results = make_results(PAIR)
    results.variants[1].outputs_checked = False
    assert ["finite outputs" in [c.name for c in each.checks] for each in judge(results).variants] == [True, False]


def test_an_edit_that_changes_a_tiny_models_words_is_flagged():
    results = make_results({"torch-fp32": 1, "xnnpack-fp32": 1}, weights="tiny")
    results.variants[1].options["edit"] = {"name": "prune", "source": "def prune(model): ..."}
    assert decide(results).word == "PASS"
    corrupt(results.variants[1], 1)
    assert decide(results).word == "UNDECIDED"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda variant: variant.fail("crashed"),
        lambda variant: corrupt(variant, 0.3),
        lambda variant: variant.non_finite_clips.append("clip-0"),
        lambda variant: setattr(variant, "size_bytes", 2 * variant.size_bytes),
        lambda variant: [setattr(timing, "encoder_s", 9.0) for timing in variant.timings],
    ],
)
def test_each_failure_has_a_command_as_its_next_step_whose_parameters_load(spoil):
    results = make_results({"torch-fp32": 1, "xnnpack-fp16": 1, "xnnpack-fp16-head": 1}, process_noise=0.001)
    results.command, results.variants[2].options["base"] = "parakeet-report run quick -p 'title=A b'", "xnnpack-fp16"
    spoil(results.variants[2])
    words = shlex.split(re.search("`(parakeet-report [^`]+)`", verdict_on(results).next_step)[1])
    assert CliRunner().invoke(app, [words[1], "--help"]).exit_code == 0
    load_params(None, [pair for flag, pair in pairwise(words) if flag == "-p"])
