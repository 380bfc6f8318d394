"""The notebooks as a researcher meets them: copied out by `init`, and run one at a time."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest

import reporting
from reporting.notebook.execution import execute
from reporting.notebook.kernel import start_kernel
from reporting.notebook.reading import STAGE_NOTEBOOKS, read_section_notebook, read_stage_notebooks
from reporting.results.store import load_results
from reporting.system.progress import silent


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    reporting.init(folder)
    # The default profile, edited to be cheaper.
    (folder / "params" / "smoke.yaml").write_text("{model: tiny, repeats: 2, processes: 1, variants: [xnnpack-fp32]}")
    return folder


def test_each_notebook_runs_alone_and_pays_only_for_what_changed(bench, tmp_path):
    out, lines = bench / "output" / "smoke-notebook", []
    with start_kernel(tmp_path / "kernel.log") as kernel:

        def run(name, **parameters):
            lines.clear()
            (notebook,) = read_stage_notebooks([name], bench / "notebooks")
            options = {
                "cell_timeout": 300,
                "progress": lambda step: lines.append(str(step)),
                "cwd": bench / "notebooks",
            }
            execute(notebook, kernel, parameters, tmp_path / name, **options)

        for name in STAGE_NOTEBOOKS[:3]:
            shutil.rmtree(out, ignore_errors=True)
            run(name)
        assert "Measuring" in lines
        timings = load_results(out / "stages" / "03_run.json").variants[0].timings
        run(STAGE_NOTEBOOKS[3])
        run(STAGE_NOTEBOOKS[3], overrides={"title": "Renamed", "accuracy": {"floor_words": 3}})
        assert "Measuring" not in lines and "Checking devices and runtimes" not in lines
        run(STAGE_NOTEBOOKS[0])  # With its defaults, it leaves that report in place.
        with pytest.raises(reporting.ReportError, match="`repeats` would have no effect"):
            run(STAGE_NOTEBOOKS[2], repeats=3)
        with pytest.raises(reporting.ReportError, match="repeats"):
            run(STAGE_NOTEBOOKS[2], overrides={"repeets": 3})
    results = load_results(out)
    assert (results.title, results.params["accuracy"]["floor_words"]) == ("Renamed", 3)
    assert results.variants[0].timings == timings
    assert len(list(out.parent.glob(".smoke-notebook.earlier/*/report.html"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "said"), [("idea.ipynb", "xnnpack-8da4w-rounding=fit_extremes"), ("diagnose.ipynb", "keep_float")]
)
def test_the_further_notebooks_run_as_they_are(tmp_path, name, said):
    reporting.init(tmp_path)
    (tmp_path / "params" / "quick.yaml").write_text("{repeats: 1, processes: 1}")
    with start_kernel(tmp_path / "kernel.log") as kernel:
        notebook = read_section_notebook(tmp_path / "notebooks" / name)
        options = {"cell_timeout": 300, "progress": silent, "cwd": tmp_path / "notebooks"}
        executed = execute(notebook, kernel, {}, tmp_path / name, **options)
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert said in str(outputs[-1]) and not any(output.get("name") == "stderr" for output in outputs)


@pytest.fixture
def lab_url(bench, tmp_path):
    token = secrets.token_hex()
    env = os.environ | {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=bench, env=env) as server:
        try:
            while not list(tmp_path.glob("RUNTIME/jpserver-*.html")):
                assert server.poll() is None
                time.sleep(0.1)
            port = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_text())["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/notebooks/04_compare.ipynb?token={token}"
        finally:
            server.terminate()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_changing_a_parameter_in_jupyterlab_draws_a_new_plot(bench, lab_url, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 4000})
        page.set_default_timeout(60_000)
        page.goto(lab_url)
        page.get_by_text("| Idle").wait_for()
        page.locator(".jp-CodeCell .cm-content").first.click()
        page.keyboard.press("Control+End")
        page.keyboard.insert_text('\noverrides = {"variants": [{"name": "from-the-lab", "backend": "xnnpack"}]}')
        page.locator(".lm-MenuBar").get_by_text("Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        outputs = page.locator(".jp-OutputArea-output")
        error = page.locator('[data-mime-type$="stderr"]', has_text="Error")
        outputs.filter(has_text="report.html").or_(error).first.wait_for(timeout=300_000)
        expect(outputs.filter(has_text="Measuring: done").locator("progress")).to_be_visible()
        expect(outputs.locator("table", has_text="from-the-lab").first).to_be_visible()
        report = page.frame_locator(".jp-OutputArea-output iframe")
        expect(report.locator("#verdict")).to_contain_text("PASS")
        page.screenshot(path=tmp_path / "lab.png")
        report.locator('a[href^="#"]:visible').first.click()
        expect(report.locator(":target")).to_be_visible()
        plot = outputs.locator("img").first
        expect(plot).to_be_visible()
        assert plot.evaluate("image => image.naturalWidth") > 100
        browser.close()
    assert [variant.name for variant in load_results(bench / "output" / "smoke-notebook").variants] == ["from-the-lab"]
