"""Entities through the SDK: exact-span F1 with the intent that the bot predicts, and the costs.

python -m benchmarks.entities accuracy DATA [--split valid] [--only NAME...]
python -m benchmarks.entities costs DATA
"""

import argparse
import random
import statistics
import string
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener
from uuid import uuid4

from benchmarks import entities_data as sets
from benchmarks.entities_data import Row, Task
from benchmarks.running import percent, table
from benchmarks.timing import seconds
from intentd import Client, EntityType, IntentdError
from intentd_server.domain.entity_limits import BUILTINS, VALUES_PER_BOT
from tests.harness.server import LocalServer

ROUNDS = 5
_TURN_MESSAGES = 10
_BATCH = 500


def tasks(data: Path, split: str) -> dict[str, Callable[[], Task]]:
    return {
        "snips-10": partial(sets.snips, data, 10, split),
        "snips-70": partial(sets.snips, data, 70, split),
        "snips-all": partial(sets.snips, data, None, split),
        "restaurants": partial(sets.restaurants, data, split),
        "xsid-en": partial(sets.xsid, data, "en", split),
        "xsid-de": partial(sets.xsid, data, "de", split),
        "xsid-zh": partial(sets.xsid, data, "zh", split),
        "hwu64": partial(sets.hwu64, data, split),
    }


def teach(client: Client, intents: Mapping[str, Any], language: str = "en", **more: Any) -> str:
    bot = f"benchmark.{uuid4().hex[:12]}"
    client.upsert_intents(bot, intents, language=language, **more)
    return bot


def teach_afresh(client: Client, intents: Mapping[str, Any], **more: Any) -> str:
    """With an example of its own, since bots of the same content share one model."""
    return teach(client, intents, out_of_domain=[uuid4().hex], **more)


def accuracy(client: Client, task: Task) -> list[str]:
    """Precision, recall and F1 over all spans. A span is right if its edges and its type are."""
    bot, right, found = teach(client, task.intents(), task.language), 0, 0
    by_expected: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in task.messages:
        by_expected[row.expected].append(row)
    for expected, rows in by_expected.items():
        for some in (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)):
            texts = [row.text for row in some]
            answers = client.classify_batch(bot, texts, expected_entities=list(expected))
            for row, answer in zip(some, answers, strict=True):
                if isinstance(answer, IntentdError):
                    raise answer
                spans = {(entity.start, entity.end, entity.type) for entity in answer.entities}
                right, found = right + len(spans & set(row.spans)), found + len(spans)
    client.delete_bot(bot)
    wanted = sum(len(row.spans) for row in task.messages)
    shares = right / max(found, 1), right / wanted, 2 * right / (found + wanted)
    return [task.name, *map(percent, shares)]


def costs(server: LocalServer, client: Client, data: Path) -> Iterator[list[str]]:
    """Medians of interleaved rounds, each with a bot and its twin that lacks what is measured."""
    task = sets.snips(data, 70)
    annotated, texts = task.intents(), [row.text for row in task.messages[::3]]
    plain = {name: [one.text for one in own] for name, own in annotated.items()}
    builtins = {f"any_{kind}": EntityType(builtin=kind) for kind in BUILTINS}
    long_list = {"place": EntityType(values=_made_up_values())}
    kinds = {
        "plain": partial(teach_afresh, client, plain),
        "annotated": partial(teach_afresh, client, annotated, entities=builtins),
        "listed": partial(teach_afresh, client, plain, entities=long_list),
    }
    bots = {name: make() for name, make in kinds.items()}

    def messages(names: Collection[Any]) -> dict[Any, float]:
        """The bots take turns of a few messages, since the machine's speed drifts within a pass."""

        def turn(bot: str, endless: Iterator[str]) -> float:
            own = islice(endless, _TURN_MESSAGES)
            return statistics.median(seconds(client.classify, bot, text) for text in own)

        jobs = {name: partial(turn, bots[name], cycle(texts)) for name in names}
        return _medians(jobs, ROUNDS * len(texts) // _TURN_MESSAGES)

    ms = messages(kinds)
    yield _compared(
        "A message: 70 annotated examples an intent, all built-in types", ms, "annotated"
    )
    yield _compared(f"A message: a list of {VALUES_PER_BOT:,} values", ms, "listed")
    teaching = {name: partial(_rested, kinds[name]) for name in ("plain", "annotated")}
    ms = _medians(teaching, 3 * ROUNDS)  # A round is one call, where a message has hundreds.
    yield _compared("Teaching the first of those bots", ms, "annotated")

    for title, intents in (("seven intents", sets.SNIPS_INTENTS), ("one intent", ["PlayMusic"])):
        ms, megabytes, sized = {}, {}, {}
        for count in (200, 2_000):
            own = (sets.snips_rows(data, intent, "train_{}_full") for intent in intents)
            rows = [row for together in zip(*own, strict=False) for row in together][:count]
            sized[count] = Task("", rows, []).intents()
            before = _loaded_bytes(server)
            bots[count] = teach_afresh(client, sized[count])
            megabytes[count] = (_loaded_bytes(server) - before) / 1e6
        ms = _medians(
            {n: partial(_rested, teach_afresh, client, own) for n, own in sized.items()}, 3
        )
        yield _compared(f"Teaching 200 and 2,000 examples, {title}", ms, 2_000)
        ms = messages(sized)
        yield _compared("A message to them", ms, 2_000)
        yield _compared("Their memory", megabytes, 2_000, "MB")


def _rested(job: Callable[..., object], *arguments: object) -> float:
    """Its seconds, once the server has stored what the last write left for later."""
    time.sleep(0.2)
    return seconds(job, *arguments)


def _medians(jobs: Mapping[Any, Callable[[], float]], rounds: int = ROUNDS) -> dict[Any, float]:
    times = [[job() for job in jobs.values()] for _ in range(rounds)]
    return dict(
        zip(jobs, (1000 * statistics.median(own) for own in zip(*times, strict=True)), strict=True)
    )


def _compared(
    title: str, figures: Mapping[Any, float], which: object, unit: str = "ms"
) -> list[str]:
    base, own = next(iter(figures.values())), figures[which]
    return [title, f"{base:.2f} {unit}", f"{own:.2f} {unit}", f"{own / base:.2f}"]


def _loaded_bytes(server: LocalServer) -> float:
    with build_opener(ProxyHandler({})).open(f"{server.url}metrics") as response:
        lines = response.read().decode().splitlines()
    (line,) = (one for one in lines if one.startswith("intentd_loaded_bot_bytes "))
    return float(line.split()[1])


def _made_up_values() -> dict[str, Sequence[str]]:
    rng, values = random.Random(0), dict[str, Sequence[str]]()
    syllables = [first + vowel for first in string.ascii_lowercase for vowel in "aeiou"]
    while len(values) < VALUES_PER_BOT:
        words = (
            "".join(rng.choices(syllables, k=rng.randint(2, 5))) for _ in range(rng.randint(1, 3))
        )
        values[" ".join(words).title()] = []
    return values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "costs"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--only", nargs="+", choices=list(tasks(Path(), "test")))
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalServer(Path(folder)) as server,
        server.client(timeout=600) as client,
    ):
        if options.what == "costs":
            print(table(["", "Without", "With", "Ratio"], costs(server, client, options.data)))
        else:
            known = tasks(options.data, options.split)
            rows = (accuracy(client, known[name]()) for name in options.only or known)
            print(table(["", "Precision", "Recall", "F1"], rows))


if __name__ == "__main__":
    main()
