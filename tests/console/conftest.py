import shutil

import pytest

from tests.conftest import need
from tests.console.driver import SECONDS, Console, chromium
from tests.harness.server import QuickServer


@pytest.fixture(scope="package")
def browser():
    need(shutil.which("chromium"), "Chromium")
    with chromium() as running:
        yield running


@pytest.fixture
def console(browser, server):
    """It fails the test on a script error, a breach of the page's policy, or another host."""
    trouble = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(1000 * SECONDS)
        page.on("dialog", trouble.append)
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("console", lambda line: "Policy" in line.text and trouble.append(line.text))
        page.on("request", lambda one: "//127.0.0.1:" in one.url or trouble.append(one.url))
        yield Console(page, server.url)
        trouble += page.get_by_text("The console failed").all_inner_texts()
        page.unroute_all(behavior="ignoreErrors")
    assert trouble == []


@pytest.fixture
def admin(console, tmp_path):
    """A client of a server with keys, at which the console then points."""
    with (
        QuickServer(tmp_path, "--api-key", "sesame") as server,
        server.client(api_key="sesame") as client,
    ):
        console.url = server.url
        yield client
