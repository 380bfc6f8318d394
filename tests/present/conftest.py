import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright


# Playwright keeps an event loop running, which the notebooks' tests cannot share, so it ends with each file.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def serious_faults():
    """Those that axe-core finds in a page as it now looks."""
    axe = Axe()

    def find(page):
        found = axe.run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        serious = (fault for fault in found if fault["impact"] in ("serious", "critical"))
        return [(fault["id"], fault["nodes"][0]["html"]) for fault in serious]

    return find
