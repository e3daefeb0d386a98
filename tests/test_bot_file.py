import pytest
from hypothesis import given
from hypothesis import strategies as st

from intentd_server.domain.content import Content, Intent, plain
from intentd_server.domain.errors import InvalidInputError
from intentd_server.formats.bot_file import dump_bot_file
from intentd_server.formats.reading import read_bot

CLEAN = "language: no\nintents:\n  yes:\n    - on\n    - 12:30\n  404:\n    - 007\n    - café ☕\n"
EXPECTED = {"language": "no"}, Content.of({"yes": ("on", "12:30"), "404": ("007", "café ☕")}), []


def read(content):
    draft = read_bot([{"bot.yaml": content if isinstance(content, bytes) else content.encode()}])
    return draft.settings, draft.content(), draft.warnings()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("    - on\n", "    - on\n    -\n"),
        f"# Our bot\n---\n{CLEAN}out_of_domain:\n---\n",
        CLEAN.rstrip(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved_and_text_stays_text(content):
    assert read(content) == EXPECTED


def test_repeats_comments_and_empty_intents_are_reported():
    _, content, warnings = read("intents:\n  a: [x]\n  a:\n    - x\n    - order # 12\n  b:\n")
    assert content.texts_by_intent() == {"a": ("x", "order")}
    assert warnings == [
        "Left out intents without examples: 1 ('b').",
        "Examples that repeat within their intent count once: 1 fewer.",
        "bot.yaml, line 3: 'a' appears again; its examples are merged.",
        "bot.yaml, line 5: '# 12' was read as a comment.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "neither `intents:` nor `nlu:`"),
        ("intents:\ngreet:\n  - hi\n", "line 2: the key 'greet' is unknown"),
        ("intents:\n  - a\n", "line 2: under `intents:`"),
        ("intents:\n  a: hello\n", "line 2: examples are a list"),
        ("intents:\n  a:\n    - note: urgent\n", "line 3: .*double quotes"),
        ("intents:\n  a:\n    - é where is order #12\n", "line 3: YAML reads '#12' as a comment"),
        ("intents:\n  a:\n    - #1 fan\n", "line 3: YAML reads '#1 fan' as a comment"),
        ("intents:\n  a:\n    - hi\n      - hello\n", "line 3: the next entry is indented"),
        ("intents:\n  a:\n    - !help me\n", "line 3: .*tag"),
        ("intents:\n  a: &x [y]\n  b: *x\n", "line 2: .*reference"),
        ("intents:\n\ta: [x]\n", "line 2: .*Indent with spaces"),
        ('intents:\n  a: ["\\0"]\n', "line 2: .*NUL"),
        (f"intents:\n  a: [{'x' * 4097}]\n", "line 2: .*limit is 4,096"),
        ("language:\xa0en\nintents:\n", "no-break spaces"),
        ("```yaml\nintents:\n```\n", "line 1: '```yaml' is not valid YAML"),
        ("intents: [a", "not valid YAML"),
        ("confidence_threshold: 0,6\n", "line 1: .*such as 0.6"),
        ("language: en\nlanguage: de\n", "line 2: language was already given"),
        ("intents: {a: [x]}\n---\nintents: {b: [y]}\n", "line 3: a second YAML document"),
        ("intents: " + "[" * 100_000, "nest"),
        ("intents: " + "[" * 20 + "]" * 20, "nested"),
        ("intents:\n  a: [café]\n".encode("cp1252"), "line 2: .*Save the file as UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_named_with_its_line(content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content)


letters = st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("#:-'\" \n\x85&")
texts = st.text(letters, min_size=1, max_size=20).filter(str.strip)
texts |= st.sampled_from(["no", "~", "1e3", "<<", "- x", "n" * 200, "a\n- b"])
examples = st.lists(texts, min_size=1, max_size=4, unique=True)


@given(st.dictionaries(texts, examples.map(tuple), max_size=3), examples, st.floats(0, 1))
def test_any_bot_round_trips(intents, negatives, threshold):
    settings = {"language": "no", "confidence_threshold": threshold}
    content = Content(
        {n: Intent(plain(own), {n: negatives[0]}) for n, own in intents.items()}, tuple(negatives)
    )
    assert read(dump_bot_file(settings, content)) == (settings, content, [])
