"""Pictures of the console with a real bot: `python -m benchmarks.screenshots DATA FOLDER`."""

import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.datasets import few_shot
from tests.harness.server import LocalServer

# Chromium would otherwise look for updates and the like.
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PAGES = ("intents", "try", "inbox", "quality", "history", "settings")


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


def shoot(page: Page, url: str, path: Path) -> None:
    page.goto("about:blank")
    page.goto(url, wait_until="networkidle")
    if url.endswith("assistant/try"):
        page.get_by_label("Message").fill("how much do i have left in checking")
        page.wait_for_selector(".verdict")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=path.with_name(f"{path.name}-{scheme}.png"))


def main(data: Path, folder: Path) -> None:
    task, rng = few_shot(data, "CLINC150", 5, "valid"), random.Random(0)
    intents = {name: own for name, own in task.intents.items() if name != "lost_luggage"}
    texts = [text for text, name in task.messages if name == "lost_luggage" or rng.random() < 0.2]
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch)) as server,
        server.client() as client,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1360, "height": 820})
        shoot(page, server.url, folder / "no-bots")
        client.upsert_intents("empty", language="en")
        client.upsert_intents("assistant", intents, language="en", capture=True)
        client.upsert_intents("assistant", {"about_us": ["who runs this service"]})
        client.classify_batch("assistant", texts + rng.choices(texts, k=200))
        shoot(page, server.url, folder / "bots")
        for bot in ("empty", "assistant"):
            for name in PAGES:
                shoot(page, f"{server.url}#/{bot}/{name}", folder / f"{bot}-{name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
