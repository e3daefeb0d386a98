"""Which encoder a bot gets, what a bot file states, and what a write reports."""

import json
from dataclasses import astuple
from functools import partial

import pytest

from intentd_server.authoring.encoder_choice import automatic_encoder
from intentd_server.domain.content import Content
from tests.conftest import SHOP, run_cli
from tests.harness.server import QuickServer

HEBREW = {
    "track_order": ["איפה ההזמנה שלי", "מתי החבילה תגיע", "מעקב אחרי המשלוח"],
    "refund": ["אני רוצה את הכסף בחזרה", "אפשר לקבל החזר כספי", "תחזירו לי את התשלום"],
}
BOT_FILE = {"shop.json": json.dumps({"intents": SHOP}).encode()}
TABLE = "text,intent\n" + "".join(f"{text},{name}\n" for name in SHOP for text in SHOP[name])


def changes(result):
    return [astuple(change) for change in result.settings_changed]


def encoder_warnings(result):
    kinds = "unreadable_examples", "language_mismatch"
    return [(w.kind, w.intents) for w in result.warnings if w.kind in kinds]


def encoder(client, bot):
    found = client.get_bot(bot)
    return found.encoder, found.encoder_named


@pytest.fixture
def cli(server):
    return partial(run_cli, env={"INTENTD_ADDRESS": server.address})


@pytest.fixture
def tuned(client, shop):
    metadata = {"refund": {"team": "billing"}}
    client.upsert_intents(
        shop,
        encoder="english",
        method="prototype",
        confidence_threshold=0.9,
        metadata=metadata,
        capture=True,
    )
    return shop


def test_an_encoder_that_nobody_named_follows_the_language(client, shop):
    result = client.upsert_intents(shop, language="zh")
    assert client.get_bot(shop).encoder == "multilingual"
    assert changes(result) == [("language", "en", "zh"), ("encoder", "english", "multilingual")]
    assert client.classify(shop, "我的订单在哪里").intent == "track_order"
    client.upsert_intents(shop, language="en-GB")
    assert encoder(client, shop) == ("english", False)


def test_a_named_encoder_stays_with_a_warning_until_it_is_automatic_again(client, shop):
    named = client.upsert_intents(shop, encoder="english")
    assert changes(named) == [("encoder_named", "false", "true")]
    assert encoder_warnings(client.upsert_intents(shop, language="he")) == [
        ("language_mismatch", [])
    ]
    unreadable = [("unreadable_examples", list(HEBREW))]
    assert encoder_warnings(client.upsert_intents(shop, HEBREW, dry_run=True)) == unreadable
    assert encoder_warnings(client.upsert_intents(shop, HEBREW)) == unreadable
    assert encoder_warnings(client.get_bot(shop, warnings=True)) == unreadable
    assert encoder(client, shop) == ("english", True)
    assert encoder_warnings(client.upsert_intents(shop, encoder="auto")) == []
    assert encoder(client, shop) == ("multilingual", False)


def test_a_hebrew_corpus_marked_as_english_gets_an_encoder_that_reads_it(client, bot):
    data = [{"intent": name, "utterances": texts} for name, texts in HEBREW.items()]
    corpus = json.dumps({"locale": "en-US", "data": data}).encode()
    result = client.import_bot(bot, {"corpus.json": corpus})
    assert client.get_bot(bot).encoder == "multilingual"
    assert encoder_warnings(result) == [("language_mismatch", [])]


def test_one_foreign_example_is_reported_and_more_change_the_encoder(client, shop):
    one = client.upsert_intents(shop, {"refund": HEBREW["refund"][:1]}, mode="append")
    assert (changes(one), encoder_warnings(one)) == ([], [("unreadable_examples", ["refund"])])
    more = client.upsert_intents(shop, HEBREW, mode="append")
    assert changes(more) == [("encoder", "english", "multilingual")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我要退iPhone", "multilingual"),
        ("где мой заказ", "multilingual"),
        ("a naïve café order ☕", "english"),
        ("what does 你好 mean in English", "english"),
        ("\U0001d421\U0001d422", "english"),
        ("👍 ١٢٣", "english"),
    ],
)
def test_only_the_letters_of_an_intents_examples_decide_the_script(text, expected):
    content = Content.of({"a": (text,)}, out_of_domain=tuple(HEBREW["refund"]))
    assert automatic_encoder("en", content) == expected


