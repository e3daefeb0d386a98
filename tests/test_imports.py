"""Files and folders as people have them."""

import gzip
import json
import pickle
import random
from pathlib import Path

import pytest

from intentd import read_files
from intentd_server.domain.errors import InvalidInputError
from intentd_server.formats.draft import ReadOptions
from intentd_server.formats.reading import read_bot
from tests import test_entity_imports, test_platforms
from tests.test_bot_file import TRAINS
from tests.test_platforms import ALEXA, ES, NLPJS, ORDER, encoded, parts, zipped

CASES = Path(__file__).parent / "cases/imports"
POOL = {"greet": 3, "book_lane": 3, "hours": 2}
FAQ = dict.fromkeys(
    ("Can I bring a guest to the pool?", "When do you close?", "Do you hire out towels?"), 1
) | {"Is there a sauna?": 1}


def counts(draft):
    return {name: len(texts) for name, texts in draft.content().groups() if texts}


@pytest.mark.parametrize(
    ("path", "expected", "language", "reported"),
    [
        ("rasa_mixed", POOL | {"bye": 2}, None, ""),
        ("rasa1_project", POOL, "en", "domain.yml"),
        ("rasa1_project/data", POOL, None, ""),
        ("rasa1_project/data/nlu.md", POOL, None, ""),
        ("rasa_nlu_data.json", {"greet": 2, "hours": 1}, None, ""),
        ("patterns_in_one_cell.csv", {"greet": 3, "hours": 2}, None, "split into examples at '|'"),
        ("nlpjs_alternatives.json", {"book": 4, "greet": 2}, "en-US", ""),
        ("hf_label_text.jsonl", {"hours": 2, "greet": 2}, None, "'label'"),
        ("hf_label_text.csv", {"hours": 2, "greet": 2}, None, "'label'"),
        ("tutorial_intents.json", {"greeting": 3, "hours": 2}, None, "examples: 1 ('noanswer')"),
        ("botpress_nlu.json", {"hours": 2, "greet": 1}, "en", ""),
        ("lex_v1.json", {"BookLane": 2, "Hours": 2}, "en-US", "'Speed'"),
        ("wit_app", {"hours": 2, "greet": 1, None: 1}, "en", ""),
        ("snips.json", {"hours": 2, "greet": 1}, "en", ""),
        ("app.lu", {"Greet": 2, "BookLane": 2, None: 1}, None, ""),
        ("faq_question_answer.csv", FAQ, None, "read as an FAQ"),
        ("faq_no_header.csv", FAQ, None, "read as an FAQ"),
    ],
)
def test_common_files(path, expected, language, reported):
    draft = read_bot([read_files(CASES / path)])
    assert (counts(draft), draft.settings.get("language")) == (expected, language)
    report = " ".join(draft.warnings())
    assert reported in report if reported else not report


def test_an_faq_is_one_even_when_its_answers_are_named_as_intents():
    options = ReadOptions(text_column="1", intent_column="2")
    assert counts(read_bot([read_files(CASES / "faq_no_header.csv")], options)) == FAQ


def test_examples_in_another_script_than_their_language_get_a_warning(client, bot):
    result = client.import_bot(bot, CASES / "wrong_locale.json", dry_run=True)
    assert result.examples_added == 6
    assert any("script" in warning.message for warning in result.warnings)


@pytest.mark.parametrize(
    "document",
    [
        {"intents": [{"intent": "a", "text": ["x", "y"], "responses": []}]},
        [{"Tag": "a", "Patterns": ["x"]}, {"tag": "a", "pattern": "y"}],
        {"ourIntents": [{"tag": ["a"], "patterns": ["x", "", "y "]}]},
        {"intents": {"a": {"patterns": ["x", "y"]}}},
        {"intents": {"a": ["x", "y"]}},
        {"rows": [{"text": "x", "intent": "a"}, {"text": "y", "intent": "a"}]},
    ],
)
def test_home_made_json(document):
    assert read_bot([encoded({"a.json": document})]).rows == [("x", "a"), ("y", "a")]


