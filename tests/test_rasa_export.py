import re

from hypothesis import given

from intentd_server.domain.content import Content, EntityType, Example, Intent, Span
from intentd_server.formats.draft import ReadOptions
from intentd_server.formats.platforms.rasa.writing import dump_rasa
from intentd_server.formats.reading import read_bot
from tests.test_bot_file import contents

TRIP = Example("from Rome  to NYC", (Span(5, 9, "city"), Span(14, 17, "city", "to", "New {York}")))
BOT = Content(
    {
        "no": Intent((Example("a: b # c"), Example("two\nlines"), Example("👍"))),
        "faq/trips": Intent((TRIP,), description="Plans a trip"),
    },
    entities={
        "city": EntityType({"New York": ("nyc", "the big apple"), "Rome": ()}),
        "ticket": EntityType(pattern=r"[A-Z]{2}\d{6}"),
        "size": EntityType({"small": ()}, closed=True),
        "day": EntityType(builtin="date"),
    },
)


def read(text, **options):
    return read_bot([{"nlu.yml": text.encode()}], ReadOptions(**options)).content()


def test_it_reads_back_exactly_and_says_what_rasa_lacks():
    text, notes = dump_rasa(BOT)
    assert read(text) == BOT
    assert "- from [Rome](city)  to [NYC]{" in text
    assert re.findall(r"- (regex|lookup|synonym): (.*)", text) == [
        ("lookup", "city"),
        ("synonym", "New York"),
        ("regex", "ticket"),
        ("lookup", "size"),
    ]
    assert [note.partition(": ")[2] for note in notes] == ["1 ('day').", "1 ('size')."]


def test_what_rasa_would_refuse_or_misread_is_changed_and_reported():
    given = {"a/b/c": ["pick [a][b]"], "a/b_c": [" x"], "1e3": [r"C:\users\me"]}
    text, notes = dump_rasa(Content.of(given))
    expected = {"a/b_c_": ("pick [a] [b]",), "a/b_c": (" x",), "1e3": (r"C:\users\me",)}
    assert read(text).texts_by_intent() == expected
    assert (text.isascii(), '"1e3"' in text, len(notes)) == (False, True, 3)


def test_an_out_of_domain_label_covers_its_retrieval_intents():
    intents = {"out_of_scope/other": ["rain?"], "out_of_scope_x": ["hi"]}
    text, notes = dump_rasa(Content.of(intents, ["sing"]))
    assert "under the intent out_of_scope" in notes[0]
    expected = Content.of({"out_of_scope_x": ["hi"]}, ["rain?", "sing"])
    assert read(text, out_of_domain_labels=["out_of_scope"]) == expected


@given(contents)
def test_any_bot_keeps_its_types_and_whatever_no_note_mentions(content):
    content = Content(content.intents, (), content.entities)
    text, notes = dump_rasa(content)
    found = read(text)
    assert {name: found.entities[name] for name in content.entities} == content.entities
    if not any(re.match("Left out|Intents|A space", note) for note in notes):
        assert found.texts_by_intent() == content.texts_by_intent()
