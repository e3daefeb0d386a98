"""Time the commands from the shell, start-up included: `python -m benchmarks.commands DATA`."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.datasets import few_shot
from benchmarks.running import table
from benchmarks.scaling import synthetic
from benchmarks.timing import seconds
from intentd_server.formats.tables import csv_lines
from tests.harness.server import COMMAND, LocalServer, environment

RUNS = 3


def main(data: Path, folder: Path) -> None:
    task = few_shot(data, "CLINC150", 10, "valid")
    for name, intents in (("bot.csv", task.intents), ("large.csv", synthetic(data, 2_000, 50))):
        rows = [(text, intent) for intent, texts in intents.items() for text in texts]
        (folder / name).write_text(csv_lines([("text", "intent"), *rows]), encoding="utf-8")
    tests = [(text, intent or "out_of_domain") for text, intent in task.messages[:1_000]]
    (folder / "test.csv").write_text(csv_lines([("text", "intent"), *tests]), encoding="utf-8")

    commands = {
        "Check a CSV of 100,000 rows, with a diff": "import big large.csv --dry-run",
        "Import 1,500 examples": "import bot{} bot.csv --language en",
        "Export them": "export bot0",
        "Cross-validate them": "evaluate bot0",
        "Evaluate 1,000 test messages, with a report": "evaluate bot0 --test test.csv --report r",
        "Label a file of 1,000 messages": "classify bot0 --file test.csv",
        "List the bots": "bots",
        "Show the server's limits": "info",
        "Back up the store, with three such bots": "backup copy{}.db --store bots.db",
        "Restore it": "restore copy0.db --store restored{}.db",
        "Classify one message": "classify bot0 hello",
    }
    times = {}
    with LocalServer(folder, "--preload", "english") as server:
        env = environment({"INTENTD_ADDRESS": server.address})
        run = partial(subprocess.run, cwd=folder, env=env, check=True, capture_output=True)
        for name, command in commands.items():
            calls = (partial(run, [*COMMAND, *command.format(n).split()]) for n in range(RUNS))
            times[name] = median(map(seconds, calls))
    print(table(("Command", "Seconds"), ([name, f"{t:.2f}"] for name, t in times.items())))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