def test_a_projects_files_may_be_given_one_by_one():
    paths = sorted((CASES / "rasa1_project").iterdir())
    strays = [
        {"README.md": b"caf\xe9"},
        {"Dockerfile": b"a,b\na,b c\n"},
        {"endpoints.yml": b"nlu:"},
    ]
    draft = read_bot([*strays, *map(read_files, paths), {"more.csv": b"text,intent\nta,thanks"}])
    assert (counts(draft), draft.settings) == (POOL | {"thanks": 1}, {"language": "en"})
    assert counts(read_bot([{name: data} for name, data in encoded(ES).items()]))["order"] == 2


def alexa(name):
    return json.loads(json.dumps(ALEXA).replace("order", name))


SKILL = {
    "ask-resources.json": {"askcliResourcesVersion": "2020-03-31", "profiles": {}},
    "lambda/tsconfig.json": '{"strict": true, // not JSON\n}',
    "lambda/facts.csv": "cats,They purr\ncats,They nap\ndogs,They bark\n",
    "lambda/quiz.json": [{"question": "Why?", "answer": "Because it is so."}],
    "lambda/rounds.json": [{"name": "first", "questions": ["Why?"]}],
    "lambda/strings.json": [{"id": "welcome", "text": "Hello"}],
    "models/en-US.json": alexa("order"),
    "models/de-DE.json": alexa("bestellen"),
}
CORPORA = {
    "en.json": NLPJS,
    "de.json": {"locale": "de", "data": [{"intent": "bestellen", "utterances": ORDER}]},
}


@pytest.mark.parametrize(
    "files",
    [
        SKILL,
        CORPORA,
        {"a.json": {"domains": list(CORPORA.values())}},
        {"a.en-us.lu": "# order\n- tea", "a.de-de.lu": "# bestellen\n- Tee"},
    ],
)
def test_of_several_languages_one_is_chosen(files):
    draft = read_bot([encoded(files)], ReadOptions(language="de"))
    assert list(draft.content().intents) == ["bestellen"]
    assert "other languages: 1 ('en" in " ".join(draft.warnings())
    with pytest.raises(InvalidInputError, match="--language") as refusal:
        read_bot([encoded(files)])
    error = pickle.loads(pickle.dumps(refusal.value))
    assert (error.kind, error.fields["option"]) == ("import_option", "language")
    assert ("--" in error.fields["cause"], len(error.fields["choices"].split())) == (False, 2)


def test_a_comment_in_rasas_yaml_is_one_however_it_is_spaced():
    data = b"nlu:\n- intent: greet #old\n  examples: |\n    - order #12\n- story: x"
    assert read_bot([{"nlu.yml": data}]).rows == [("order #12", "greet")]


def test_a_bot_file_with_one_of_rasas_keys_is_still_a_bot_file():
    with pytest.raises(InvalidInputError, match="the key 'responses' is unknown"):
        read_bot([{"bot.yml": b"intents:\n  a: [x]\nresponses:"}])


def test_a_dialogflow_locale_adds_to_its_root_language():
    agent = encoded(ES | {"intents/o_usersays_en-gb.json": parts("data", "a cuppa")})
    for language, more in ("en-GB", ("a cuppa",)), ("en-AU", ()), (None, ()):
        content = read_bot([agent], ReadOptions(language=language)).content()
        assert content.intents["order"].texts == ORDER + more


def test_a_follow_up_fallback_says_nothing_of_the_whole_bot():
    follow_up = {"name": "order - fallback", "fallbackIntent": True, "contexts": ["order-followup"]}
    files = ES | {"intents/g.json": follow_up, "intents/g_usersays_en.json": parts("data", "a tea")}
    draft = read_bot([encoded(files)])
    assert draft.content().out_of_domain == ("fix my car",)
    assert "need a context: 1 ('order - fallback')" in " ".join(draft.warnings())


