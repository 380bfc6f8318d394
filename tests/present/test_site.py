import shutil
from datetime import UTC, datetime, timedelta

import pytest
from bs4 import BeautifulSoup

import reporting
from reporting.commands.merge import merge_results
from reporting.commands.run_folder import stopped
from reporting.present.judge import judge
from reporting.present.verdict import stamp_of, verdict_on
from reporting.present.write import page_of_run, write_report
from reporting.results.schema import Failure, Results, VariantResult
from reporting.results.store import load_results, save_results
from tests.synthetic import corrupt, keep_busy, make_results

VARIANT = "vulkan-8da4w"


def night(day, factor=1.0):
    results = make_results({"torch-fp32": 1.6, VARIANT: 0.3 * factor}, clips=3, seed=day)
    results.started = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day)).isoformat()
    results.commit = f"c{day:09}"
    for process in results.variants[1].processes:
        process.gpu_memory_bytes = 500_000_000
    return results


def crash(results):
    variant = results.variants[1]
    variant.fail("The worker was killed by SIGSEGV.")
    variant.device, variant.runtime, variant.timings, variant.processes = None, {}, [], []


def store(folder, nights):
    for results in nights:
        run = folder / "runs" / results.commit
        run.mkdir(parents=True)
        save_results(judge(results), run / "results.json")
        stamp = stamp_of(verdict_on(load_results(run)))
        (run / "report.html").write_text(
            f'<meta name="decision" content="{stamp}"><body><p>{results.commit}</p></body>'
        )
    return folder / "runs"


def read(page):
    return BeautifulSoup(page.read_text(), "html.parser")


def index_of(folder, nights=()):
    return read(reporting.site([store(folder, nights)], folder / "site"))


def texts(page, selector):
    return [" ".join(element.text.split()) for element in page.select(selector)]


def test_a_step_is_listed_with_its_commit_size_and_comparison(tmp_path):
    index = index_of(tmp_path, [night(day, 1.1 if day >= 18 else 1) for day in range(30)])
    (change,) = texts(index, "#changes li")
    assert f"Inference time of {VARIANT} stepped" in change and "c000000018" in change and "too soon" not in change
    assert float(change.split()[1].rstrip("%")) == pytest.approx(10, abs=3)
    comparison = read(tmp_path / "site" / index.select_one("a.compare")["href"])
    assert "c000000017" in comparison.text and "c000000018" in comparison.text and comparison.select("nav a")
    assert len(index.select("path.regressed")) == 1


def test_a_creep_is_listed_as_one_drift(tmp_path):
    (change,) = texts(index_of(tmp_path, [night(day, 1.01**day) for day in range(30)]), "#changes li")
    assert "drifted" in change and "c000000000" in change and "c000000029" in change
    assert float(change.split()[1].rstrip("%")) == pytest.approx(33, abs=2)


def test_a_hundred_quiet_nights_have_no_change(tmp_path):
    assert texts(index_of(tmp_path, map(night, range(100))), "#changes li") == []


def test_the_same_weights_under_another_name_go_on_in_their_series(tmp_path):
    nights = [night(0), night(1, 1.3)]
    nights[1].model.name = "/elsewhere/weights"
    index = index_of(tmp_path, nights)
    (change,) = texts(index, "#changes li")
    assert "stepped" in change and "too soon" in change and len(index.select("section.machine")) == 2  # CPU and GPU.
    assert "GPU memory: 500 MB" in texts(index, "figcaption")


def test_a_busy_night_is_no_change(tmp_path):
    assert texts(index_of(tmp_path, [night(0), keep_busy(night(1, 2))]), "#changes li") == []


def test_a_stored_pass_is_judged_again(tmp_path):
    run = store(tmp_path, [night(0)]) / "c000000000"
    results = load_results(run)
    corrupt(results.variants[1], 1)
    save_results(results, run / "results.json")
    assert (results.verdict, texts(index_of(tmp_path), "#runs td b")) == ("PASS", ["FAIL"])
    assert texts(read(next((tmp_path / "site/runs").glob("*/report.html"))), ".word") == ["FAIL"]


