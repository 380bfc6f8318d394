import re
import shutil
import subprocess
from base64 import b64decode
from functools import cache
from io import BytesIO

import pytest
from PIL import Image

from reporting.analysis.two_runs import Comparison
from reporting.present.write import write_comparison, write_report
from tests.present import scenes

DESKTOP, PHONE, A4 = {"width": 1366, "height": 657}, {"width": 360, "height": 640}, {"width": 703, "height": 1032}
FIRST_SCREENS = {
    "gpu": ["PASS", "vulkan-8da4w-forcefp16-decoder-xnnpack is the proven pick", "Synthetic GPU (hardware GPU)"],
    "provisional": ["PASS", "xnnpack-8da4w is the provisional pick", "parakeet-report run decide", "Synthetic CPU"],
    "undecided_gate": ["UNDECIDED", "-p sampling_seconds=900", "is the provisional pick"],
    "wrong_words": ["FAIL", "xnnpack-8da4w: The change in WER", "parakeet-report diagnose"],
    "comparison_pass": ["PASS", "Synthetic CPU"],
    "comparison_undecided": ["UNDECIDED", "xnnpack-", "-p processes=10"],
    "comparison_fail": ["FAIL", "xnnpack-8da4w: latency", "graph (tuned to plain)", "-p profile=true"],
}
MORE_FIRST_SCREENS = {
    "conditions": ["PASS", "xnnpack-8da8w is the proven pick", "took less time"],
    "twelve": ["PASS", " pick: ", "Synthetic GPU"],
    "failed": ["FAIL", "killed by SIGSEGV", "Synthetic CPU"],
    "software": ["software renderer, not a GPU"],
    "no_gpu": ["FAIL", "No hardware Vulkan device", "Use a machine with a GPU", "None was used"],
    "two_models_in_several_languages": ["PASS", "Synthetic CPU"],
}
SCENES = [*FIRST_SCREENS, *(pytest.param(scene, marks=pytest.mark.slow) for scene in MORE_FIRST_SCREENS)]
# Cells whose text or label spills into a neighbour's or off the page, and values that have lost their column's name.
SPILT = """() => [...document.querySelectorAll('tbody :is(th, td):not(.blank), #glance [role=cell]')].filter(cell =>
    cell.checkVisibility() && (
        cell.scrollWidth > cell.clientWidth + 1 || cell.getBoundingClientRect().right > innerWidth
        || (cell.tagName == 'TD' && !cell.closest('table').tHead.checkVisibility()
            && getComputedStyle(cell, '::before').content.length < 3))
).map(cell => cell.textContent)"""
# Words that a line ends in the middle of. A hyphen is a place to break.
SPLIT_WORDS = """() => {
    const split = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\b[a-z]{4,20}\\b/gi)) {
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) split.push(word[0]);
    }
    return split;
}"""


@pytest.fixture(scope="module")
def address_of(tmp_path_factory):
    @cache
    def address(scene):
        folder, shown = tmp_path_factory.mktemp(scene), getattr(scenes, scene)()
        if isinstance(shown, Comparison):
            write_comparison(shown, folder)
        else:
            write_report(scenes.with_recordings(shown, folder) if scene == "gpu" else shown, folder)
        return (folder / "report.html").as_uri()

    return address


@pytest.fixture
def page(browser):
    with browser.new_page(viewport=DESKTOP) as page:
        yield page