def test_alternatives_are_sampled_evenly_where_they_would_explode():
    corpus = {"data": [{"intent": "a", "utterances": [" ".join(["[x|y|]"] * 3 + ["[a|b]"] * 60)]}]}
    draft = read_bot([encoded({"a.json": corpus})])
    texts = draft.content().intents["a"].texts
    assert (len(texts), "Kept 64" in draft.warnings()[0]) == (64, True)
    assert all({text.split()[-place] for text in texts} == {"a", "b"} for place in range(1, 61))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("package.json", b'{"name": "bot", "version": "1.0"}', "not a file of examples"),
        ("intents.json", b'{"intents": ["greet", "bye"]}', "not a file of examples"),
        ("README.md", b"# Bot\n| text | intent |\n|--|--|\n| hi | a |", "not a file of examples"),
        ("bot.py", b"import a, b\nprint(a)\nprint(b)\nexit()", "not a file of examples"),
        ("NOTICE", b"Copyright Example, Inc. All rights reserved.", "no table of examples"),
        ("config.yml", b"language: en\npipeline: []", "part of a Rasa project"),
        ("domain.yml", b"intents:\n  - greet", "part of a Rasa project"),
        ("app.yaml", b"kind: Pod\nmetadata:\n  name: a", "neither `intents:` nor `nlu:`"),
        ("bot.tgz", gzip.compress(b"x", mtime=0), "Unpack it"),
        ("bot.xls", b"\xd0\xcf\x11\xe0\xa1", "Save it as xlsx"),
    ],
)
def test_a_file_that_is_no_bot_is_called_so_and_gets_no_advice(name, content, message):
    with pytest.raises(InvalidInputError, match=message) as refusal:
        read_bot([{name: content}])
    assert "--" not in str(refusal.value)


def test_a_lone_table_in_a_zip_keeps_its_advice():
    with pytest.raises(InvalidInputError, match="--text-column"):
        read_bot([zipped({"README.md": "Ours", "a.csv": "a,b,c\nd,e,f"})])


def damaged(value, rng):
    """A copy with one part replaced by a value of another type."""
    if isinstance(value, dict | list | tuple) and value and rng.random() < 0.8:
        copy = dict(value) if isinstance(value, dict) else list(value)
        key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
        copy[key] = damaged(copy[key], rng)
        return copy
    return rng.choice([None, 7, 2.0, 1e999, "x", "\ud83d", True, [], {}, [None], {"a": 1}])


def mutated(text, rng):
    signs = [*"[]{}()|#@$=:-*>\\\"'`/\n\t \0", "## intent:", "<!--", "\\ud83d", '{"entity":', "😀"]
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        new = rng.choice([rng.choice(signs), rng.choice(signs) * 50, text[other : other + 30], ""])
        text = text[:start] + new + text[start + rng.choice([0, 1, 9]) :]
    return text


SAMPLES = {
    **{f"{name} with entities": own[0] for name, own in test_entity_imports.EXPORTS.items()},
    **{name: own[0] for name, own in test_platforms.EXPORTS.items()},
    **{path.name: {path.name: path.read_text("utf-8")} for path in CASES.glob("*.csv")},
    "bot file": {"bot.yaml": TRAINS},
    "intents.json": {"a.json": json.loads((CASES / "tutorial_intents.json").read_bytes())},
}


def fuzz(files, rng):
    """Whatever is read must be a bot that the server takes."""
    files, name = dict(files), rng.choice(list(files))
    own = files[name]
    files[name] = mutated(own, rng) if isinstance(own, str) else json.dumps(damaged(own, rng))
    try:
        draft = read_bot([encoded(files)])
        edit = draft.edit(None)
    except InvalidInputError:
        return False
    edit.check([])
    assert json.dumps([repr(edit), edit.intents, draft.warnings()], ensure_ascii=False).encode()
    return True


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(sample):
    rng = random.Random(0)
    assert sum(fuzz(SAMPLES[sample], rng) for _ in range(40)) > 0


@pytest.mark.parametrize(
    "document",
    [
        {"data": [{"intent": "greet", "utterances": "hi there"}]},
        {"languageModel": {"intents": [{"name": "greet", "samples": "hi there"}]}},
        {"resource": {"name": "greet", "sampleUtterances": "hi there"}},
        {"intents": [{"name": "greet", "slots": [], "utterances": "hi there"}]},
        {"intents": [{"name": "greet", "slots": [], "utterances": {"en": "hi there"}}]},
    ],
)
def test_a_text_in_place_of_a_list_is_not_read_as_its_letters(document):
    assert read_bot([{"bot.json": json.dumps(document).encode()}]).rows == [("hi there", "greet")]
