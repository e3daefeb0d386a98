import csv
import datetime
import io
import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intentd import read_files
from intentd_server.domain.content import Content, Intent, Span
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.labeled_text import LabeledText
from intentd_server.formats.draft import ReadOptions
from intentd_server.formats.reading import Upload, read_bot, read_messages, read_tests
from intentd_server.formats.tables import dump_csv

FILES = Path(__file__).parent / "cases/files"
CLEAN = {
    "greet": ("hello", "good morning, all"),
    "ask_price": ("how much is a café stop",),
    "deny": ("NA", "no"),
    "agent_code": ("007",),
}
SMALL = {"greet": ("hi there", "hello"), "bye": ("see you",)}


def read(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_bot([{"table": data}], ReadOptions(**options))


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A9"].number_format = "000"
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize("file", sorted(FILES.glob("*.?sv")), ids=lambda file: file.name)
def test_a_file_as_people_save_it_reads_like_the_clean_one(file):
    options = ReadOptions()
    if file.stem == "windows-1252":
        with pytest.raises(InvalidInputError, match=r"line 4: .* --encoding windows-1252"):
            read_bot([read_files(file)])
        options = ReadOptions(encoding="windows-1252")
    draft = read_bot([read_files(file)], options)
    assert (draft.content(), draft.warnings()) == (Content.of(CLEAN), [])


def test_rasa_names_stay_text():
    intents = read_bot([read_files(FILES / "yes-no.yml")]).content().texts_by_intent()
    assert intents == {
        "yes": ("yep", "sure", "of course"),
        "no": ("nope",),
        "404": ("page missing",),
    }


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("sep=|\ntext|intent\nhi there|greet\nhello|greet\nsee you|bye", {}),
        ("greet\thi there\ngreet\thello\nbye\tsee you\n", {}),
        ('Training Phrase, Intent Name\r"hi there", greet\rhello, "greet"\rsee you, bye', {}),
        (
            '{"text":"hi there","intent":"greet"}\r{"text":"hello","intent":"greet"}\r'
            '{"text":"see you","intent":"bye"}',
            {},
        ),
        (
            "version: 3\rnlu:\r- intent: greet\r  examples: [hi there, hello]\r"
            "- intent: bye\r  examples: [see you]",
            {},
        ),
        ("Frage;Intent\nhi there;greet\nhello;greet\nsee you;bye\n", {}),
        (",text,intent\n,hi there,greet\n,hello,greet\n,text,intent\n,see you,bye\n", {}),
        ("intent,text\ngreet,hi there\n,hello\nbye,see you\n", {"blank_intent": "above"}),
        (
            "A,B\nhi there,greet\nhello,greet\nsee you,bye\n",
            {"text_column": "a", "intent_column": "B"},
        ),
        ("see you,bye\nhi there,greet\nhello,greet\n", {"text_column": "1", "intent_column": "2"}),
        (
            '{"text": "hi there", "label": "greet"}\n\n{"label": "greet", "text": "hello"}\n'
            '{"text": "see you", "label": "bye"}\n',
            {},
        ),
        (
            '[{"text": "hi there", "intent": "greet"}, {"text": "hello", "intent": "greet"},\n'
            '{"text": "see you", "intent": "bye"}]',
            {},
        ),
    ],
)
def test_other_layouts(content, options):
    draft = read(content, **options)
    assert (draft.content(), draft.warnings()) == (Content.of(SMALL), [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,intent\nhi,greet\nwell, hello,greet\n", "line 3: the row has 3 cells"),
        ('text,intent\n"two\nlines",a\n"open,a\nb,a\n', "line 4: cannot read this row"),
        ("intent,text\ngreet,hi\n,hello\n", "line 3: .*--blank-intent"),
        ("text,question,intent\na,b,c\n", "line 1: .*several fit.*--text-column"),
        ("Frage,Absicht\nhi there,greet\nhello,greet\n", "line 1: .*header or an example"),
        ("a,b\nc,d\n", "which column is the intent"),
        ("greet,bye,thanks\nhi,ciao,ta\n", "expected a header"),
        ("just a list\nof lines\n", "expected a header"),
        ("", "no rows"),
        (f"text,intent\n{'x' * 4097},a\n", "line 2: .*limit is 4,096"),
        ('{"text": "a", "intent": "b"}\n{"text": oops}\n', "line 2: this is not valid JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not text"),
        ("id,text\n1,hi there\n2,see you\n", "no column has their intents"),
        ("I like tea.,Ich mag Tee.\nGo home now.,Geh heim.\n", "both columns hold sentences"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_an_ambiguous_or_broken_table_names_the_line_and_the_remedy(content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content)


def test_a_label_typed_in_two_normal_forms_is_one_intent():
    assert read("text,intent\na,caf\u00e9\nb,cafe\u0301\n").content().texts_by_intent() == {
        "café": ("a", "b")
    }


def test_what_a_table_loses_is_reported():
    content = "id,text,intent\n1,hi,Greet\n2,,greet\n3,yo,greet\n4,eh,\n5,rain?,OOS\n"
    draft = read(content, blank_intent="skip", out_of_domain_labels=["OOS"])
    assert draft.content() == Content.of({"Greet": ("hi",), "greet": ("yo",)}, ("rain?",))
    assert draft.warnings() == [
        "Left out other columns: 1 ('id').",
        "Left out rows without a text: 1 ('table, line 3').",
        "Left out rows without an intent: 1 ('table, line 5').",
        "Separate intents whose names differ only in case, accents or punctuation: "
        "2 ('Greet', 'greet').",
    ]


def test_a_workbook_keeps_numbers_as_shown_and_reports_other_sheets():
    rows = [
        ["Our bot"],
        [],
        ["Utterance", "Intent"],
        ["hello", "greet"],
        ["good morning, all", "greet"],
    ]
    rows += [["how much is a café stop", "ask_price"], ["NA", "deny"], ["no", "deny"]]
    draft = read(workbook(Notes=[["Ask Kim"]], Phrases=[*rows, [7, "agent_code"]]))
    assert draft.content().texts_by_intent() == CLEAN
    assert draft.warnings() == [
        "Left out sheets with no table of examples: 1 ('table, sheet Notes')."
    ]
    (warning,) = read(
        workbook(A=[["text", "intent"], [datetime.date(2027, 1, 2), "half"]])
    ).warnings()
    assert "may not read as typed: 1 ('A2')" in warning


@pytest.mark.parametrize(
    ("content", "manner"),
    [
        ("intent,text\ngreet,hi there|hello\nbye,see you|\nbye,|see you", "at '|'"),
        ("tag,patterns\ngreet,hi there; hello\nbye,see you", "at ';'"),
        ('Intent,Examples\ngreet,"- hi there\r\n- hello"\nbye,see you', "at line breaks"),
        ("tag;patterns\ngreet;hi there, hello\nbye;see you, see you", "at commas"),
        ("tag,text\ngreet,\"['hi there', 'hello']\"\nbye,['see you']", "read as lists"),
        (
            '{"intent":"greet","examples":["hi there","hello"]}\n'
            '{"intent":["bye"],"examples":["see you"]}',
            "",
        ),
    ],
)
def test_a_cell_may_hold_several_examples(content, manner):
    draft = read(content)
    assert draft.content() == Content.of(SMALL)
    assert manner in " ".join(draft.warnings())


@pytest.mark.parametrize(
    "texts",
    [
        ("a; b", "c", "d"),
        ("Hi,\nwhere is it?", "Hi,\nit is late", "Hi,\nit broke"),
        ("a|b", "c", "d"),
    ],
)
def test_a_separator_within_ordinary_examples_splits_nothing(texts):
    content = "text,intent\n" + "".join(f'"{text}",one\n' for text in texts)
    assert read(content).content() == Content.of({"one": texts})


def test_a_stray_label_does_not_turn_the_names_back_into_numbers():
    content = "text,label,label_text\nhi there,0,greet\nhello,n/a,greet\nsee you,1E+00,bye"
    assert read(content).content() == Content.of(SMALL)


def test_a_list_of_words_is_one_example():
    rows = [(["hi", "there"], "greet"), (["hello"], "greet"), (["hi", "there"], "greet")]
    content = json.dumps([{"text": words, "intent": intent} for words, intent in rows])
    assert read(content).content() == Content.of({"greet": SMALL["greet"]})


def test_an_faq_has_an_intent_for_each_answer():
    answer, long = "From nine to five on every weekday.", "why " * 60 + "?"
    content = f"Answer;Question\n{answer};When?\nYes.;Dogs?\nYes.;Cats?\n;Pets\n"
    content += f"{answer};Hours?\nSo.;{long}"
    intents = read(content).content().texts_by_intent()
    assert intents.popitem()[1] == (long, "So.")
    assert intents == {"When?": (answer, "Hours?"), "Dogs?": ("Yes.",), "Cats?": ("Yes.",)}


def test_descriptions_come_from_a_column_or_a_list_of_routes():
    routes = read("tool,description\nweather,Tells the forecast\n").content()
    assert routes == Content({"weather": Intent(description="Tells the forecast")})
    beside = read("text,intent,description\nhi,greet,Says hello\nyo,greet,\n").content()
    assert beside.descriptions == {"greet": "Says hello"}
    per_row = read("text,intent,description\nhi,greet,from Kim\nyo,greet,from Sam\n")
    assert (per_row.content().descriptions, len(per_row.warnings())) == ({}, 1)


@pytest.mark.parametrize(
    "content",
    [
        "text,intent,Allowed Intents,expected_entities,entities\nto Rome,go,go|stay,city,"
        '"[{""start"": 3, ""end"": 7, ""type"": ""city"", ""role"": ""to""}]"\nhm,out_of_domain',
        '{"text": " to Rome", "intent": "go", "allowed_intents": ["go", "stay"], '
        '"expected_entities": ["city"], "entities": [{"start": 4, "end": 8, "entity": "city", '
        '"role": "to", "value": {}}]}\n{"text": "hm", "intent": null, "entities": []}',
    ],
)
def test_a_test_row_has_its_context_and_its_entities(content):
    first = LabeledText("to Rome", "go", (Span(3, 7, "city", "to"),), ("go", "stay"), ("city",))
    upload = Upload([{"table": content.encode()}], ReadOptions())
    assert read_tests(upload) == ([first, LabeledText("hm", None)], [])


cells = st.text("=+-@'\",;|[]\t\n aé1", min_size=1, max_size=8).filter(lambda t: t == t.strip())


@given(st.dictionaries(cells, st.lists(cells, min_size=1, unique=True).map(tuple), min_size=1))
def test_csv_round_trips_and_no_cell_is_a_formula(intents):
    content = Content.of(intents, ("=cmd|' /C calc'!A0",))
    text = dump_csv(content)
    assert read(text).content() == content
    written = csv.reader(io.StringIO(text, newline=""))
    assert not any(cell.startswith(tuple("=+-@")) for row in written for cell in row)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.txt", b"hi, you\r\n\r\n007\r\n"),
        ("log.csv", b"when;Message\n1;hi, you\n2;007\n"),
        ("log.csv", b'"hi, you"\n007\n'),
        ("log.jsonl", b'{"text": "hi, you"}\n{"text": "007"}\n'),
        ("log.xlsx", workbook(A=[["text"], ["hi, you"], ["007"]])),
    ],
    ids=range(5),
)
def test_unlabelled_messages(name, content):
    assert read_messages(name, content, ReadOptions()) == ["hi, you", "007"]


def test_a_message_that_looks_like_a_header_hides_none_above_it():
    assert read_messages("log.csv", b"hi\nquestion\nbye", ReadOptions()) == [
        "hi",
        "question",
        "bye",
    ]
    content = b"1,hi\n2,question\n3,bye"
    assert len(read_messages("log.csv", content, ReadOptions(text_column="2"))) == 3
    assert read_messages("log.csv", b"May's log\nid,text\n1,hi", ReadOptions()) == ["hi"]


@pytest.mark.parametrize("separator", ";\t")
def test_no_formula_starts_where_a_spreadsheet_has_another_separator(separator):
    text = dump_csv(Content.of({"greet": (f"hi{separator}=1+1", "hello", "hey")}))
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    assert not any(cell.startswith("=") for row in rows for cell in row)


def json_lines(*rows):
    return "\n".join(json.dumps({"intent": "go"} | row) for row in rows)


def test_one_list_among_json_texts_is_a_list():
    draft = read(json_lines({"text": "a"}, {"text": "b"}, {"text": ["c", "d"]}))
    assert (draft.content(), draft.warnings()) == (Content.of({"go": tuple("abcd")}), [])


ROME = [{"start": 3, "end": 7, "type": "city"}]


@pytest.mark.parametrize(
    ("content", "reported"),
    [
        (json_lines({"text": "a; b"}, {"text": "c; d"}), "split into examples at ';'"),
        (json_lines({"text": "to Rome", "spans": ROME}, {"text": "a"}), "columns: 1 ('spans')"),
        (json_lines({"text": "to Rome", "Entities": {"city": "Rome"}}), "no JSON list"),
        (
            json_lines({"texts": ["to Rome", "no thanks"], "entities": ROME}, {"texts": "a"}),
            "split",
        ),
        ("text,intent\na,go\nb,go\n\"['c', 'd']\",go", "a list that were read as one"),
    ],
)
def test_what_a_table_loses_or_guesses_is_reported(content, reported):
    draft = read(content)
    assert reported in " ".join(draft.warnings())
    assert not any(row.spans for row in draft.texts)


def test_a_blank_intent_is_not_taken_from_above_a_row_that_was_left_out():
    with pytest.raises(InvalidInputError, match="line 4"):
        read("text,intent\na,one\nb,\"['two', 'three']\"\nc,", blank_intent="above")
