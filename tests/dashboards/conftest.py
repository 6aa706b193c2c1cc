import shutil

import pytest

from tests.dashboards.browsing import Report
from tests.dashboards.fake_metabase import FakeMetabase

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(browser):
    """Opens a report, and at the end checks that it made no request and logged no error."""
    opened = []

    def open_file(path, width=1280):
        opened.append(Report(browser, path, width))
        return opened[-1]

    yield open_file
    for report in opened:
        report.page.close()
        assert report.faults == []


@pytest.fixture
def metabase():
    with FakeMetabase() as server:
        server.settings = {
            "METABASE_URL": server.url,
            "METABASE_ADMIN_PASSWORD": "long-enough-and-1-digit",  # pragma: allowlist secret
        }
        yield server
