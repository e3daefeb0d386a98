"""Entities in an evaluation, and what `intentd evaluate` can require."""

import json
import random

import pytest

from intentd import EntityType, Example, InvalidArgumentError, LabeledText, Span
from intentd_server.domain import content
from intentd_server.evaluation.entities import compare, entity_scores
from tests.conftest import run_cli

ORDERS = {"order": EntityType(pattern=r"A\d{4}"), "shop": EntityType(values=["Acme"])}
TESTS = """text,intent,allowed_intents
where is my parcel now,track_order,
I would like a refund,refund,
are you open late,opening_hours,
please refund my money,opening_hours,
can I get a refund,out_of_domain,track_order|opening_hours
"""


@pytest.fixture
def evaluate(server, shop, tmp_path):
    def run(*options, tests=TESTS):
        (file := tmp_path / "tests").write_text(tests, encoding="utf-8")
        return run_cli("evaluate", shop, "--test", file, "--address", server.address, *options)

    return run


@pytest.mark.parametrize("seed", range(5))
def test_entity_scores_are_those_of_the_sets_of_spans(seed):
    rng = random.Random(seed)

    def spans():
        starts = sorted(rng.sample(range(0, 12, 3), rng.randint(0, 3)))
        return [content.Span(at, at + rng.randint(1, 2), rng.choice("abc")) for at in starts]

    pairs = [(spans(), spans()) for _ in range(200)]
    scores, overall = entity_scores([compare(*pair, "abc") for pair in pairs])
    gold, found = ({(n, s) for n, pair in enumerate(pairs) for s in pair[i]} for i in (0, 1))
    assert overall == pytest.approx(2 * len(gold & found) / (len(gold) + len(found)))
    for score in scores:
        right, wanted, said = (
            sum(span.type == score.type for _, span in own) for own in (gold & found, gold, found)
        )
        assert (score.precision, score.recall) == (right / said, right / wanted)


def test_a_role_counts_only_where_the_test_gives_one():
    found = [content.Span(0, 4, "city", "to")]
    assert compare([content.Span(0, 4, "city")], found, {"city"}).right == found
    wrong = compare([content.Span(0, 4, "city", "from")], found, {"city"})
    assert (wrong.right, len(wrong.missed), wrong.extra) == ([], 1, found)


def test_a_row_is_asked_in_its_context_also_from_an_uploaded_file(client, shop):
    text = "can I get a refund"
    rows = [(text, "refund"), LabeledText(text, None, allowed_intents=["track_order", "gone"])]
    result = client.evaluate(shop, rows)
    assert (result.accuracy, "lacks: 1 ('gone')" in result.notes[0]) == (1, True)
    uploaded = client.evaluate(shop, {"tests.csv": TESTS.encode()})
    assert (uploaded.cross_validated, uploaded.accuracy) == (False, 0.8)
    with pytest.raises(InvalidArgumentError, match="no labelled messages"):
        client.evaluate(shop, {"tests.csv": b"text,intent\n"})
    with pytest.raises(InvalidArgumentError, match=r"tests\[0\]: the span"):
        client.evaluate(shop, [(Example("hi", [Span(1, 9, "a")]), None)])


def test_floors_hold_for_each_intent_or_for_the_one_named(evaluate):
    ran = evaluate("--intent-floor", "70", "--fail-under", "0.9", "--json")
    assert json.loads(ran.stdout)["failures"] == [
        "Accuracy is 80.00%, under 90.00%.",
        "F1 of the intent 'opening_hours' is 66.67%, under 70.00%.",
        "F1 of the intent 'refund' is 66.67%, under 70.00%.",
    ]
    assert (ran.returncode, "'refund' is 66.67%" in ran.stderr) == (1, True)
    floors = "0.7", "opening_hours=0.6", "refund=0.6", "refund=recall:1"
    assert evaluate(*(f"--intent-floor={floor}" for floor in floors)).returncode == 0
    assert "no message tests it" in evaluate("--intent-floor", "refnud=0.1").stderr
    assert "No entity type was tested" in evaluate("--entity-floor", "0.1").stderr
    assert evaluate("--intent-floor", "luck:0.1").returncode == 2


def test_a_candidate_may_not_lose_what_a_label_gets_right(evaluate, client, shop, tmp_path):
    client.set_label(shop, "live")
    assert evaluate("--baseline", "live").returncode == 0
    # It mends one message and breaks another, so its accuracy is the same.
    more = {"opening_hours": ["please refund my money"], "refund": ["where is my parcel now"]}
    client.upsert_intents(shop, more, mode="append")
    (candidate := tmp_path / "bot.yaml").write_text(client.export_bot(shop).text)
    client.restore_revision(shop, 1)
    options = "--candidate", candidate, "--baseline", "live"
    ran = evaluate(*options, "--report", report := tmp_path / "report.html")
    assert (ran.returncode, f"1 regression against {shop}@live" in ran.stderr) == (1, True)
    assert "'where is my parcel now': refund, not track_order" in ran.stderr
    assert "The gate failed" in report.read_text("utf-8")
    assert evaluate(*options, "--max-regressions", 1).returncode == 0
    assert [evaluate("--baseline", name).returncode for name in ("missing", "")] == [1, 1]

    (cases := tmp_path / "cases.csv").write_text("\n".join(TESTS.splitlines()[:2]))
    assert evaluate("--must-pass", cases).returncode == 0
    ran = evaluate("--must-pass", cases, "--candidate", candidate)
    assert (ran.returncode, "1 message that must pass did not" in ran.stderr) == (1, True)


def test_entities_are_scored_reported_and_required(evaluate, client, shop, tmp_path):
    client.upsert_intents(shop, entities=ORDERS)
    rows = [
        {
            "text": "📦 track A1234 from Acme",
            "entities": [{"start": 8, "end": 13, "type": "order"}],
        },
        {"text": "track my order <b>9", "entities": [{"start": 15, "end": 19, "type": "order"}]},
        {"text": "track A9999 and A8888"},
    ]
    tests = "\n".join(json.dumps(row | {"intent": "track_order"}) for row in rows)
    report = tmp_path / "report.html"
    ran = evaluate("--entity-floor", "order=precision:0.5", "--report", report, tests=tests)
    assert ["order", "33.3%", "50.0%", "40.0%", "2"] in map(str.split, ran.stdout.splitlines())
    assert "Precision of the entity type 'order' is 33.33%, under 50.00%." in ran.stderr
    assert "<bdi>&lt;b&gt;9</bdi>" in report.read_text("utf-8")
    assert evaluate("--entity-floor", "recall:0.5", tests=tests).returncode == 0


def test_cross_validation_learns_entities_from_the_other_folds(client, shop):
    cities = "Rome", "Oslo", "Lima", "Bern", "Kyiv", "Riga", "Doha", "Baku", "Nice", "Cork"
    sent = [Example(f"send it to {city}", [Span(11, 15, "city")]) for city in cities]
    client.upsert_intents(shop, {"send": [*sent, "send it to Graz"]})
    result = client.evaluate(shop)
    assert [(score.type, score.support) for score in result.entities] == [("city", 10)]
    assert result.entity_f1 > 0.8
    assert not any(message.extra_entities for message in result.messages)
