"""Reads the figures back from each format, and holds them to the CSV, which has them unrounded."""

import csv
import re
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

import reporting
from reporting.analysis.figures import FIGURES, TIME
from reporting.analysis.two_runs import compare_results
from reporting.config.load import load_params
from reporting.present.comparison import comparison_html
from reporting.present.formats.markdown import summary_markdown
from reporting.present.formats.terminal import terminal_text
from reporting.present.judge import judge
from reporting.present.palette import variant_colour
from reporting.present.verdict import verdict_on
from reporting.present.wording import millinats
from reporting.present.write import write_comparison, write_report
from reporting.results.store import load_results, save_results
from tests.present import scenes
from tests.synthetic import add_a_word, make_results

SCALES = {"ms": 1e-3, "s": 1, "MB": 1e6, "%": 0.01, "points": 0.01, "×": 1, None: 1}
NUMBER = re.compile(r"([+−]?\d[\d,]*\.?(\d*)) ?(ms|s|MB|%|points|×)?")
SLOWER = "xnnpack-8da4w"


def shows(text, value):
    """Whether the text's first number is `value`, to the digits that it prints."""
    digits, decimals, unit = NUMBER.search(text).groups()
    shown = float(digits.replace(",", "").replace("−", "-"))
    return shown == pytest.approx(float(value) / SCALES[unit], abs=0.5001 * 10 ** -len(decimals))


def page(file):
    text = file.read_text()
    return BeautifulSoup(MarkdownIt().enable("table").render(text) if file.suffix == ".md" else text, "html.parser")


def rows_of(table):
    rows = table.select("tr, [role=row]")
    return [[" ".join(cell.text.split()) for cell in row.select(":scope > *")] for row in rows]


