import shlex

import pytest
from bs4 import BeautifulSoup

from reporting.analysis.figures import FIGURES
from reporting.analysis.two_runs import Comparison, compare_results
from reporting.commands.run_folder import RunFolder
from reporting.config.load import load_params
from reporting.present.comparison import comparison_html
from reporting.present.first_screen import answers_of
from reporting.present.formats.markdown import comparison_markdown, summary_markdown
from reporting.present.judge import judge
from reporting.present.report import SECTIONS, Report
from reporting.present.sections import transcripts
from reporting.present.sections.accuracy import group_tables
from reporting.present.sections.plots import report_figures
from reporting.present.verdict import comparison_verdict, verdict_on
from reporting.results.schema import DriverAttempt, Failure, Profile
from tests.present import scenes
from tests.synthetic import add_a_word, corrupt, judged, make_results


def soup(html):
    return BeautifulSoup(html, "html.parser")


def sections_of(results):
    report = Report(results)
    return {
        name: soup(html) for name in SECTIONS if name not in ("speed", "contents") and (html := getattr(report, name)())
    }


def test_a_missing_gpu_is_one_cause_and_one_next_step_in_every_output():
    results = scenes.no_gpu()
    comparison, sections = compare_results(judged(scenes.GPU_TIMES), results), sections_of(results)
    assert list(sections) == ["verdict", "problems", "provenance"]
    page = " ".join(section.text for section in sections.values())
    for text in (
        page,
        summary_markdown(results),
        comparison_markdown(comparison),
        soup(comparison_html(comparison)).main.text,
    ):
        assert text.count("No hardware Vulkan device") == text.count("Use a machine with a GPU") == 1
        assert text.count("radeon_icd.json") == 1
        assert "failed" not in text and "regression" not in text
    assert verdict_on(results).line.startswith("FAIL: No hardware Vulkan device was found. Use a machine with a GPU.")


def test_a_long_remedy_is_not_cut_with_its_cause():
    results, remedy = make_results(), "Name your own build. " * 20
    results.failure = Failure(stage="device", message=f"The runtime has no such backend. {remedy}", exit_code=3)
    assert verdict_on(results).reason == f"The runtime has no such backend. {remedy.strip()}"


def test_variants_that_share_a_problem_share_its_text():
    results = make_results()
    for variant in results.variants[1:]:
        variant.status, variant.error = "skipped", "No device.\nTried: one.json"
    assert Report(judge(results)).problems().count("one.json") == summary_markdown(results).count("one.json") == 1


def test_a_run_that_is_still_going_has_not_failed(tmp_path):
    RunFolder(tmp_path).post_notice(
        make_results(), Failure(stage="run", message="Still going.", exit_code=1, unfinished=True)
    )
    assert (tmp_path / "summary.md").read_text().startswith("**UNDECIDED**")
    assert "FAIL" not in (tmp_path / "report.html").read_text()


def test_each_variant_and_figure_is_explained_where_it_stands():
    results = scenes.gpu()
    page, summary = soup(Report(results).figures()), summary_markdown(results)
    key = {name.text: name.find_next("dd").text for name in page.select(".key dt")}
    assert key["torch-fp32"] == "The original model in PyTorch on the CPU, in 32-bit floats. It is the reference."
    assert key["vulkan-8da4w-forcefp16-decoder-xnnpack"] == (
        "An export for Vulkan on the GPU, with 4-bit weights and 8-bit activations, computing in 16-bit floats, "
        "decoding on the CPU with XNNPACK."
    )
    assert all(line in summary for line in key.values())
    better = {figure.title: figure.better.capitalize() for figure in FIGURES} | {
        "Speed-up": "Higher",
        "Accuracy loss": "Lower",
    }
    for heading in page.select("tbody th div")[1:]:
        assert heading.small.text.endswith(f"{better[heading.contents[0].strip()]} is better.")


def test_stand_in_figures_are_labelled_outside_the_tables_header_which_cards_do_not_show():
    assert "tiny stand-in model" in soup(Report(judged(weights="tiny")).figures()).h2.text


def test_only_the_fp32_model_is_called_the_reference():
    results = make_results()
    results.clips[0].reference = None
    text = " ".join(section.text for section in sections_of(judge(results)).values()).lower()
    assert text.count("wer covers the 7 of 8 clips with a human transcript") == 1
    assert not any(phrase in text for phrase in ("reference transcript", "reference text", "with a reference"))


def test_sections_with_nothing_to_say_are_left_out():
    results = judged(weights="random")
    results.variants[1].profile = Profile()
    results.machines[0].vulkan_drivers = [DriverAttempt(manifest="unused.json", error="No device")]
    sections = sections_of(results)
    assert list(sections) == ["verdict", "figures", "execution", "checks", "provenance"]
    assert "unused.json" not in sections["execution"].text


def test_a_difference_shows_all_that_was_expected_before_what_was_heard():
    results = make_results(clips=1)
    results.clips[0].reference = "open the textbooks now"
    for variant in results.variants:
        variant.transcripts = {"clip-0": "open the text books now"}
    marks = soup(Report(results).transcripts()).select(".clip :is(del, ins)")
    assert [(mark.name, mark.text) for mark in marks] == [("del", "textbooks"), ("ins", "text books")]


def test_every_variant_is_named_beside_what_it_heard():
    clip = soup(Report(scenes.gpu()).transcripts()).select_one(".clip")
    assert sorted(name.text for name in clip.select(".name")) == sorted(scenes.GPU_TIMES)


