"""Hard chat messages by kind, through the SDK. The cases are model-written and model-labelled."""

import json
from collections import Counter, defaultdict
from typing import Any

from benchmarks.datasets import CASES, Task
from benchmarks.running import teach
from intentd import Client, Result

KINDS = {
    "plain": "An everyday paraphrase",
    "off_topic": "Fits no intent",
    "refusal": "Declines an action that the bot has",
    "negative_wording": "Has a negation, and is a real request",
    "opposite": "Has an object that only the opposite intent was taught",
    "question": "Asks about a state, beside an action on the same thing",
    "confirmation": "Answers a yes/no question",
    "long": "One request in a story or an e-mail",
    "several": "Two or three requests",
    "one_with_and": "Looks like several, and is one",
    "noise": "Has a mention, link, id or quoted text",
}


def outcome(case: dict[str, Any], result: Result) -> str:
    """A wrong intent is `harmful` unless it comes as a close call."""
    reported = {request.intent for request in result.requests} | ({result.intent} - {None})
    wrong = reported - set(case["right"])
    if (
        reported == set(case["all"])
        if "all" in case
        else result.intent in case["right"] and not wrong
    ):
        return "right"
    return "harmful" if wrong and not result.close_call else "missed"


def score(
    client: Client, english: str | None = None, cases: str = "conversation"
) -> dict[str, Counter[str]]:
    """Count the outcomes of each kind. Bots get their default encoder, or else `english`."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for bot in json.loads((CASES / f"{cases}.json").read_bytes()):
        task = Task("conversation", bot["intents"], [], bot["language"])
        name = teach(client, task, english if task.language == "en" else None, None)
        for case in bot["cases"]:
            result = client.classify(name, case["text"], allowed_intents=case.get("allowed"))
            counts[case["kind"]][outcome(case, result)] += 1
        client.delete_bot(name)
    return counts
