"""Each SDK's offsets index its own language's strings, whatever stands around an entity."""

import json
import random
import subprocess

import pytest

from intentd import EntityType, Example, Span
from tests.conftest import TYPESCRIPT, need_node

# Folding shortens, lengthens or drops each of these, or JavaScript counts it twice.
NOISE = (
    *(
        "👍",
        "👩‍👩‍👧‍👦",
        "🇮🇹",
        "👋🏽",
        "𝐛𝐨𝐥𝐝",
        "𠮷野家",
        "ﬁﬂ",
        "İSTANBUL",
        "Straße",
        "e\u0301te\u0301",
    ),
    *(
        "ｆｕｌｌ",
        "㍿",
        "…",
        "مَرْحَبًا",
        "ﷺ",
        "שָׁלוֹם",
        "\u200f",
        "\u202bשלום\u202c",
        "\ufeff",
        "\u00ad",
    ),
    *("\u200b", "\t\t", "\r\n", "   ", "한국어", "&amp;", ":smile:", "<@U024BE7LH>", "plese"),
)
CITIES = {"Zürich": "Zürich", "ZU\u0308RICH": "Zürich", "القاهرة": "القاهرة", "חיפה": "חיפה"}
VALUES = {**CITIES, "𠮷田": "𠮷田", "AB123456": "AB123456"}
ENTITIES = {
    "city": {"values": ["Zürich", "القاهرة", "חיפה", "𠮷田"], "closed": True},
    "ticket": {"pattern": r"[A-Z]{2}\d{6}"},
}
INTENTS = {"travel": ["I want to travel", "book a trip"], "greet": ["hello", "good morning"]}


def sentences(seed, count=60):
    """Each is a list of parts, in which the odd ones are entities."""
    rng = random.Random(seed)

    def around(words=""):
        return f" {' '.join([*rng.choices(NOISE, k=rng.randint(0, 3)), words, 'x'])} "

    return [
        [
            around(f"book a trip {n}"),
            rng.choice([*VALUES]),
            around(),
            rng.choice([*VALUES]),
            around(),
        ]
        for n in range(count)
    ]


def kind(words):
    return "ticket" if words.startswith("AB") else "city"


def in_python(server, bot, given):
    def annotated(parts):
        starts = {n: len("".join(parts[:n])) for n in (1, 3)}
        spans = [Span(at, at + len(parts[n]), kind(parts[n])) for n, at in starts.items()]
        return Example("".join(parts), spans)

    def cut(text, ranges):
        return [text[one.start : one.end] for one in ranges]

    client, texts = server.client(), ["".join(parts) for parts in given]
    types = {name: EntityType(**own) for name, own in ENTITIES.items()}
    client.upsert_intents(bot, INTENTS, entities=types, language="en", encoder="english")
    answers = list(client.stream_classify(bot, texts, confidence_threshold=0))
    assert answers == client.classify_batch(bot, texts, confidence_threshold=0)
    client.upsert_intents(bot, {"travel": map(annotated, given)})
    (changed,) = client.diff_bot(bot).intents
    return {
        "entities": [cut(text, a.entities) for text, a in zip(texts, answers, strict=True)],
        "values": [[one.value for one in answer.entities] for answer in answers],
        "requests": [cut(text, a.requests) for text, a in zip(texts, answers, strict=True)],
        "taught": [cut(one, one.spans) for one in client.get_bot(bot).examples["travel"]],
        "diff": sorted(cut(one, one.spans) for one in changed.added),
    }


def in_typescript(server, bot, given):
    job = {"address": server.address, "bot": bot, "intents": INTENTS, "entities": ENTITIES}
    command = "node", TYPESCRIPT / "dist/test/offsets.js"
    printed = subprocess.check_output(command, input=json.dumps(job | {"given": given}).encode())
    found = json.loads(printed)
    return found | {"diff": sorted(found["diff"])}


@pytest.mark.parametrize("seed", range(2))
def test_offsets_cut_out_the_entity_in_both_sdks(server, client, bot, seed):
    given = sentences(seed)
    expected = [parts[1::2] for parts in given]
    found = in_python(server, bot, given)
    assert found["entities"] == found["taught"] == expected
    assert found["values"] == [[VALUES[words] for words in own] for own in expected]
    assert found["diff"] == sorted(expected)
    assert any(found["requests"])

    need_node()
    assert in_typescript(server, f"{bot}.ts", given) == found
    assert client.get_bot(f"{bot}.ts").examples == client.get_bot(bot).examples