def test_a_clip_without_a_player_says_why(tmp_path, monkeypatch):
    results = scenes.with_recordings(make_results(clips=3), tmp_path)
    results.clips[2].path = "absent.wav"
    one_player = len(transcripts.transcripts_of(Report(results).overview).matches[0].player)
    monkeypatch.setattr(transcripts, "PLAYERS_BYTES", one_player)
    page = soup(Report(results).transcripts())
    assert len(page.select("audio")) == 1
    assert [note.text for note in page.select(".no-player")] == [
        "No player: it was left out to keep this page small.",
        "No player: the recording was not found.",
    ]


@pytest.fixture(scope="module")
def gpu_plots():
    return report_figures(scenes.gpu())


def test_a_slow_reference_leaves_the_gpu_variants_their_own_scale(gpu_plots):
    stages, trade_off, lengths, order = gpu_plots
    assert stages.figure.axes[1].get_xlim()[1] < 200 and "1,393" in stages.svg.decode()
    assert trade_off.figure.axes[0].get_xlim()[1] < 100 < trade_off.figure.axes[1].get_xlim()[0]
    assert lengths.figure.axes[1].get_ylim()[1] < 500 and order.figure.axes[1].get_ylim()[1] < 120


def test_a_variant_with_no_file_is_drawn_with_no_size(gpu_plots):
    _, slow_errors, _, slow_sizes = gpu_plots[1].figure.axes
    assert slow_errors.lines and not slow_sizes.lines
    assert "No size is drawn for torch-fp32" in gpu_plots[1].caption


def test_a_stages_label_sits_at_the_end_of_its_bar(gpu_plots):
    encoder = gpu_plots[0].figure.axes[1]
    assert [label.xy[0] for label in encoder.texts] == [bar.get_width() for bar in encoder.patches]


@pytest.mark.parametrize(("embed", "start"), [(False, ".recordings/"), (True, "data:audio")])
def test_the_users_own_recordings_are_embedded_only_on_request(tmp_path, embed, start):
    results = scenes.with_recordings(make_results(clips=2), tmp_path)
    results.clips[1].public, results.params["embed_audio"] = False, embed
    html = Report(results).transcripts()
    public, own = (player["src"] for player in soup(html).select("audio"))
    assert public.startswith("data:audio") and own.startswith(start) and str(tmp_path) not in html


def test_a_next_step_keeps_the_launcher_and_what_the_users_file_asked_for():
    results = scenes.wrong_words()
    results.command = "./parakeet-report run mine.yaml"
    results.params |= {"audio": ["~/calls", "~/my notes"], "max_size_mb": 700.0}
    commands = [shlex.split(answer.command) for answer in answers_of(verdict_on(results)) if answer.command]
    assert [words[:2] for words in commands] == [["./parakeet-report", "diagnose"], ["./parakeet-report", "run"]]
    assert commands[1][2::2] == ["decide", "max_size_mb=700.0", 'audio=["~/calls", "~/my notes"]']


def test_the_first_line_gives_the_least_speech_that_a_variant_was_checked_on():
    results = make_results(clips=40)
    results.params["decide_seconds"] = 60
    results.variants[1].transcripts = dict(list(results.variants[1].transcripts.items())[:4])
    least, most = (sum(len(clip.reference.split()) for clip in clips) for clips in (results.clips[:4], results.clips))
    assert verdict_on(results).statement.endswith(f"on {least:,} to {most:,} words.")
    assert report_figures(results)[1].title == "Speed against loss and size"


def edited_tiny():
    results = make_results({"torch-fp32": 1, "xnnpack-fp32": 1}, weights="tiny")
    results.variants[1].options["edit"] = {"name": "prune", "source": "def prune(model): ..."}
    corrupt(results.variants[1], 1)
    return results


@pytest.mark.parametrize(
    "scene",
    [scenes.provisional, scenes.undecided_gate, scenes.comparison_undecided, scenes.comparison_fail, edited_tiny],
)
def test_the_first_screen_has_a_command_whose_parameters_load(scene):
    shown = scene()
    verdict = comparison_verdict(shown) if isinstance(shown, Comparison) else verdict_on(shown)
    (command,) = (answer.command for answer in answers_of(verdict) if answer.command)
    program, verb, _, *flags = shlex.split(command)
    assert (program, verb) == ("parakeet-report", "run") and set(flags[::2]) <= {"-p"}
    load_params(None, flags[1::2])


def test_the_first_screens_notes_are_about_the_pick():
    results = make_results(scenes.DECIDE_TIMES, clips=90, process_noise=0.001)
    for clip in results.clips[:3]:
        clip.language = "pt"
    add_a_word(results.variants[3], results.clips[:2])
    for timing in results.variants[0].timings:  # So noisy that the reference is not shown to be slower.
        timing.encoder_s *= 20 if timing.process == 1 else 1
    verdict = verdict_on(results)
    assert "language pt" in verdict.scope and not any("pt" in note or "corpus" in note for note in verdict.notes)


def test_a_groups_row_counts_the_clips_that_were_scored():
    results = scenes.conditions()
    for variant in results.variants:
        del variant.transcripts["clip-0-babble0"]
    *_, by_condition = group_tables(Report(results).overview)
    assert [row[0].note for row in by_condition.rows] == ["12 clips", "11 clips"]