def test_other_threads_or_options_make_a_labelled_series_and_an_upgrade_is_named(tmp_path):
    nights = [night(day, factor) for day, factor in enumerate([1, 2, 3, 1.5])]
    for results, version in zip(nights, ("1.4.1", "1.4.1", "1.4.1", "1.6.0"), strict=True):
        results.variants[1].runtime["executorch"] = version
    nights[1].variants[1].runtime["threads"] = "2"
    nights[2].variants[1].options["group_size"] = 128
    index = index_of(tmp_path, nights)
    settings = [(32, 4), (32, 2), (128, 4)]
    assert texts(index, "h3")[1:] == [f"{VARIANT} (group_size: {size}, threads: {n})" for size, n in settings]
    (change,) = texts(index, "#changes li")
    assert "c000000003" in change and "executorch 1.4.1 → 1.6.0" in change
    assert texts(index, ".upgrades li") == ["2026-01-04 (c000000003): executorch 1.4.1 → 1.6.0"]


def test_a_variant_that_keeps_crashing_does_not_show_its_old_time_as_current(tmp_path):
    nights = [night(day) for day in range(8)]
    for results in nights[3:]:
        crash(results)
    early = Results(
        title="Early", started=nights[-1].started, tool_version="0.1.0", params=nights[0].params, commit="early"
    )
    options = nights[0].variants[1].options
    early.variants = [VariantResult(name=VARIANT, backend="vulkan", precision="8da4w", options=options)]
    nights[-1] = stopped(early, Failure(stage="device setup", message="No GPU.", exit_code=3))
    index = index_of(tmp_path, nights)
    (outage,) = texts(index, "#outages li")
    assert f"{VARIANT} was not measured in its last 5 runs, since 2026-01-04" in outage
    assert "FAIL" in texts(index, "#latest tbody tr")[1] and "Synthetic GPU" in texts(index, "#runs tbody tr")[0]
    section = index.select("section.machine")[1]
    assert all("last measured on 2026-01-03" in caption for caption in texts(section, "figcaption"))
    assert not section.select("figcaption b") and len(section.figure.select(".missing")) == 5


def test_a_variant_that_crashed_at_first_has_one_series_and_no_outage(tmp_path):
    nights = [night(0), night(1)]
    crash(nights[0])
    index = index_of(tmp_path, nights)
    assert texts(index, "h3") == ["torch-fp32", VARIANT] and not index.select("#outages")


def test_each_run_has_its_verdict_and_machine_and_each_machine_its_latest_run(tmp_path):
    nights = [night(day) for day in range(3)]
    del nights[2].variants[1]
    nights[1].variants[1].status = "skipped"
    nights[0].variants[1].non_finite_clips = ["clip-0"]
    index = index_of(tmp_path, nights)
    assert texts(index, "#runs td b") == ["PASS", "UNDECIDED", "FAIL"]
    assert all("Synthetic CPU, 4 cores" in row for row in texts(index, "#runs tbody tr"))
    cpu, gpu = texts(index, "#latest tbody tr")
    assert "c000000002" in cpu and "Synthetic GPU" in gpu and "c000000001" in gpu


def test_a_merge_does_not_count_its_shards_twice(tmp_path):
    shards = [judge(night(0)), judge(night(1))]
    del shards[0].variants[1], shards[1].variants[0]
    merged = merge_results(shards)
    merged.commit = "merged"
    index = index_of(tmp_path, [*shards, merged])
    assert len(index.select("#runs tbody tr")) == 3
    assert {len(figure.select("circle")) for figure in index.select("figure")} == {1}


def test_nested_runs_are_found_and_damaged_ones_are_named(tmp_path, capsys):
    runs = store(tmp_path, map(night, range(4)))
    shutil.move(runs / "c000000000", runs / "2026" / "january" / "first")
    shutil.move(runs / "c000000001", runs / ".earlier" / "one")
    (runs / "2026" / "loop").symlink_to(runs)
    (runs / "c000000002" / "results.json").write_text("{")
    index = index_of(tmp_path)
    assert texts(index, "#runs code") == ["c000000003", "c000000000"]
    (damaged,) = texts(index, "#damaged li")
    assert damaged.startswith("runs/c000000002/results.json is not valid JSON") and damaged in capsys.readouterr().err


@pytest.mark.parametrize("source", ["misspelt", "runs"])
def test_a_build_that_fails_leaves_the_earlier_site(tmp_path, source):
    index_of(tmp_path, [night(0)])
    before = {file: file.read_bytes() for file in (tmp_path / "site").rglob("*.html")}
    (tmp_path / "runs" / "c000000000" / "results.json").write_text("")
    with pytest.raises(reporting.BadInput, match=source):
        reporting.site([tmp_path / source], tmp_path / "site")
    assert {file: file.read_bytes() for file in (tmp_path / "site").rglob("*.html")} == before