def records(folder):
    return list(csv.DictReader((folder / "results.csv").read_text().splitlines()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two runs, their comparison and their site. The second run is slower, and lists its variants backwards."""
    folder = tmp_path_factory.mktemp("agree")
    for day, (name, seconds) in enumerate({"base": 0.1844, "new": 0.2126}.items(), 1):
        results = make_results({"torch-fp32": 1.6, "xnnpack-fp32": 0.6, SLOWER: seconds}, seed=day)
        add_a_word(results.variants[2], results.clips[:1])
        results.started = f"2026-01-0{day}T00:00:00+00:00"
        results.variants.sort(key=lambda variant: variant.name, reverse=name == "new")
        write_report(judge(results), folder / name)
        save_results(results, folder / name / "results.json")
    runs = [folder / "base", folder / "new"]
    write_comparison(compare_results(*map(load_results, runs)), folder / "compare", runs)
    reporting.site(runs, folder / "site")
    return folder


def test_a_run(folder):
    stored = {row["name"]: row for row in records(folder / "new")}
    columns = {figure.title: figure.column for figure in FIGURES} | {"Speed-up": "speed_up", "Accuracy loss": "loss"}
    html, summary = (page(folder / "new" / name) for name in ("report.html", "summary.md"))
    seen = []
    for table in (html.select_one("#figures table"), summary.table):
        (_, *names), _status, *rows = rows_of(table)
        for title, *texts in rows:
            column = columns[max(filter(title.startswith, columns), key=len)]
            seen += [(text, stored[name][column]) for name, text in zip(names, texts, strict=True)]
    terminal = terminal_text(verdict_on(load_results(folder / "new"))).partition("\n\n")[2]
    for (_, *titles), *rows in (
        rows_of(html.select_one("#glance")),
        [re.split("  +", row) for row in terminal.splitlines()],
    ):
        for name, *texts in rows:
            seen += [(text, stored[name.split()[0]][columns[title]]) for title, text in zip(titles, texts, strict=True)]
    (pick,) = (row for row in stored.values() if row["pick"])
    for text in (html.select_one("#verdict").text, summary.text):
        facts = re.search(rf"{pick['name']} is the {pick['pick']} pick: (.*) as fast", text)[1].split(", ")
        seen += zip(facts, (pick["size_bytes"], pick["time_s"], pick["speed_up"]), strict=True)
    figures = [(text, value) for text, value in seen if value or NUMBER.search(text)]
    assert len(figures) > 80 and [pair for pair in figures if not shows(*pair)] == []


def test_a_comparison_and_its_runs(folder):
    stored = {(row["name"], row["metric"]): row for row in records(folder / "compare")}
    html, summary = (page(folder / "compare" / name) for name in ("report.html", "summary.md"))
    for table in (html.select_one("#figures table"), summary.table):
        _, *rows = rows_of(table)
        assert len(rows) == len(stored)
        for (_, metric, *texts), record in zip(rows, stored.values(), strict=True):
            values = [record[key] for key in ("base", "new", "change", "threshold")]
            assert metric == record["metric"] and all(map(shows, texts, values))
    latency = stored[SLOWER, "latency"]
    assert shows(next(row[1] for row in rows_of(html.select_one("#glance")) if row[0] == SLOWER), latency["change"])
    for side in ("base", "new"):
        assert latency[side] == next(row["time_s"] for row in records(folder / side) if row["name"] == SLOWER)
    linked = [(folder / "compare" / link["href"]).read_text() for link in html.select("#contents a[href$=html]")]
    assert linked == [(folder / side / "report.html").read_text() for side in ("base", "new")]


def test_a_site(folder):
    (latency,) = (row for row in records(folder / "compare") if (row["name"], row["metric"]) == (SLOWER, "latency"))
    index = page(folder / "site/index.html")
    (change,) = index.select("#changes li")
    before, after = re.search("from (.*?) to (.*?), between", change.text).groups()
    assert all(map(shows, (change.b.text, before, after), (latency[key] for key in ("change", "base", "new"))))
    chart = index.find(lambda tag: tag.name == "h3" and tag.text == SLOWER).find_next("figure")
    points = [title.text.partition(": ")[2] for title in chart.select("title")]
    assert chart.text.split(":")[0].strip() == TIME.title and points == [before, after]

    comparison = folder / "site" / change.select_one("a.compare")["href"]
    assert rows_of(page(comparison).table) == rows_of(page(folder / "compare/report.html").table)
    base, new = (page(comparison.parent / link["href"]) for link in page(comparison).select("#contents a[href$=html]"))
    assert not base.select(".history p")
    assert f"from {before} to {after} ({change.b.text.split()[1]})" in new.select_one(".history p").text


def test_a_variant_has_one_colour_on_every_page(folder):
    pages = [*folder.glob("*/report.html"), folder / "site/index.html"]
    named = (
        (swatch.next_sibling.strip(), swatch["style"]) for file in pages for swatch in page(file).select(".swatch")
    )
    colours = set(named)
    assert len(colours) == len(dict(colours)) == len({colour for _, colour in colours}) == 3


@pytest.mark.parametrize("profile", ["quick", "cpu", "gpu", "decide"])
def test_the_variants_of_a_bundled_profile_differ_in_colour(profile):
    names = [variant.name for variant in load_params(profile).variants]
    assert len(set(map(variant_colour, names))) == len(names)


def test_an_interval_that_is_not_95_percent_says_so():
    base, new = scenes.compared(2)
    assert "99.5%" not in comparison_html(compare_results(base, new))
    slow = new.variants[2]
    slow.processes[-1] = replace(slow.processes[-1], extra=True)
    html = BeautifulSoup(comparison_html(compare_results(base, new)), "html.parser")
    assert "at 99.5%" in html.select_one(".reason").text and "at 99.5%" in html.table.text


def test_a_tiny_figure_is_not_shown_as_zero():
    assert [millinats(nats) for nats in (0, 1e-9, 7e-4)] == ["0 mnat", "<0.0001 mnat", "0.700 mnat"]


def test_the_summary_leaves_code_variables_and_addresses_unescaped():
    results = make_results(processes=1)
    results.variants[1].fail("Set `runtime.python`, or A_VARIABLE as https://example.org/a_b.html says.")
    summary = summary_markdown(judge(results))
    assert "`runtime.python`" in summary and "`processes`" in summary and "\\" not in summary
