import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """One cache for the whole suite, so that each tiny export is made once. It is never the user's own."""
    folder = os.environ.get("PARAKEET_REPORT_TEST_CACHE") or tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARAKEET_REPORT_CACHE", str(folder))
        yield Path(folder)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("no ../shared folder")
    return SHARED
