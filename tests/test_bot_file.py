import pytest
from hypothesis import given
from hypothesis import strategies as st

from intentd_server.domain.content import Content, EntityType, Intent, Span
from intentd_server.domain.errors import InvalidInputError
from intentd_server.formats.annotations import Label, joined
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
        ("time_zone: Mars/Base\n", "line 1: time_zone 'Mars/Base' is unknown"),
        ("entities:\n  a: {builtin: colour}\n", "line 2: .*'colour' is unknown"),
        ("entities:\n  a: {pattern: 'x(?=y)'}\n", "line 2: .*look-ahead"),
        ("entities:\n  a: [x, y]\n", "line 2: an entity type may have only the keys"),
        (
            "intents:\n  a:\n    - {text: hi, spans: [{start: 0, end: 9, type: b}]}",
            "line 3: .*within",
        ),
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
names = texts | st.sampled_from(["city", "a:b", "undeclared", "x}"])
pieces = texts | st.sampled_from(["[", "]", "[a](city)", "(city)", "Rome", " to ", "\\"])
labels = st.none() | st.builds(Label, names, st.none() | names, st.none() | names)
annotated = st.lists(st.tuples(pieces, labels), min_size=1, max_size=4).map(joined)
lists = st.dictionaries(texts, st.lists(texts, max_size=2).map(tuple), min_size=1, max_size=2)
entity_types = (
    st.builds(EntityType, lists, closed=st.booleans())
    | st.builds(EntityType, pattern=st.sampled_from([r"\d+ #x", " [A-Z]{2}: ", "a\nb", "(?i)k"]))
    | st.builds(EntityType, builtin=st.sampled_from(["", "date"]))
)
intents = st.builds(
    Intent,
    st.lists(annotated, max_size=3, unique_by=lambda example: example.text).map(tuple),
    st.dictionaries(texts, texts, max_size=1),
    st.just("") | texts,
).filter(lambda intent: intent.examples or intent.description)
contents = st.builds(
    Content,
    st.dictionaries(texts, intents, min_size=1, max_size=2),
    st.lists(pieces, max_size=2, unique=True).map(tuple),
    st.dictionaries(names, entity_types, max_size=3),
)


@given(contents, st.floats(0, 1))
def test_any_bot_round_trips(content, threshold):
    settings = {"language": "no", "time_zone": "Europe/Oslo", "confidence_threshold": threshold}
    *found, warnings = read(dump_bot_file(settings, content))
    assert found == [settings, content]
    assert all("differ only in case" in warning for warning in warnings)


TRAINS = """
entities:
  city:
  size: {values: [small, large], closed: true}
  line:
    values:
      Red: [crimson]
      Blue:
  day: {builtin: date}
intents:
  book:
    - from [Rome](city) on [Friday](day), see [the map](link)
    - 'to [NYC]{"entity": "city", "role": "to", "value": "New York"}'
  delays:
    description: Whether a train is late
  seats:
descriptions:
  seats: Finds a free seat
"""


def test_markup_counts_only_for_the_types_that_the_file_lists():
    _, content, (warning,) = read(TRAINS)
    assert content.intents["book"].examples == (
        ("from Rome on Friday, see [the map](link)", (Span(5, 9, "city"), Span(13, 19, "day"))),
        ("to NYC", (Span(3, 6, "city", "to", "New York"),)),
    )
    assert content.descriptions == {
        "delays": "Whether a train is late",
        "seats": "Finds a free seat",
    }
    assert content.entities == {
        "city": EntityType(),
        "size": EntityType({"small": (), "large": ()}, closed=True),
        "line": EntityType({"Red": ("crimson",), "Blue": ()}),
        "day": EntityType(builtin="date"),
    }
    assert "names no type that `entities:` lists" in warning
    assert "    - 'to [NYC]{" in dump_bot_file({}, content)
    assert read("intents:\n  a:\n    - to [Rome](city)")[1:] == (
        Content.of({"a": ["to [Rome](city)"]}),
        [],
    )


def test_only_replacing_resets_what_a_file_leaves_out():
    draft = read_bot([{"bot.yaml": b"intents: {a: [x]}"}])
    kept, reset = draft.edit(None), draft.edit("replace_all")
    assert (kept.entities, kept.descriptions, kept.time_zone) == (None, {}, None)
    assert (reset.entities, reset.descriptions, reset.time_zone) == ({}, {"a": ""}, "")


def test_repeated_warnings_are_grouped():
    warnings = read("intents:\n  a:\n" + "".join(f"    - x{n} # why\n" for n in range(50)))[2]
    assert (len(warnings), warnings[-1].endswith("And 47 more comments.")) == (3, True)
