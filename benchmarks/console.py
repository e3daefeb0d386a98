"""From a key press to the frame that shows it: `python -m benchmarks.console DATA`.

The bot has 5,000 examples, and the server is saving earlier changes all the while.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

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


def main(data: Path) -> None:
    task = few_shot(data, "CLINC150", 34, "valid")
    rows = [(name, text) for name, texts in task.intents.items() for text in texts][:EXAMPLES]
    intents: dict[str, list[str]] = {}
    for name, text in rows:
        intents.setdefault(name, []).append(text)
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch)) as server,
        server.client() as client,
        chromium() as browser,
    ):
        client.upsert_intents("large", intents, language="en", capture=True)
        client.classify_batch("large", [text for text, _ in task.messages[::10]])
        page = browser.new_page(viewport={"width": 1360, "height": 820})
        page.add_init_script(STOPWATCH)
        console = Console(page, server.url)
        print("| Keys | Count | Median | Slowest |\n| --- | --: | --: | --: |")
        for name, keys in typing(console):
            console.keyboard.type(keys, delay=KEY_MS)
            page.wait_for_function("count => delays.length === count", arg=len(keys))
            delays = page.evaluate("delays.splice(0)")
            print(f"| {name} | {len(keys)} | {np.median(delays):.0f} ms | {max(delays):.0f} ms |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
