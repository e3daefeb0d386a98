"""Small exports of our own writing, in each platform's layout."""

import io
import json
import zipfile

import pytest

from intentd import ConflictError, InvalidArgumentError, read_files
from intentd_server.domain.errors import InvalidInputError
from intentd_server.formats.draft import ReadOptions
from intentd_server.formats.reading import read_bot

ORDER = ("one latte please", "a mocha to go")
OUTSIDE = ("fix my car",)


def parts(key, *texts):
    return [{key: [{"text": text[:4]}, {"text": text[4:], "alias": "drink"}]} for text in texts]


def rows(intent, *texts, **more):
    return [{"intent": intent, "text": text, **more} for text in texts]


RASA = {
    "bot/config.yml": "language: en\npipeline: &p\n  - name: Tokenizer\n",
    "bot/domain.yml": "intents:\n  - order\nresponses:\n  utter_ok:\n    - text: ok\n",
    "bot/data/stories.yml": "stories:\n- story: s\n  steps:\n  - intent: order\n",
    "bot/tests/nlu.yml": "nlu:\n- intent: order\n  examples: |\n    - held out\n",
    "bot/data/nlu.yml": """version: "3.1"
nlu:
- intent: order
  examples: |
    - [one](count:1) [latte]{"entity": "drink"} please
- lookup: drink
  examples: |
    - tea
- intent: order
  examples:
  - text: |
      a [mocha][{"entity": "drink"}, {"entity": "flavour"}] to go
    metadata: {mood: good}
""",
}
ES = {
    "agent.json": {"language": "en", "webhook": {"password": "hunter2"}},
    "intents/o.json": {
        "name": "order",
        "contexts": ["seated", "open"],
        "responses": [{"messages": [1]}],
    },
    "intents/o_usersays_en.json": parts("data", *ORDER),
    "intents/o_usersays_de.json": parts("data", "einen Kaffee"),
    "intents/f.json": {"name": "Fallback", "fallbackIntent": True},
    "intents/f_usersays_en.json": parts("data", *OUTSIDE),
    "intents/old.json": {"name": "old", "priority": -1},
    "intents/old_usersays_en.json": parts("data", "retired"),
    "intents/event.json": {"name": "event_only"},
    "entities/drink.json": {"name": "drink"},
}
CX = {
    "agent.json": {"defaultLanguageCode": "en"},
    "intents/a%2Fb/order .json": {"displayName": "order", "parameters": [{"id": "drink"}]},
    "intents/a%2Fb/trainingPhrases/en.json": {"trainingPhrases": parts("parts", *ORDER)},
    "intents/n/n.json": {"displayName": "Negative", "isFallback": True},
    "intents/n/trainingPhrases/en.json": {"trainingPhrases": parts("parts", *OUTSIDE)},
    "flows/Start/Start.json": {},
}
WATSON = {
    "language": "en",
    "intents": [
        {
            "intent": "order",
            "examples": [{"text": "one @drink please"}, {"text": "a @drink:mocha to go"}],
        }
    ],
    "entities": [{"entity": "drink", "values": [{"value": "latte"}]}],
    "counterexamples": [{"text": OUTSIDE[0]}],
    "dialog_nodes": [{"dialog_node": "welcome"}],
}
ACTIONS = {
    "language": "en",
    "workspace": {
        "actions": [{"title": "order", "condition": {"intent": "action_1"}}],
        "intents": [{"intent": "action_1", "examples": [{"text": text} for text in ORDER]}],
    },
}
LUIS = {
    "culture": "en",
    "intents": [{"name": "order"}, {"name": "None"}],
    "utterances": rows("order", *ORDER) + rows("None", *OUTSIDE),
    "patterns": [{"pattern": "give me {drink}", "intent": "order"}],
}
CLU = {
    "metadata": {"language": "en"},
    "assets": {
        "intents": [{"category": "order"}, {"category": "None"}],
        "utterances": rows("order", *ORDER, dataset="Train")
        + rows("order", "held out", dataset="Test")
        + rows("order", "un café", language="fr")
        + rows("None", *OUTSIDE),
    },
}
SAMPLES = "one {Drink} please", "a {Drink} to {go}"
LEX = {
    "Manifest.json": {},
    "B/BotLocales/en/Intents/o/Intent.json": {
        "name": "order",
        "sampleUtterances": [{"utterance": s} for s in SAMPLES],
    },
    "B/BotLocales/en/Intents/o/Slots/d/Slot.json": {"name": "Drink", "slotTypeName": "Drinks"},
    "B/BotLocales/en/Intents/f/Intent.json": {"name": "FallbackIntent", "sampleUtterances": None},
    "B/BotLocales/en/SlotTypes/d/SlotType.json": {
        "name": "Drinks",
        "slotTypeValues": [{"sampleValue": {"value": v}} for v in ("latte", "mocha")],
    },
}
ALEXA = {
    "interactionModel": {
        "languageModel": {
            "intents": [
                {
                    "name": "order",
                    "samples": SAMPLES,
                    "slots": [{"name": "Drink", "type": "D", "samples": ["{Drink}"]}],
                },
                {"name": "AMAZON.FallbackIntent", "samples": OUTSIDE},
                {"name": "AMAZON.StopIntent"},
            ],
            "types": [
                {"name": "D", "values": [{"name": {"value": v}} for v in ("latte", "mocha")]}
            ],
        }
    }
}
NLPJS = {
    "locale": "en",
    "entities": {"drink": {"options": {"l": ["latte"], "m": ["mocha"]}}, "code": "/x/"},
    "data": [
        {
            "intent": "order",
            "utterances": ["one @drink please", "a %drink% to go"],
            "answers": ["ok"],
        },
        {"intent": "None", "utterances": OUTSIDE},
    ],
}
LEX_V1 = {
    "resource": {
        "locale": "en-US",
        "intents": [
            {
                "name": "order",
                "sampleUtterances": SAMPLES,
                "slots": [{"name": "Drink", "slotType": "D"}],
                "confirmationPrompt": {"messages": []},
            }
        ],
        "slotTypes": [{"name": "D", "enumerationValues": [{"value": "latte"}, {"value": "mocha"}]}],
    }
}
WIT = {
    "app.json": {"lang": "en"},
    "intents/unused.json": {"name": "unused"},
    "utterances/utterances-1.json": {
        "utterances": [
            *rows("order", *ORDER, traits=[{"trait": "wit$sentiment"}]),
            {"text": OUTSIDE[0], "traits": []},
        ]
    },
}
OLD_WIT = {
    "app.json": {"data": {"lang": "en"}},
    "entities/intent.json": {"data": {"name": "intent", "lookups": ["trait"]}},
    "expressions.json": {
        "data": [{"text": t, "entities": [{"entity": "intent", "value": '"order"'}]} for t in ORDER]
        + [{"text": "hm"}]
    },
}
SNIPS = {"language": "en", "intents": {"order": {"utterances": parts("data", *ORDER)}}}
BOTPRESS = {
    "bot.config.json": {"defaultLanguage": "en"},
    "flows/main.flow.json": {"nodes": []},
    "intents/order.json": {
        "name": "order",
        "contexts": ["global"],
        "utterances": {"en": ["one [latte](drink) please", ORDER[1]], "fr": ["un café"]},
    },
    "intents/none.json": {"name": "none", "contexts": [], "utterances": OUTSIDE},
    "qna/old.json": {"id": "old", "data": {"enabled": False, "questions": {}, "contexts": []}},
}
# The files, whether they have out-of-domain examples, and words that the report must hold.
EXPORTS = {
    "Rasa": (RASA, False, ["'flavour'", "stories.yml", "tests/nlu"]),
    "Dialogflow ES": (
        ES,
        True,
        ["disabled intent 'old'", "'event_only'", "'de'", "responses"],
    ),
    "Dialogflow CX": (CX, True, ["'Start'"]),
    "Watson": ({"a.json": WATSON}, True, ["'welcome'"]),
    "Watson actions": ({"a.json": ACTIONS}, False, ["steps of actions"]),
    "LUIS": ({"a.json": LUIS}, True, ["give me {drink}"]),
    "CLU": ({"a.json": CLU}, True, ["'held out'", "'fr'"]),
    "Lex V2": (LEX, False, ["'FallbackIntent'", "read as words: 1 ('go')"]),
    "Alexa": ({"en-GB.json": ALEXA}, True, ["AMAZON.StopIntent", "order.Drink"]),
    "Lex V1": ({"a.json": LEX_V1}, False, ["read as words: 1 ('go')", "responses"]),
    "Wit": (WIT, True, ["'wit$sentiment'", "'unused'"]),
    "Wit before 2020": (OLD_WIT, False, ["without an intent: 1 ('hm')"]),
    "Snips": ({"a.json": SNIPS}, False, []),
    "Botpress": (BOTPRESS, True, ["'fr'", "switched off: 1 ('old')", "main.flow.json"]),
    "NLP.js": ({"a.json": NLPJS}, True, ["responses"]),
}


