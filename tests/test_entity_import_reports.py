"""Entities that an import cannot keep as they are: what stays, and what is reported."""

from intentd_server.domain import entity_limits
from intentd_server.domain.content import EntityType
from intentd_server.formats.markup import with_markup
from intentd_server.formats.reading import read_bot


def rasa(text):
    draft = read_bot([{"nlu.md": text.encode()}])
    return draft.edit(None), " ".join(draft.warnings())


def test_what_has_no_counterpart_is_reported_and_the_rest_stays():
    edit, report = rasa(
        '## intent:order\n- [big]{"entity": "size", "group": "1"} and [x]{oops} [ ](gap)\n'
        "## regex:order\n- buy.*\n## regex:code\n- a(?=b)\n- (?i)c\\d\n- \\d{3}\n"
        "## synonym:lonely\n- alone\n## lookup:shop\nshops.txt\n"
    )
    assert list(map(with_markup, edit.intents["order"])) == ["[big](size) and x  "]
    assert edit.entities == {
        "size": EntityType(),
        "code": EntityType(pattern=r"(?i:c\d)|(?:\d{3})"),
    }
    expected = "groups", "{oops}", "do not fit", "of intents", "look-ahead", "lonely", "shops.txt"
    assert [words for words in expected if words not in report] == []


def test_of_nested_annotations_the_inner_stay():
    draft = read_bot([{"a.lu": b"# a\n- set {@order = {@size=big } \\{x\\} {drink = tea}} now"}])
    (example,) = draft.content().intents["a"].examples
    assert with_markup(example) == "set [big](size) {x} [tea](drink) now"
    assert draft.warnings() == [
        "Left out annotations that enclose or overlap another: 1 ('order')."
    ]


def test_lu_joins_repeated_labels_and_reads_patterns_where_there_is_nothing_else():
    text = """# name
- I am Kim, 36
    - I am {@first = Kim}, 36
    - I am Kim, {@age = 36}
- call me {first}
# fly
- [can you] (fly|take) me from {city:origin} to {to} by {airline}[?]
@ list city hasRoles to =
- Rome
- Oslo
"""
    intents = read_bot([{"a.lu": text.encode()}]).content().intents
    assert list(map(with_markup, intents["name"].examples)) == ["I am [Kim](first), [36](age)"]
    spans = (20, 24, "city", "origin", None), (28, 32, "city", "to", None)
    assert intents["fly"].examples == (("can you fly me from Rome to Oslo by airline", spans),)


def test_too_many_types_in_an_intent_cost_only_the_rarest():
    lines = "".join(f"- [x](type{number}) and {number}\n" for number in (*range(101), 100))
    edit, report = rasa(f"## intent:a\n{lines}")
    assert [one.text for one in edit.intents["a"] if not one.spans] == ["x and 99"]
    assert "too many types and roles: 1 ('type99')" in report


def test_a_list_past_the_limit_costs_only_itself(monkeypatch):
    monkeypatch.setattr(entity_limits, "VALUES_PER_BOT", 2)
    edit, report = rasa("## intent:a\n- x\n## lookup:big\n- b\n- c\n## lookup:small\n- d\n")
    assert edit.entities == {"big": EntityType(), "small": EntityType({"d": ()})}
    assert "limit of values: 1 ('big')" in report
