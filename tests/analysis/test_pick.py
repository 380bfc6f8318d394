import shlex
from copy import deepcopy
from dataclasses import replace

import pytest

from reporting.analysis.decision import decide, still_needed
from reporting.present.formats.records import accuracy_records, variant_records
from reporting.present.report import Report
from reporting.present.verdict import verdict_on
from reporting.results.schema import Calibration
from tests.synthetic import add_a_word, corrupt, digest, keep_busy, make_results, unlabelled

TIMES = {"torch-fp32": 1.6, "xnnpack-fp32": 0.6, "xnnpack-8da8w": 0.3}
CLIPS = 90
"""About 3,000 words."""


def picked(results):
    pick = decide(results).pick
    return pick and (pick.variant, pick.grade)


def add_copies(results, condition, level, rates):
    """The first 12 clips again, each variant getting its share of the words wrong."""
    for clip in results.clips[:12]:
        name = f"{clip.id}-{condition}{level}"
        results.clips.append(
            replace(clip, id=name, sha256=digest(name), condition=condition, level=level, source=clip.id)
        )
        for variant, rate in zip(results.variants, rates, strict=True):
            words = variant.transcripts[clip.id].split()
            wrong = round(rate * len(words))
            variant.transcripts[name] = " ".join(["wrong"] * wrong + words[wrong:])
    return results


