import json
import random
from html.parser import HTMLParser

import pytest
from sklearn import metrics

from intentd import InvalidArgumentError, NotFoundError
from intentd_server.domain.content import Content
from intentd_server.evaluation.folds import folds
from intentd_server.evaluation.metrics import Judged
from intentd_server.evaluation.summary import summarise
from tests.conftest import SHOP, run_cli

TESTS = [
    ("where is my parcel now", "track_order"),
    ("I would like a refund", "refund"),
    ("please refund my money", "opening_hours"),
    ("tell me a joke", "joke"),
    ("how tall is a giraffe", None),
]


def random_answers(seed):
    rng = random.Random(seed)
    golds = rng.choices(["a", "b", "c", "rare", None], [5, 5, 5, 1, 4], k=120)
    bests = [gold if gold and rng.random() < 0.7 else rng.choice("abcd") for gold in golds]
    return [
        Judged(gold, best, rng.random() < 0.8, rng.randint(1, 12 + 8 * (gold == best)) / 20, 0)
        for gold, best in zip(golds, bests, strict=True)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_summary_agrees_with_scikit_learn(seed):
    answers = random_answers(seed)
    summary = summarise(answers, 0.9)
    gold, said = [str(a.gold) for a in answers], [str(a.answer) for a in answers]
    names = [row.intent for row in summary.intents]
    expected = metrics.precision_recall_fscore_support(gold, said, labels=names, zero_division=0)
    for field, values in zip(("precision", "recall", "f1", "support"), expected, strict=True):
        assert [getattr(row, field) for row in summary.intents] == pytest.approx(list(values))
    assert summary.accuracy == pytest.approx(metrics.accuracy_score(gold, said))
    assert summary.macro_f1 == pytest.approx(expected[2].mean())
    recall = metrics.recall_score(gold, said, labels=["None"], average="macro")
    assert summary.out_of_domain_recall == pytest.approx(recall)

    labels = [*names, "None"]
    matrix = metrics.confusion_matrix(gold, said, labels=labels)
    for c in summary.confusions:
        assert c.count == matrix[labels.index(str(c.expected)), labels.index(str(c.answered))]
    assert sum(c.count for c in summary.confusions) == matrix.sum() - matrix.trace()

    right, confidences = [a.best_is_right for a in answers], [a.confidence for a in answers]
    precisions, _, thresholds = metrics.precision_recall_curve(right, confidences)
    assert [p.threshold for p in summary.curve] == list(thresholds)
    assert [p.precision for p in summary.curve] == pytest.approx(list(precisions[:-1]))
    assert summary.recommended.threshold == thresholds[precisions[:-1] >= 0.9][0]


def test_folds_test_each_example_once_and_never_teach_it_or_its_spellings():
    intents = {"many": tuple("abcdefgh"), "two": ("x", "X!", "y"), "one": ("only", "Only")}
    content, tested = Content.of(intents, ("out",)), []
    for taught, held_out in folds(content):
        rows = [row[:2] for row in held_out]
        assert all(taught.intents[name].examples for name in intents)
        assert set(rows).isdisjoint(taught.rows())
        assert (("x", "two") in rows) == (("X!", "two") in rows)
        tested += rows
    assert sorted(tested, key=str) == sorted((r for r in content.rows() if r[1] != "one"), key=str)


def test_a_test_set_is_answered_as_classify_would(client, shop):
    result = client.evaluate(shop, TESTS + TESTS[:1], precision=0.6, out_of_domain_labels=["joke"])
    served = client.classify_batch(shop, [m.text for m in result.messages])
    assert [(m.answered, m.confidence) for m in result.messages] == [
        (r.intent, r.confidence) for r in served
    ]
    assert (result.accuracy, result.out_of_domain_recall) == (pytest.approx(5 / 6), 1)
    assert [(c.expected, c.answered, c.count) for c in result.confusions] == [
        ("opening_hours", "refund", 1)
    ]
    assert [m.text for m in result.messages if m.suspect] == ["please refund my money"]

    client.upsert_intents(shop, confidence_threshold=result.recommended.threshold)
    accepted = [m for m in client.evaluate(shop, TESTS + TESTS[:1]).messages if m.answered]
    assert len(accepted) / 6 == pytest.approx(result.recommended.coverage)


def test_cross_validation_finds_a_mislabelled_example(client, shop):
    more = {"refund": ["refund me", "I need a refund", "money back please"], "bye": ["goodbye"]}
    client.upsert_intents(shop, more | {"opening_hours": ["I want a refund"]}, mode="append")
    result = client.evaluate(shop)
    assert (result.cross_validated, len(result.messages), result.out_of_domain_recall) == (
        True,
        13,
        None,
    )
    assert ("I want a refund", "refund") in [(m.text, m.best) for m in result.messages if m.suspect]
    assert all(m.confidence < 1 for m in result.messages)
    assert "single example: 1 ('bye')" in result.notes[0]


def test_a_candidate_is_scored_and_compared_but_not_published(client, shop):
    candidate = {"intents": {"joke": ["say something funny", "know any jokes"]}}
    result = client.evaluate(shop, TESTS, candidate=candidate)
    assert [(c.text, c.before, c.after) for c in result.changes] == [
        ("tell me a joke", None, "joke")
    ]
    assert len(client.evaluate(shop, candidate=candidate).changes) == 2
    assert (client.get_bot(shop).revision, client.get_bot(shop).intents) == (1, SHOP)
    unborn = client.evaluate(f"{shop}.new", TESTS, candidate={"intents": SHOP, "language": "en"})
    assert (unborn.revision, unborn.accuracy, client.list_bots(prefix=f"{shop}.")) == (0, 0.6, [])


def test_deleting_an_intent_fails_its_tests(server, client, shop, tmp_path):
    tests = [("where is my parcel now", "track_order"), ("are you open late", "opening_hours")]
    fewer = {name: texts for name, texts in SHOP.items() if name != "opening_hours"}
    result = client.evaluate(shop, tests, candidate={"intents": fewer, "mode": "replace_all"})
    assert (result.accuracy, result.in_scope_accuracy, result.out_of_domain_recall) == (
        0.5,
        0.5,
        None,
    )
    assert "count as wrong: 1 ('opening_hours')" in result.notes[0]
    assert "The candidate removes intents: 1 ('opening_hours')." in result.notes

    (file := tmp_path / "bot.json").write_text(json.dumps({"language": "en", "intents": fewer}))
    (test := tmp_path / "test.csv").write_text(
        "\n".join(map(",".join, [("text", "intent"), *tests]))
    )
    command = "evaluate", shop, "--candidate", file, "--test", test, "--address", server.address
    assert "Accuracy is 50.00%" in run_cli(*command, "--fail-under", "1").stderr
    meant = run_cli(*command, "--fail-under", "1", "--out-of-domain-label", "opening_hours")
    assert meant.returncode == 0


def test_bad_evaluations_are_explained(client, bot):
    with pytest.raises(NotFoundError):
        client.evaluate(bot)
    client.upsert_intents(bot, {"a": ["b"]}, language="en")
    for arguments, message in (
        ({}, "no intent has two examples"),
        ({"tests": []}, "pairs"),
        ({"tests": ["hi"]}, "pairs"),
        ({"tests": [("\0", "a")]}, "NUL"),
        ({"tests": TESTS, "precision": 95}, "up to 1"),
        ({"tests": [("hi", "x" * 5_000)]}, r"tests\[0\]"),
        ({"tests": TESTS, "out_of_domain_labels": ["x"] * 2_001}, "out_of_domain_labels"),
    ):
        with pytest.raises(InvalidArgumentError, match=message):
            client.evaluate(bot, **arguments)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


def test_the_command_reports_gates_and_shows_markup_as_text(server, client, shop, tmp_path):
    markup = '"><img src=x onerror=alert(1)>{{7*7}}'
    client.upsert_intents(shop, rename_intents={"refund": markup})
    rows = [{"text": text, "intent": intent} for text, intent in TESTS[:1] + TESTS[2:]]
    rows[1]["text"] += " <script>"
    (test := tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = "evaluate", shop, "--test", test, "--address", server.address
    command += "--out-of-domain-label", "joke"

    ran = run_cli(*command, "--report", report := tmp_path / "report.html", "--fail-under", "0.75")
    assert (ran.returncode, "75.0%" in ran.stdout, "Most confused" in ran.stdout) == (0, True, True)
    page = Page(report.read_text(encoding="utf-8"))
    assert {"svg", "polyline", "table"} <= page.tags
    assert page.tags.isdisjoint({"script", "img", "link"})
    assert page.attributes.isdisjoint({"src", "href", "onerror"})
    assert markup in page.text
    assert "my money <script>" in page.text

    ran = run_cli(*command, "--json", "--fail-under", "80")
    assert (ran.returncode, json.loads(ran.stdout)["accuracy"]) == (1, 0.75)
