"""How the built-in types answer to a bot's declared types, its clock and its questions."""

from datetime import datetime

import pytest

from intentd_server.domain.entity_limits import BUILTINS
from intentd_server.nlu.entities.builtin.candidate import INSIDE, STANDS_ALONE
from intentd_server.nlu.entities.builtin.recognizer import Recognizer
from tests.builtin_cases import BERLIN, NOW, read, standing


@pytest.mark.parametrize(
    ("text", "kinds", "expected"),
    [
        ("for four tomorrow at 7", ["number"], "number 4"),
        ("for four tomorrow at 7", ["date", "time"], "date 03-10, time 19:00:00"),
        ("tomorrow for four at 7", ["datetime"], "datetime 03-10T19:00"),
        ("I rang yesterday. Can you call at 5?", ["datetime"], "datetime 03-09T17:00"),
        ("tonight for 4 people at 9", ["time"], "time 21:00:00"),
        ("from 3 to 5 May", ["date"], "date 05-03, date 05-05"),
        ("at 9:30", ["time"], "time 09:30:00"),
        ("at 9:30", ["datetime"], "datetime 03-09T21:30"),
        ("next week at 7", ["datetime"], ""),
        ("on Friday 11 March for two at 7", ["datetime"], ""),
        ("last month", ["date"], "date 02-01"),
        ("the last 30 days", ["date"], "date 02-07"),
        ("last month", ["date", "period"], "period 02-01 02-28"),
        ("sometime in June", ["date"], ""),
        ("weekend rates", ["date"], ""),
        ("the weekend of the 6th", ["date"], "date 04-06"),
        ("the weekend in the week of 4 May", ["date"], "date 05-04"),
        ("from now to Friday", ["date"], "date 03-09, date 03-12"),
        ("from 8pm to 7am yesterday", ["date"], "date 03-08"),
        ("Friday at midnight", ["date"], "date 03-12"),
        ("Friday at midnight", ["date", "time"], "date 03-13, time 00:00:00"),
        ("mon-fri 9-5", ["date", "time"], "date 03-15, date 03-19, time 09:00:00, time 17:00:00"),
        ("until May", ["date"], "date 05-31"),
        ("yesterday", ["period"], "period 03-08 03-08"),
        ("in 10 minutes", ["duration"], "duration 600"),
        ("$50 for 3 nights", ["number"], "number 50, number 3"),
        ("the 2nd", ["ordinal"], "ordinal 2"),
        ("3/4", ["number"], "number 0.75"),
        ("card 4111 1111 1111 1111", ["phone", "date", "time"], ""),
    ],
)
def test_a_bot_gets_the_types_that_it_declares(text, kinds, expected):
    assert read(text, kinds=kinds) == expected


@pytest.mark.parametrize(
    ("now", "text", "expected"),
    [
        ("2027-03-27T12:00", "tomorrow at noon", "2027-03-28T12:00:00+02:00"),
        ("2027-03-27T12:00", "in 24 hours", "2027-03-28T13:00:00+02:00"),
        ("2027-03-27T12:00", "tomorrow at 2:30 am", "2027-03-28T03:30:00+02:00"),
        ("2027-10-30T12:00", "tomorrow at 2:30 am", "2027-10-31T02:30:00+02:00"),
        ("2027-10-31T02:30", "in an hour", "2027-10-31T02:30:00+01:00"),
        ("2027-12-31T23:30", "in an hour", "2028-01-01T00:30:00+01:00"),
        ("2027-12-31T23:30", "9am", "2028-01-01T09:00:00+01:00"),
        ("2027-12-31T23:30", "next month", {"start": "2028-01-01", "end": "2028-01-31"}),
        ("2028-01-01T00:30", "yesterday", "2027-12-31"),
        ("2028-01-01T00:30", "1 at night", "2028-01-01T01:00:00+01:00"),
        ("2028-01-01T00:30", "I paid on 30 December", "2027-12-30"),
        ("2028-01-01T00:30", "this week", {"start": "2027-12-27", "end": "2028-01-02"}),
        ("2028-01-01T00:30", "my spending this Thursday", "2027-12-30"),
        (
            "2027-03-27T12:00",
            "from 10pm to 7am tomorrow",
            {"start": "2027-03-27T22:00:00+01:00", "end": "2027-03-28T07:00:00+02:00"},
        ),
        ("2028-01-31T09:00", "in a month", "2028-02-29"),
    ],
)
def test_values_hold_across_daylight_saving_and_year_ends(now, text, expected):
    moment = datetime.fromisoformat(now).replace(tzinfo=BERLIN)
    [found] = standing(text, kinds=["date", "datetime", "period"], now=moment)
    assert found.value == expected


def test_spans_leave_out_the_preposition_and_count_code_points():
    text = "👍🏽 Grüße \u200f— am 3. Ma\u0308rz, um 19 Uhr für 5\u00a0€"
    found = standing(text, "de", ["date", "time", "money"])
    assert [text[one.start : one.end] for one in found] == ["3. Ma\u0308rz", "19 Uhr", "5\u00a0€"]


def test_a_bare_number_has_weak_readings_for_a_question_just_asked():
    found = Recognizer("en", BUILTINS).candidates("7", NOW)
    assert {one.kind: one.value for one in found if INSIDE < one.confidence < STANDS_ALONE} == {
        "time": "19:00:00",
        "date": "2027-04-07",
        "ordinal": 7,
        "percentage": 7,
        "money": {"amount": 7, "currency": None},
    }


@pytest.mark.parametrize(
    ("marked", "kind", "expected"),
    [
        ("tomorrow evening [at 8]", "time", "20:00:00"),
        ("[for 4 people] at 7", "number", 4),
        ("next [Friday]", "date", "2027-03-19"),
        ("make it [1930]", "time", "19:30:00"),
        ("[may] I think", "period", {"start": "2027-05-01", "end": "2027-05-31"}),
        ("on 5 May, [3 nights]", "duration", 259200),
        ("[Friday 11 March]", "date", "2027-03-11"),
        ("[30 February]", "date", None),
        ("[whenever]", "time", None),
    ],
)
def test_a_span_is_resolved_as_a_given_kind(marked, kind, expected):
    text = marked.replace("[", "").replace("]", "")
    span = marked.index("["), marked.index("]") - 1
    assert Recognizer("en", [kind]).resolve(text, *span, kind, NOW) == expected
