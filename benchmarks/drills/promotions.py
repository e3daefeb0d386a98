"""Edit a bot and move its label while callers ask the label, on one server and on two replicas."""

import tempfile
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from intentd import Client, IntentdError, Result
from tests.harness.postgres import LocalPostgres
from tests.harness.server import LocalServer

INTENTS = {
    f"{verb}_{thing}": [f"{start} {verb} my {thing}" for start in ("please", "can I", "how do I")]
    for verb in ("cancel", "change", "track", "renew", "pay for")
    for thing in ("order", "booking", "subscription", "ticket")
}
_PROBE = "the latest edit"


def promote_under_load(
    editor: Client,
    caller: Client,
    bot: str,
    intents: Mapping[str, Sequence[str]],
    edits: int = 100,
    promotions: int = 10,
    callers: int = 4,
) -> Counter[str]:
    """Each edit renames one intent, so an answer also shows which content it came from."""
    name, done = f"{bot}@production", threading.Event()
    first = editor.upsert_intents(bot, {**intents, "edit 0": [_PROBE]}, language="en")
    held = {editor.set_label(bot, "production").revision}

    def probes() -> Iterator[str]:
        while not done.wait(0.005):
            yield _PROBE

    def ask(number: int) -> list[Result | IntentdError]:
        if number == 0:
            return list(caller.stream_classify(name, probes()))
        answers: list[Result | IntentdError] = []
        for text in probes():
            try:
                answers.append(caller.classify(name, text))
            except IntentdError as error:
                answers.append(error)
        return answers

    with ThreadPoolExecutor(callers) as pool:
        asking = pool.map(ask, range(callers))
        try:
            for number in range(1, edits + 1):
                editor.upsert_intents(bot, rename_intents={f"edit {number - 1}": f"edit {number}"})
                if number % (edits // promotions) == 0:
                    held.add(editor.set_label(bot, "production").revision)
        finally:
            done.set()
        outcomes = [outcome for own in asking for outcome in own]
    answers = [one for one in outcomes if isinstance(one, Result)]
    strays = (
        one.revision not in held or one.intent != f"edit {one.revision - first.revision}"
        for one in answers
    )
    return Counter(
        answers=len(answers),
        failed_calls=len(outcomes) - len(answers),
        answers_from_other_revisions=sum(strays),
        revisions_that_answered=len({one.revision for one in answers}),
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, LocalPostgres() as postgres:
        folder, shared = Path(scratch), postgres.new_database()
        with LocalServer(folder) as server:
            counts = promote_under_load(server.client(), server.client(retries=0), "shop", INTENTS)
            print("One server:", dict(counts))
        with LocalServer(folder, store=shared) as one, LocalServer(folder, store=shared) as other:
            counts = promote_under_load(one.client(), other.client(retries=0), "shop", INTENTS)
            print("Another replica:", dict(counts))


if __name__ == "__main__":
    main()