def test_decide_is_advised_on_the_users_own_speech_only_if_there_is_enough_of_it():
    commands = []
    for clips in (8, CLIPS):
        results = make_results({"torch-fp32": 1.6, "xnnpack-8da4w": 0.3}, clips=clips)
        results.command = "parakeet-report run quick -p audio=~/calls -p repeats=2"
        add_a_word(results.variants[1], results.clips[: clips // 8])
        commands.append(verdict_on(results).settle)
    assert commands == ["parakeet-report run decide", "parakeet-report run decide -p audio=~/calls"]


def test_a_first_run_has_a_provisional_pick_and_the_command_that_settles_it():
    results = make_results(TIMES, clips=3)
    results.command = "parakeet-report run quick"
    assert [row["pick"] for row in variant_records(results)] == ["", "", "provisional"]
    assert verdict_on(results).settle == "parakeet-report run decide"


@pytest.mark.parametrize(
    ("params", "overrides"),
    [({}, ["audio=librispeech:test-clean"]), ({"limit": 3}, ["limit=null"])],
)
def test_a_run_of_ones_own_variants_is_settled_by_the_same_run_on_more_speech(params, overrides):
    results = make_results(TIMES, clips=3)
    results.command, results.params = "X=1 parakeet-report run 'my own.yaml' -p seed=3", results.params | params
    words = shlex.split(verdict_on(results).settle)
    assert words[:4] == ["X=1", "parakeet-report", "run", "my own.yaml"]
    assert words[5::2] == ["seed=3", *overrides, "decide_seconds=1200"]


@pytest.mark.parametrize("prepare", [lambda results: results, unlabelled])
@pytest.mark.parametrize(("wrong", "variant"), [(5, "xnnpack-8da8w"), (11, "xnnpack-fp32"), (20, "xnnpack-fp32")])
def test_the_fastest_proven_export_is_picked(prepare, wrong, variant):
    results = prepare(make_results(TIMES, clips=CLIPS))
    add_a_word(results.variants[2], results.clips[:wrong])
    assert picked(results) == (variant, "proven")
    assert "xnnpack-8da8w" in verdict_on(results).pick and not verdict_on(results).settle


def test_six_changed_words_in_3100_are_proven_beside_two_worse_exports():
    results = unlabelled(make_results(TIMES | {"xnnpack-8da4w": 0.4, "xnnpack-8da4w-g128": 0.4}, clips=93))
    for variant, wrong in zip(results.variants[2:], (6, 14, 23), strict=True):
        add_a_word(variant, results.clips[:wrong])
    assert picked(results) == ("xnnpack-8da8w", "proven")
    assert decide(results).pick.candidate.loss.rate.words < 3150


def test_an_export_that_looks_beyond_the_budget_is_passed_over_unless_it_is_alone():
    results = make_results(TIMES)
    add_a_word(results.variants[2], results.clips[:2])
    assert picked(results) == ("xnnpack-fp32", "provisional")
    del results.variants[1]
    assert decide(results).pick.candidate.standing == "looks beyond"


def test_the_smallest_and_the_most_faithful_are_named():
    results = make_results(TIMES | {"xnnpack-8da4w": 0.4}, clips=CLIPS)
    for variant in results.variants[2:]:
        add_a_word(variant, results.clips[:2])
    (choice,) = decide(results).choices
    names = [each.entry.label for each in (choice.pick, choice.smallest, choice.most_faithful)]
    assert names == ["xnnpack-8da8w", "xnnpack-8da4w", "xnnpack-fp32"]


def test_the_same_speech_counts_once():
    results = make_results(TIMES, clips=CLIPS)
    for index, clip in enumerate(results.clips):
        clip.sha256 = results.clips[index % 5].sha256
    pick = decide(results).pick
    assert (pick.grade, len(pick.candidate.loss.rate.clips)) == ("provisional", 5)


def test_a_clip_that_guided_a_variant_is_no_evidence_for_it():
    results = make_results(TIMES, clips=CLIPS)
    hashes = [clip.sha256 for clip in results.clips]
    results.variants[2].calibration = Calibration(key="k", clips=CLIPS, seconds=1, clip_hashes=hashes[5:])
    assert (picked(results), decide(results).word) == (("xnnpack-fp32", "proven"), "PASS")
    results.variants[2].calibration.clip_hashes = hashes
    assert decide(results).word == "UNDECIDED"


def test_a_small_language_is_thinly_tested_and_blocks_only_where_its_loss_is_shown():
    results = make_results(TIMES, clips=300)
    for clip in results.clips[:6]:
        clip.language = "pt"
    add_a_word(results.variants[2], results.clips[:2])
    assert picked(results) == ("xnnpack-8da8w", "proven")
    assert [loss.group.name for loss in decide(results).pick.candidate.parts if loss.is_thin] == ["pt"]
    add_a_word(results.variants[2], results.clips[2:6])
    assert picked(results) == ("xnnpack-fp32", "proven")


@pytest.mark.parametrize("prepare", [lambda results: results, unlabelled])
@pytest.mark.parametrize(("rate", "variant"), [(0.64, "xnnpack-8da8w"), (0.9, "xnnpack-fp32")])
def test_a_loss_in_a_condition_is_judged_against_the_references_own_rate(prepare, rate, variant):
    results = add_copies(prepare(make_results(TIMES, clips=CLIPS)), "babble", 0, [0.6, 0.6, rate])
    assert (decide(results).word, picked(results)) == ("PASS", (variant, "proven"))


@pytest.mark.parametrize("condition", ["short", "babble"])
def test_a_copy_of_part_of_a_recording_is_scored_on_that_part(condition):
    results = add_copies(make_results(TIMES, clips=CLIPS), condition, 1, [0, 0, 0])
    for clip in results.clips[CLIPS:]:
        clip.samples, clip.reference = clip.samples // 4, None
        words = results.variants[0].transcripts[clip.id].split()
        start = words[: len(words) // 4]
        for variant, heard in zip(results.variants, (start, start, ["wrong", *start[1:]]), strict=True):
            variant.transcripts[clip.id] = " ".join(heard)
    (loss,) = decide(results).choices[0].candidates[0].parts
    assert (loss.allowed, loss.rate.errors, loss.is_shown) == (0.005, 12, True)


def test_a_share_of_clips_without_speech_cannot_pass_1():
    results = add_copies(make_results(TIMES, clips=12), "no-speech", None, [0, 0, 0])
    del results.clips[15:]
    (loss,) = decide(results).pick.candidate.parts
    assert (loss.rate.words, loss.rate.estimate.high) == (3, 1)


def test_copies_prove_nothing_and_have_their_own_rows_and_plot():
    results = make_results(TIMES, clips=12)
    for level in range(6):
        add_copies(results, "noise", level, [0, 0, 0])
    assert picked(results) == ("xnnpack-8da8w", "provisional")
    assert {(row["condition"], row["level"]) for row in accuracy_records(results)} >= {("", None), ("noise", 5)}
    assert "Loss as conditions get harder" in Report(results).accuracy()


def test_a_busy_cpu_gives_no_winner_and_no_speed_up_and_a_gate_only_between_like_variants():
    results = keep_busy(make_results(TIMES | {"xnnpack-8da8w-head": 0.6}))
    results.variants[1].options["base"], results.variants[3].options["base"] = "torch-fp32", "xnnpack-8da8w"
    decision = decide(results)
    assert {rival.place for rival in decision.rankings[0].rivals} == {"undecided"}
    assert [(entry.speed_up, entry.outcome) for entry in decision.overview.entries[1::2]] == [
        (None, "undecided"),
        (None, "fails"),
    ]


def transcribe_until_settled(whole):
    results = deepcopy(whole)
    results.params["decide_seconds"] = 600
    for variant in results.variants:
        variant.transcripts = {}
    while needed := still_needed(results):
        for variant, source in zip(results.variants, whole.variants, strict=True):
            if variant.name in needed:
                variant.transcripts = dict(list(source.transcripts.items())[: len(variant.transcripts) + 4])
    return results, [sum(len(text.split()) for text in each.transcripts.values()) for each in results.variants]


def test_a_run_stops_once_its_pick_is_proven_and_spends_no_more_on_an_export_that_is_out():
    whole = make_results(TIMES | {"xnnpack-8da4w": 0.1}, clips=300)
    corrupt(whole.variants[3], 0.2)
    results, words = transcribe_until_settled(whole)
    assert picked(results) == ("xnnpack-8da8w", "proven")
    assert words[3] < 300 and max(words) <= 1500


def test_an_early_bad_patch_does_not_end_a_good_export():
    whole = make_results(TIMES, clips=300)
    add_a_word(whole.variants[2], whole.clips[:3])
    results, words = transcribe_until_settled(whole)
    assert (decide(results).word, picked(results)) == ("PASS", ("xnnpack-8da8w", "proven"))
    assert words[1] <= 1500 < words[0] <= words[2] < 5000


def test_the_only_export_goes_on_until_it_is_settled_though_it_began_badly():
    whole = make_results({"torch-fp32": 1.6, "xnnpack-8da8w": 0.3}, clips=300)
    add_a_word(whole.variants[1], whole.clips[:45:5])
    assert picked(transcribe_until_settled(whole)[0]) == ("xnnpack-8da8w", "proven")


def test_a_run_whose_time_is_spent_gets_its_last_look():
    results = make_results(TIMES, clips=300)
    results.params["decide_seconds"] = 600
    add_a_word(results.variants[2], results.clips[:4])
    for variant in results.variants:
        variant.transcripts = dict(list(variant.transcripts.items())[:CLIPS])
    assert still_needed(results) == {"torch-fp32", "xnnpack-8da8w"}
    assert picked(results) == ("xnnpack-8da8w", "proven")


@pytest.mark.parametrize(("others", "variant"), [(0, "xnnpack-8da8w"), (9, "xnnpack-fp32")])
def test_the_luckiest_of_many_exports_needs_more_evidence_than_one_alone(others, variant):
    results = make_results(TIMES | {f"xnnpack-8da4w-try{index}": 0.4 for index in range(others)}, clips=CLIPS)
    add_a_word(results.variants[2], results.clips[:5])
    for other in results.variants[3:]:
        add_a_word(other, results.clips[:14])
    assert picked(results) == (variant, "proven")


def test_exports_that_only_agree_with_each_other_prove_nothing():
    results = unlabelled(make_results({"xnnpack-fp32": 0.6, "xnnpack-8da8w": 0.3}, clips=CLIPS))
    assert picked(results) == ("xnnpack-8da8w", "provisional")


def test_an_export_that_made_only_first_calls_is_picked_beside_a_warm_reference():
    results = make_results({"torch-fp32": 1.6, "xnnpack-8da8w": 0.3}, clips=CLIPS)
    results.variants[1].timings = [each for each in results.variants[1].timings if each.phase != "warm"]
    assert picked(results) == ("xnnpack-8da8w", "proven")
