import csv
from xml.etree import ElementTree

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from reporting.analysis.decision import decide
from reporting.present.formats.markdown import summary_markdown
from reporting.present.formats.records import timing_records, variant_records
from reporting.present.judge import judge
from reporting.present.report import Report
from reporting.present.sections.plots import report_figures
from reporting.present.sections.what_ran import partition_table
from reporting.present.wording import brief
from reporting.present.write import write_report
from reporting.results.schema import Block, OperatorTime, Profile, Section
from tests.synthetic import judged, make_results

MARKUP = "=<img src=x onerror=a()> {{7}} $x_1$ | *b* [c](d) `e` &amp; \\"


def soup(html):
    return BeautifulSoup(html, "html.parser")


def test_users_text_stays_text(tmp_path):
    results = make_results()
    results.title = results.variants[1].name = results.variants[1].transcripts["clip-0"] = MARKUP
    results.variants[2].fail(MARKUP, f"\x1b[31m\x00{MARKUP}")
    results.sections = [Section(title=MARKUP, blocks=[Block(kind="markdown", content=f"{MARKUP} ![a](b.png)")])]
    write_report(judge(results), tmp_path)
    page = soup((tmp_path / "report.html").read_text())
    summary = soup(MarkdownIt().enable("table").render((tmp_path / "summary.md").read_text()))
    assert page.title.text == page.h1.text == summary.h1.text == summary.select("th")[2].text == MARKUP
    assert all(image["src"].startswith("data:") for image in page.select("img"))
    assert not summary.select("img, a, em, h1 code, th code")
    assert list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))[1]["name"] == f"'{MARKUP}"
    junit = ElementTree.parse(tmp_path / "junit.xml")
    assert MARKUP in [failure.get("message") for failure in junit.iter("failure")]
    drawn = "".join(ElementTree.fromstring(report_figures(results)[0].svg).itertext())
    assert MARKUP[:20] in drawn


def test_the_worst_diff_comes_first():
    results = make_results()
    results.variants[2].transcripts["clip-1"] += " one"
    results.variants[2].transcripts["clip-5"] += " big bad slip"
    first = soup(Report(judge(results)).transcripts()).select_one(".clip")
    assert (first.h3.text.split()[0], first.ins.text) == ("clip-5", "big bad slip")


def test_random_weights_show_only_the_encoder():
    results = judged(weights="random")
    summary = summary_markdown(results)
    assert "Encoder time" in summary
    assert not any(figure in summary for figure in ("RTFx", "Inference time", "Decoder", "WER"))
    assert {row["inference_s"] for row in variant_records(results)} == {None}


def test_silence_divides_nothing_by_zero(tmp_path):
    results = make_results(clips=1)
    results.clips[0].reference = ""
    for variant in results.variants:
        variant.transcripts = {"clip-0": ""}
        for timing in variant.timings:
            timing.tokens, timing.decode_s = 0, 0.0
    write_report(judge(results), tmp_path)
    assert (decide(results).exit_code(), results.variants[0].wer) == (0, None)
    assert {row["tokens"] for row in timing_records(results)} == {0}


def test_published_figures_stand_beside_first_calls_on_android_only():
    results = judged()
    assert not Report(results).published()
    results.machines[0].system = "Android 14 arm64-v8a on a phone"
    text = soup(Report(results).published()).text
    assert all(part in text for part in ("18734", "Samsung S24", "0.56 s", "0.600 s"))


def test_the_profile_names_the_higher_floor():
    results = judged({"xnnpack-fp32": 1}, process_noise=0, sample_noise=0)
    operators = [OperatorTime(method="encoder", delegate=None, operator="layer_norm", calls=2, seconds=0.1)]
    results.variants[0].profile = Profile(
        operators=operators, encoder_operations=44, peak_operations_per_s=100, encoder_bytes=1, peak_bytes_per_s=10
    )
    text = " ".join(soup(Report(results).profile()).text.split())
    assert "2.00× the arithmetic floor" in text
    results.variants[0].profile.peak_operations_per_s /= 4
    beaten = " ".join(soup(Report(results).profile()).text.split())
    assert "the encoder beat it" in beaten and "× the arithmetic floor" not in beaten
    assert "layer_norm" in text


def test_transfers_to_and_from_a_gpu_are_not_counted_as_fallbacks():
    results = judged()
    encoder = results.variants[-1].export.methods[1]
    encoder.cpu_operators = {"et_copy::_h2d_copy": 2, "et_copy::_d2h_copy": 1}
    cells = partition_table(Report(results).overview).rows[-1]
    assert [cell.note for cell in cells[1:3]] == ["2 CPU operators", "no CPU operator, 3 GPU transfers"]


def test_a_long_cause_is_cut_between_words():
    for shift in range(1, len("driver ") + 1):
        first, last = "a" * shift, "z" * shift + "."
        assert set(brief(f"{first} {'driver ' * 50}{last}").split()) == {first, "driver", "…", last}
    assert brief("x" * 500) == f"{'x' * 110} … {'x' * 110}."