def encoded(files):
    return {
        n: (v if isinstance(v, str) else json.dumps(v, indent=1)).encode() for n, v in files.items()
    }


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return {"export.zip": out.getvalue()}


@pytest.mark.parametrize("packing", ["folder", "zip"])
@pytest.mark.parametrize("platform", EXPORTS)
def test_every_platform_gives_the_same_bot_and_reports_the_rest(platform, packing, tmp_path):
    files, has_outsiders, reported = EXPORTS[platform]
    for name, data in encoded(files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    junk = {"__MACOSX/intents/._o.json": b"\0\5", "notes.pdf": b"\xff"}
    draft = read_bot([zipped(encoded(files) | junk) if packing == "zip" else read_files(tmp_path)])
    content, report = draft.content(), " ".join(draft.warnings())
    assert (content.texts_by_intent(), content.out_of_domain) == (
        {"order": ORDER},
        OUTSIDE * has_outsiders,
    )
    assert (draft.formats, draft.settings["language"][:2]) == (
        [platform.removesuffix(" actions").removesuffix(" before 2020")],
        "en",
    )
    assert [words for words in reported if words not in report] == []
    assert "hunter2" not in report


def test_another_language_is_read_when_asked_for_and_never_guessed():
    german = read_bot([encoded(ES)], ReadOptions(language="de-AT"))
    assert (german.rows, german.settings) == ([("einen Kaffee", "order")], {"language": "de-AT"})
    both = LEX | {"B/BotLocales/de_DE/Intents/o/Intent.json": {"name": "order"}}
    with pytest.raises(InvalidInputError, match=r"languages de_DE, en.*--language"):
        read_bot([encoded(both)])


def test_a_zip_in_a_folder_is_read_but_two_bots_are_not_mixed(tmp_path):
    (tmp_path / "agent.zip").write_bytes(zipped(encoded(ES))["export.zip"])
    (tmp_path / "more.csv").write_text("text,intent\nhi,greet\n")
    draft = read_bot([read_files(tmp_path)])
    assert draft.content().texts_by_intent() == {"order": ORDER}
    assert "more.csv" in " ".join(draft.warnings())
    (tmp_path / "agent.json").write_text("{}")
    with pytest.raises(InvalidInputError, match="two bots"):
        read_bot([read_files(tmp_path)])


def test_an_address_is_no_entity_reference():
    skill = WATSON | {
        "intents": [{"intent": "mail", "examples": [{"text": "me@drink.example or @kim"}]}]
    }
    assert read_bot([encoded({"a": skill})]).rows[0] == ("me@drink.example or @kim", "mail")


def test_secrets_and_dependencies_in_a_project_are_not_read(tmp_path):
    for name in ("credentials.yml", ".env.json", "node_modules/a/package.json", "data/nlu.yml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    assert list(read_files(tmp_path)) == [f"{tmp_path.name}/data/nlu.yml"]


def test_an_archive_that_unpacks_past_the_limit_is_refused_unread():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("a.json", "{}")
        archive.infolist()[0].file_size = 2**30
    with pytest.raises(InvalidInputError, match="more than 256 MiB"):
        read_bot([{"big.zip": out.getvalue()}])
    with pytest.raises(InvalidInputError, match="cannot unpack"):
        read_bot([{"cut.zip": out.getvalue()[:40]}])


def test_importing_over_grpc(client, bot):
    result = client.import_bot(bot, zipped(encoded(ES)))
    assert (result.revision, result.examples_added, result.warnings[0].kind) == (1, 3, "import")
    stored = client.get_bot(bot)
    assert (stored.encoder, stored.metadata) == (
        "english",
        {"order": {"input_contexts": "seated,open"}},
    )
    assert client.classify(bot, "two lattes please").intent == "order"
    assert not client.import_bot(bot, zipped(encoded(ES))).changed

    table = {"a.csv": "Frage;Absicht\ncafé?;order\n".encode("cp1252")}
    options = {"encoding": "cp1252", "text_column": "Frage", "intent_column": "Absicht"}
    with pytest.raises(ConflictError, match="3 examples that this would delete"):
        client.import_bot(bot, table, **options)
    assert client.import_bot(bot, table, mode="append", **options).examples_added == 1
    assert client.import_bot(bot, table, mode="replace_all", **options).examples_removed == 3
    with pytest.raises(InvalidArgumentError, match=r"a\.csv, line 2"):
        client.import_bot(bot, table)
