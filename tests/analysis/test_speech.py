from copy import deepcopy
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from reporting.analysis.two_runs import compare_results
from reporting.analysis.wer import count_errors, normalise
from reporting.present.formats.records import variant_records
from reporting.present.report import Report
from reporting.results.schema import Span, TimedWord
from tests.synthetic import make_results, regressions, unlabelled


def timed():
    """Both variants hear every word, at the same times."""
    results = unlabelled(make_results({"torch-fp32": 1.6, "xnnpack-8da4w": 0.3}, clips=4))
    for clip in results.clips:
        for variant in results.variants:
            words = enumerate(variant.transcripts[clip.id].split())
            variant.words[clip.id] = [TimedWord(word=word, start=0.3 * at, end=0.3 * (at + 1)) for at, word in words]
        clip.speech = [Span(start=0, end=variant.words[clip.id][-1].end)]
    return results


def keep_words(variant, clip, count):
    variant.words[clip] = variant.words[clip][:count]
    variant.transcripts[clip] = " ".join(word.word for word in variant.words[clip])


def invent(results):
    results.variants[1].words["clip-0"] += [TimedWord(word="Mm-hmm.", start=60, end=61)] * 3
    results.variants[1].transcripts["clip-0"] += " Mm-hmm." * 3


def shout(results):
    results.variants[1].transcripts["clip-0"] = results.variants[1].transcripts["clip-0"].upper()


def delay(results):
    for words in results.variants[1].words.values():
        words[:] = [replace(word, start=word.start + 0.08) for word in words]


def test_lost_speech_is_named_as_the_models_or_the_exports():
    results = timed()
    for variant in results.variants:
        keep_words(variant, "clip-1", 0)
    keep_words(results.variants[1], "clip-2", 2)
    page = BeautifulSoup(Report(results).accuracy(), "html.parser")
    rows = page.find("h3", string="Speech that got no words").find_next("tbody").select("tr")
    assert [(row.th.text, row.select("td")[-1].text) for row in rows] == [
        ("clip-1", "the model torch-fp32"),
        ("clip-2", "the export xnnpack-8da4w"),
    ]
    assert "clip-1" in Report(results).said.scope


@pytest.mark.parametrize(
    ("spoil", "column"),
    [
        (lambda results: keep_words(results.variants[1], "clip-0", 14), "lost_speech"),
        (invent, "invented_words"),
        (shout, "punctuation_changes"),
        (delay, "word_time_drift_s"),
    ],
)
def test_each_figure_enters_the_csv_and_the_gate(spoil, column):
    base, new = timed(), timed()
    spoil(new)
    assert variant_records(new)[1][column] > variant_records(base)[1][column] == 0
    assert column in regressions(compare_results(base, new))


def test_a_runner_without_word_times_has_no_share_of_lost_speech_and_no_count_of_invented_words():
    results = timed()
    results.variants[1].words.clear()
    assert variant_records(results)[1]["invented_words"] is None
    results.variants[1].transcripts["clip-1"] = ""
    assert variant_records(results)[1]["lost_speech"] is None


def test_invented_words_are_compared_on_the_clips_that_both_runs_heard():
    base, new = timed(), timed()
    for run in (base, new):
        invent(run)
        run.params["decide_seconds"] = 60
    del base.variants[1].transcripts["clip-0"]
    assert regressions(compare_results(base, new)) == []


def test_the_cold_start_is_gated_on_request():
    base = timed()
    base.variants[1].processes[0].cold_start_s = 2.0
    new = deepcopy(base)
    new.variants[1].processes[0].cold_start_s = 3.0
    assert (variant_records(new)[1]["cold_start_s"], compare_results(base, new).decision.word) == (3.0, "PASS")
    new.params["gate"]["cold_start"] = 0.2
    assert compare_results(base, new).decision.word == "FAIL"


def test_a_clip_that_differs_only_in_case_is_shown_as_each_variant_wrote_it():
    results = timed()
    shout(results)
    page = BeautifulSoup(Report(results).transcripts(), "html.parser")
    written = {each.text.strip() for each in page.select_one("#transcripts > .clip").select("dd")}
    assert written == {variant.transcripts["clip-0"] for variant in results.variants}
    assert variant_records(results)[1]["disagreement"] == 0


@pytest.mark.parametrize(
    "text", ["I donʼt know", "I don´t kn\u00adow", "\ufeffI don’t k\u200bnow", "I don't kn\u043ew"]
)
def test_look_alike_and_invisible_characters_are_no_errors(text):
    assert normalise(text, "en") == normalise("I don't know", "en")


def test_an_unknown_letter_is_counted_and_is_one_wrong_word():
    results = timed()
    results.variants[0].transcripts["clip-0"] = "Sm⁇rrebr⁇d"
    assert [row["unknown_letters"] for row in variant_records(results)] == [2, 0]
    assert count_errors(normalise("smørrebrød", "da"), normalise("Sm⁇rrebr⁇d", "da")).count == 1


def test_speech_for_which_no_variant_has_a_word_is_no_pass():
    results = timed()
    for variant in results.variants:
        for clip in results.clips:
            keep_words(variant, clip.id, 0)
    assert Report(results).decision.word == "UNDECIDED"
