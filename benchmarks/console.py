"""From a key press to the frame that shows it: `python -m benchmarks.console DATA`.

The bot has 5,000 examples, and the server is saving earlier changes all the while.
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import CDPSession

from benchmarks.datasets import few_shot
from tests.console.driver import Console, chromium
from tests.harness.server import LocalServer

EXAMPLES = 5_000
KEY_MS = 60
# A task that is queued from an animation frame runs once that frame has been drawn.
STOPWATCH = """
window.delays = [];
addEventListener("keydown", ({ timeStamp }) => requestAnimationFrame(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => delays.push(performance.now() - timeStamp);
    port2.postMessage(0);
}), { capture: true });
"""


def typing(console: Console) -> Iterator[tuple[str, str]]:
    """Go to each place in turn, and give its name and the keys to press there."""
    console.open("large")
    console.field("New example").click()
    yield "Adding examples", "".join(f"one more way to say it, number {n}\n" for n in range(4))
    console.field("Example").last.click()
    yield "Editing an example", " and a few more words\n and then some\n"
    console.field("Search intents and examples").click()
    yield "Searching", "what is the weather like"
    console.go("Inbox")
    console.messages.first.wait_for()
    yield "Deciding in the inbox", "1jdo2ux" * 5


def cpu_ms(devtools: CDPSession) -> float:
    metrics = devtools.send("Performance.getMetrics")["metrics"]
    return 1000 * next(one["value"] for one in metrics if one["name"] == "ThreadTime")


def main(data: Path) -> None:
    task = few_shot(data, "CLINC150", 10, "test")
    intents = {name: list(texts) for name, texts in task.intents.items()}
    rest = [(text, name) for text, name in task.messages if name]
    random.Random(0).shuffle(rest)
    for _ in range(EXAMPLES - sum(map(len, intents.values()))):
        text, name = rest.pop()
        intents[name].append(text)
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch)) as server,
        server.client() as client,
        chromium() as browser,
    ):
        client.upsert_intents("large", intents, language="en", capture=True)
        client.classify_batch("large", [text for text, _ in rest[:300]])
        page = browser.new_page(viewport={"width": 1360, "height": 820})
        page.add_init_script(STOPWATCH)
        console = Console(page, server.url)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable")
        print("| Keys | Median | Slowest | The page's CPU time per key |")
        print("| --- | --: | --: | --: |")
        for name, keys in typing(console):
            before = cpu_ms(devtools)
            console.keyboard.type(keys, delay=KEY_MS)
            page.wait_for_function("count => delays.length === count", arg=len(keys))
            delays = page.evaluate("delays.splice(0)")
            figures = np.median(delays), max(delays), (cpu_ms(devtools) - before) / len(keys)
            print(f"| {name} |", *(f"{figure:.0f} ms |" for figure in figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
