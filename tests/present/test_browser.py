import shutil
import wave

import pytest
from playwright.sync_api import sync_playwright

from reporting.analysis.judge import judge
from reporting.present.write import write_report
from reporting.results import Failure
from tests.synthetic import SOFTWARE, corrupt, judged, make_results, twelve_variants


def failed():
    results = make_results()
    corrupt(results.variants[2], 0.3)
    results.variants[1].fail("The worker was killed by SIGSEGV. " * 20, "x" * 500)
    return judge(results)


def software():
    results = make_results({"torch-fp32": 1.6, "vulkan-8da4w-forcefp16": 30})
    results.variants[1].device = SOFTWARE
    return judge(results)


def no_device():
    results = make_results()
    results.failure = Failure(stage="device", message="No hardware GPU was found.", exit_code=3)
    for variant in results.variants:
        variant.timings, variant.transcripts = [], {}
    return judge(results)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (judged, "xnnpack-8da4w wins"),
        (failed, "FAIL"),
        (software, "software renderer, not a GPU"),
        (no_device, "No hardware GPU"),
        (lambda: twelve_variants(30), "Synthetic GPU"),
    ],
)
def test_a_report_opens_cleanly_from_disk(browser, tmp_path, make, said):
    results = make()
    with wave.open(str(tmp_path / "clip.wav"), "wb") as recording:
        recording.setparams((1, 2, 16_000, 0, "NONE", ""))
        recording.writeframes(bytes(32_000))
    for clip in results.clips:
        clip.path = str(tmp_path / "clip.wav")
    write_report(results, tmp_path)
    address, requests, messages = (tmp_path / "report.html").as_uri(), [], []
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(address)

    assert said in page.inner_text("#verdict")
    table = page.locator("#results table").bounding_box()
    assert table["y"] + table["height"] <= 800
    assert table["x"] + table["width"] <= 1280
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    assert page.locator("audio").count() == page.locator(".clip").count()
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert messages == []
    page.close()