def test_a_run_that_stopped_early_is_not_charted_under_another_model(tmp_path):
    tiny, real = night(0), night(1)
    tiny.params["model"], tiny.model.weights = "tiny", "tiny"
    real.model, real.clips, real.timed_clips, real.machines = None, [], [], []
    real.variants = [VariantResult(name=VARIANT, backend="vulkan", precision="8da4w", options=real.variants[1].options)]
    index = index_of(tmp_path, [tiny, stopped(real, Failure(stage="export", message="No weights.", exit_code=1))])
    assert texts(index, "#runs td b") == ["FAIL", "PASS"] and not index.select(".missing, #outages")


def test_a_bad_night_before_a_step_is_not_quoted_as_the_old_level(tmp_path):
    factors = [1] * 10 + [1.6] + [0.7] * 10
    (change,) = texts(index_of(tmp_path, [night(day, factor) for day, factor in enumerate(factors)]), "#changes li")
    assert float(change.split()[1].rstrip("%").replace("−", "-")) == pytest.approx(-30, abs=4)


@pytest.mark.parametrize(("width", "scheme"), [(1366, "light"), (360, "dark")])
def test_axe_finds_no_serious_fault_in_the_index(browser, serious_faults, tmp_path, width, scheme):
    nights = [night(day, 1.2 if day > 1 else 1) for day in range(5)]
    crash(nights[-1])
    with browser.new_page(viewport={"width": width, "height": 700}, color_scheme=scheme) as page:
        page.goto(reporting.site([store(tmp_path, nights)], tmp_path / "site").as_uri())
        assert serious_faults(page) == []


@pytest.fixture(scope="module")
def long_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    nights = [night(day, 1.01 ** min(max(day - 20, 0), 29) * (1.15 if day >= 90 else 1)) for day in range(120)]
    for results in nights[-5:]:
        crash(results)
    return reporting.site([store(folder, nights)], folder / "site")


CLICKS = """figure => [...figure.querySelectorAll('circle')].filter((_, i) => i % 7 == 0).flatMap(dot => {
    dot.scrollIntoView({block: 'center', inline: 'center'});
    const box = dot.getBoundingClientRect(), own = dot.closest('a');
    return [box.left, box.left + box.width / 2, box.right].map(
        x => document.elementFromPoint(x, box.top + box.height / 2).closest('a') === own);
})"""


@pytest.mark.parametrize(("width", "height"), [(1366, 657), (360, 740)])
def test_the_index_works_at_desktop_and_phone_width(browser, long_site, width, height):
    page = browser.new_page(viewport={"width": width, "height": height})
    page.goto(long_site.as_uri())
    boxes = [item.bounding_box() for item in page.locator("#changes li").all()]
    assert len(boxes) == 3 and all(box["y"] + box["height"] <= height for box in boxes)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.querySelectorAll('td')].every(td => td.scrollWidth <= td.clientWidth)")

    figure = page.locator("figure", has_text="Inference time").first
    newest = figure.locator("circle").last.bounding_box()
    assert 0 < newest["x"] < width
    assert figure.evaluate(CLICKS) == [True] * 54
    dot = figure.locator("circle").nth(60)
    dot.scroll_into_view_if_needed()
    box = dot.bounding_box()
    page.mouse.click(box["x"] + box["width"] - 0.5, box["y"] + box["height"] / 2)
    page.wait_for_url("**/report.html")
    assert page.inner_text("p") == "c000000060"
    page.click("nav a")
    page.wait_for_url(long_site.as_uri())

    assert figure.locator("a[tabindex='0']").count() == 1
    figure.locator("a[tabindex='0']").press("Home")
    page.keyboard.press("ArrowRight")
    assert figure.locator("output").inner_text().startswith("2026-01-02: ")
    page.keyboard.press("Enter")
    page.wait_for_url("**/report.html")
    assert page.inner_text("p") == "c000000001"
    page.go_back()

    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('.slots')].every(s => s.scrollWidth <= s.clientWidth + 8)")
    page.close()


def test_a_real_page_is_kept_until_it_no_longer_says_what_the_results_do(tmp_path):
    results = judge(night(0))
    write_report(results, tmp_path)
    with (tmp_path / "report.html").open("a") as page:
        page.write("<!-- as stored -->")
    assert page_of_run(tmp_path, verdict_on(results)).endswith("<!-- as stored -->")
    corrupt(results.variants[1], 0.5)
    assert "as stored" not in page_of_run(tmp_path, verdict_on(results))
