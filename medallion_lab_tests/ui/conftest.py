import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from medallion_lab_tests.defs.conftest import instance
from medallion_lab_tests.running import PATIENCE_SECONDS, running

__all__ = ["instance"]

# No name resolves, so neither Chromium nor a page can reach beyond the stack.
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture
def lab(shop):
    """The lab's stack, on the database that `shop` reads."""
    (shop.folder / "product.yaml").unlink()
    with running(shop.folder, shop.url) as stack:
        yield stack


@pytest.fixture
def page(lab):
    chromium = shutil.which("chromium")
    assert chromium, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        context = browser.new_context(base_url=lab.url, viewport={"width": 1400, "height": 1000})
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        yield context.new_page()
        browser.close()
