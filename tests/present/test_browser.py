import re
import shutil
import subprocess
from base64 import b64decode
from functools import cache

import pytest

from reporting.analysis.two_runs import compare_results
from reporting.present.write import write_comparison, write_report
from tests.present import scenes

DESKTOP, PHONE = {"width": 1366, "height": 657}, {"width": 390, "height": 664}
A4 = {"width": 688, "height": 1016}
FIRST_SCREENS = {
    "gpu": ["PASS", "vulkan-8da4w-forcefp16-decoder-xnnpack is the proven pick", "Synthetic GPU"],
    "twelve": ["PASS", " pick (", "Synthetic GPU"],
    "failed": ["FAIL", "killed by SIGSEGV", "Synthetic CPU"],
    "software": ["software renderer, not a GPU", "no export to pick"],
    "no_gpu": ["FAIL", "No hardware Vulkan device", "Use a machine with a GPU", "None was used"],
    "undecided_gate": ["UNDECIDED", "Raise sampling_seconds", "is the provisional pick", "Synthetic CPU"],
    "two_models_in_several_languages": ["PASS", "Synthetic CPU"],
    "comparison": ["UNDECIDED", "Synthetic CPU"],
}
# Whatever a reader would have to scroll sideways for, and any value that has lost the name of its column.
HIDDEN_IN_TABLES = """() => [...document.querySelectorAll('.frame')].flatMap(frame => {
    const edge = frame.getBoundingClientRect().right + 1, isCards = !frame.querySelector('thead').checkVisibility();
    return [...frame.querySelectorAll('tbody :is(th, td):not(.blank)')].filter(cell =>
        !cell.checkVisibility() || cell.getBoundingClientRect().right > edge
        || (isCards && cell.tagName == 'TD' && getComputedStyle(cell, '::before').content.length < 3)
    ).map(cell => cell.textContent);
})"""


@pytest.fixture(scope="module")
def address_of(tmp_path_factory):
    @cache
    def address(scene):
        folder = tmp_path_factory.mktemp(scene)
        if scene == "comparison":
            write_comparison(compare_results(scenes.plain(), scenes.undecided_gate()), folder)
        else:
            results = getattr(scenes, scene)()
            write_report(scenes.with_recordings(results, folder) if scene == "gpu" else results, folder)
        return (folder / "report.html").as_uri()

    return address


@pytest.fixture
def page(browser):
    with browser.new_page(viewport=DESKTOP) as page:
        yield page


@pytest.mark.parametrize("scene", FIRST_SCREENS)
def test_a_page_can_be_read_on_a_desktop_on_a_phone_and_in_print(page, address_of, scene):
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(address_of(scene))
    assert [said for said in FIRST_SCREENS[scene] if said not in page.inner_text("#verdict")] == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    assert page.locator("#results thead:not(:visible), main [title]").count() == 0

    for screen in (DESKTOP, PHONE):
        page.set_viewport_size(screen)
        for answer in page.locator("#verdict :is(.verdict, .caveat, .shipping, .devices)").all():
            box = answer.bounding_box()
            assert box["y"] + box["height"] <= screen["height"]

    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    for screen, media in [(DESKTOP, "screen"), (PHONE | {"width": 768}, "screen"), (PHONE, "screen"), (A4, "print")]:
        page.set_viewport_size(screen)
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
        assert page.evaluate(HIDDEN_IN_TABLES) == []
    assert [url for url in requests if not url.startswith("data:")] == [address_of(scene)]
    assert messages == []


def test_plot_labels_keep_their_size_on_a_phone(page, address_of):
    page.set_viewport_size(PHONE)
    page.goto(address_of("twelve"))
    images = page.locator("#speed img").all()
    assert len(images) == 4
    for image in images:
        svg = b64decode(image.get_attribute("src").partition(",")[2]).decode()
        scale = image.bounding_box()["width"] / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        assert scale * min(map(float, re.findall(r"font[^;\"]*?([\d.]+)px", svg))) >= 10.5


def test_print_holds_every_clip_that_it_announces_and_the_checks(page, address_of, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("no pdftotext")
    page.goto(address_of("gpu"))
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "report.pdf", "-"], text=True)
    differing = text[text.index("The worst 25 of") : text.index("with no difference")]
    assert len(set(re.findall(r"clip-\d+", differing))) == 25
    assert text.count("No NaN or infinity") == len(scenes.GPU_TIMES)


def test_starting_a_player_stops_the_other(page, address_of):
    page.goto(address_of("gpu"))
    page.click("h1")
    paused = page.evaluate(
        """async () => {
            const [first, second] = document.querySelectorAll('audio');
            first.loop = second.loop = true;
            await first.play();
            await second.play();
            return [first.paused, second.paused];
        }"""
    )
    assert paused == [True, False]