def open_everything(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")


def brightness(png):
    return Image.open(BytesIO(png)).convert("L").resize((1, 1), Image.BOX).getpixel((0, 0))


@pytest.mark.parametrize("scene", SCENES)
def test_a_page_can_be_read_on_a_desktop_on_a_phone_in_the_dark_and_in_print(page, address_of, scene):
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(address_of(scene))
    first_screen = page.inner_text("#verdict")
    assert [said for said in (FIRST_SCREENS | MORE_FIRST_SCREENS)[scene] if said not in first_screen] == []
    assert len(first_screen.split()) <= (85 if scene in FIRST_SCREENS else 120)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    assert page.evaluate("[...document.querySelectorAll('a[href^=\"#\"]')].every(a => document.querySelector(a.hash))")
    if scene in FIRST_SCREENS:
        assert page.locator("#glance").is_visible()
        assert page.locator("#contents").bounding_box()["y"] < DESKTOP["height"]

    for screen, scheme in ((DESKTOP, "light"), (PHONE, "dark")):
        page.set_viewport_size(screen)
        page.emulate_media(color_scheme=scheme)
        box = page.locator("#verdict").bounding_box()
        assert box["y"] + box["height"] <= screen["height"]

    open_everything(page)
    for screen, media in [(DESKTOP, "screen"), (PHONE | {"width": 768}, "screen"), (PHONE, "screen"), (A4, "print")]:
        page.set_viewport_size(screen)
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
        assert page.evaluate(SPILT) == []
    assert page.evaluate(SPLIT_WORDS) == []
    assert "`" not in page.inner_text("main")
    assert [url for url in requests if not url.startswith("data:") and "/.recordings/" not in url] == [
        address_of(scene)
    ]
    assert messages == []


LOOKS = {
    "light": (DESKTOP, "screen", "light"),
    "dark": (DESKTOP, "screen", "dark"),
    "phone": (PHONE, "screen", "light"),
    "dark phone": (PHONE, "screen", "dark"),
    "print": (A4, "print", "light"),
}


@pytest.mark.parametrize(
    ("scene", "looks"),
    [
        ("provisional", ["light"]),
        ("comparison_fail", ["dark phone"]),
        *(pytest.param(scene, LOOKS, marks=pytest.mark.slow) for scene in FIRST_SCREENS),
    ],
)
def test_axe_finds_no_serious_fault(page, address_of, serious_faults, scene, looks):
    page.goto(address_of(scene))
    open_everything(page)
    for screen, media, scheme in map(LOOKS.get, looks):
        page.set_viewport_size(screen)
        page.emulate_media(media=media, color_scheme=scheme)
        assert serious_faults(page) == []


@pytest.mark.parametrize(
    ("media", "scheme", "is_dark"), [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)]
)
def test_the_page_and_its_plots_are_dark_only_on_a_dark_screen(page, address_of, media, scheme, is_dark):
    page.emulate_media(media=media, color_scheme=scheme)
    page.goto(address_of("provisional"))
    for part in (page, page.locator("#speed img").first):
        assert (brightness(part.screenshot()) < 100) == is_dark


def test_the_contents_and_the_banners_link_lead_to_their_sections(page, address_of):
    page.goto(address_of("comparison_fail"))
    page.click(".verdict a")
    failure = page.locator("#problems li").first
    assert failure.inner_text().startswith("xnnpack-8da4w: latency") and failure.bounding_box()["y"] < 200
    page.locator("#contents a", has_text="What changed").press("Enter")
    bar = page.locator("#contents").bounding_box()
    assert bar["y"] + bar["height"] <= page.locator("#figures h2").bounding_box()["y"] < 200


def test_plot_labels_keep_their_size_on_a_phone(page, address_of):
    page.set_viewport_size(PHONE)
    page.goto(address_of("gpu"))
    images = page.locator("#speed img").all()
    assert len(images) == 4
    for image in images:
        svg = b64decode(image.get_attribute("src").partition(",")[2]).decode()
        scale = image.bounding_box()["width"] / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        assert scale * min(map(float, re.findall(r"font[^;\"]*?([\d.]+)px", svg))) >= 10


def test_print_holds_the_worst_clips_and_every_check_in_a_few_pages(page, address_of, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("no pdftotext")
    page.goto(address_of("gpu"))
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "report.pdf", "-"], text=True)
    worst = text[text.index("The worst 25 of") : text.index("22 more clips (on screen only)")]
    assert len(set(re.findall(r"clip-\d+", worst))) == 3
    assert text.count("No NaN or infinity") == len(scenes.GPU_TIMES)
    assert text.count("\f") <= 7


def test_a_public_clip_and_the_users_own_both_play_and_one_stops_the_other(page, address_of):
    page.goto(address_of("gpu"))
    page.click("h1")
    played = page.evaluate(
        """async () => {
            const players = ['data:', '.recordings/'].map(start => document.querySelector(`audio[src^="${start}"]`));
            for (const player of players) { player.loop = true; await player.play(); }
            return players.map(player => [player.paused, Math.round(player.duration)]);
        }"""
    )
    assert played == [[True, 2], [False, 2]]