def test_history_and_export_keep_whether_the_encoder_was_named(cli, client, shop, tmp_path):
    client.upsert_intents(shop, encoder="english")
    for revision, named in ((1, False), (2, True)):
        result = client.restore_revision(shop, revision)
        assert [name for name, *_ in changes(result)] == ["encoder_named"]
        cli("export", shop, "-o", file := tmp_path / "shop.yaml")
        client.import_bot(f"{shop}.copy", file)
        assert encoder(client, shop) == encoder(client, f"{shop}.copy") == ("english", named)


def test_a_write_reports_its_settings_in_a_dry_run_a_retry_and_the_history(client, shop):
    write = partial(
        client.upsert_intents,
        shop,
        confidence_threshold=0.5,
        retention_days=7,
        rename_intents={"refund": "repay"},
        metadata={"repay": {"team": "billing"}},
        request_id="once",
    )
    for result in (write(dry_run=True), write(), write()):
        assert changes(result) == [
            ("confidence_threshold", "auto", "0.5"),
            ("capture.retention_days", "30", "7"),
        ]
        assert result.metadata_changed == ["repay"]
    assert "confidence_threshold from auto to 0.5" in client.list_revisions(shop)[0].summary
    assert client.upsert_intents(shop, rename_intents={"repay": "refund"}).metadata_changed == []


def test_a_bot_file_that_replaces_a_bot_states_all_of_its_answering_settings(client, tuned):
    result = client.import_bot(tuned, BOT_FILE, mode="replace_all")
    assert client.get_bot(tuned).confidence_threshold is None
    assert changes(result) == [
        ("language", "en", ""),
        ("encoder", "english", "multilingual"),
        ("method", "prototype", "adaptive"),
        ("confidence_threshold", "0.9", "auto"),
        ("encoder_named", "true", "false"),
    ]
    assert (result.metadata_changed, client.get_bot(tuned).metadata) == (["refund"], {})


def test_other_imports_keep_the_settings_that_they_leave_out(client, tuned):
    assert not client.import_bot(tuned, {"shop.csv": TABLE.encode()}, mode="replace_all").changed
    for mode in (None, "append", "replace"):
        assert not client.import_bot(tuned, BOT_FILE, mode=mode).changed


def test_the_commands_score_and_restore_last_weeks_file(cli, client, tuned, tmp_path):
    (file := tmp_path / "old.json").write_text(json.dumps({"language": "en", "intents": SHOP}))
    (test := tmp_path / "test.csv").write_text("text,intent\nwhere did my parcel go,track_order\n")
    client.upsert_intents(tuned, confidence_threshold=1)
    scored = cli("evaluate", tuned, "--candidate", file, "--test", test, "--fail-under", "1")
    assert scored.returncode == 0, scored.stdout
    imported = cli("import", tuned, file, "--replace")
    for ran in (scored, imported):
        assert "confidence_threshold from 1.0 to auto" in ran.stdout
    assert "Changed the metadata of 1 intent" in imported.stdout
    assert client.get_bot(tuned).confidence_threshold is None


def test_an_added_encoder_is_judged_by_its_vocabulary(tiny_options, tmp_path):
    with (
        QuickServer(tmp_path, *tiny_options, real_encoders=True) as server,
        server.client() as client,
    ):
        result = client.upsert_intents("shop", HEBREW, encoder="tiny")
        assert encoder_warnings(result) == [("unreadable_examples", list(HEBREW))]
