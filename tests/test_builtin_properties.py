"""What holds for the built-in types on any text, at any time."""

import calendar
import json
import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from intentd_server.domain.entity_limits import BUILTINS
from intentd_server.nlu.entities.builtin.candidate import STANDS_ALONE
from intentd_server.nlu.entities.builtin.chart import GRAMMAR
from intentd_server.nlu.entities.builtin.days import FUTURE
from intentd_server.nlu.entities.builtin.language import LANGUAGES, Language, language
from intentd_server.nlu.entities.builtin.lexer import Lexer
from intentd_server.nlu.entities.builtin.recognizer import Recognizer
from intentd_server.nlu.entities.builtin.tokens import tokenize
from tests.builtin_cases import NOW, standing

NUMERALS = [
    *("0", "1", "5", "7", "12", "20", "30", "31", "99", "0730", "2027", "9" * 14, "9" * 50, "1.5"),
    *("3/4", "19:30", "24:00", "31.2.", "9999-12-31", "2027-03-28T02:30", "1,000", "½", "1st"),
]
ZONES = [ZoneInfo(name) for name in ("Europe/Berlin", "America/Santiago", "Australia/Lord_Howe")]
LOCALES = ["en_US", "en_GB", "de_DE", "es_ES", "es_MX", "fr_FR", "it_IT", "nl_NL", "pt_BR"]
quick = settings(max_examples=100, derandomize=True, database=None, deadline=None)


def check(text, tag, now):
    for one in Recognizer(tag, BUILTINS).candidates(text, now):
        assert 0 <= one.start < one.end <= len(text)
        assert text[one.start : one.end] == text[one.start : one.end].strip()
        json.dumps(one.value, allow_nan=False)
        if one.kind == "date":
            date.fromisoformat(one.value)
        elif one.kind == "datetime":
            instant = datetime.fromisoformat(one.value)
            assert instant.astimezone(now.tzinfo).isoformat() == one.value
        elif one.kind == "period" and all(one.value.values()):
            start, end = map(datetime.fromisoformat, one.value.values())
            assert start <= end, text


def word_salads(code, count, seed=0):
    """Rows of the language's own phrases, with each word class as likely as any other."""
    classes = {}
    for first, entries in language(code).lexicon.items():
        for rest, readings in entries.items():
            for reading in readings:
                classes.setdefault(reading.symbol, []).append(" ".join([first.lstrip("~"), *rest]))
    pools = [*classes.values(), *[NUMERALS] * 15]
    pools += [classes[name] for name in ("to", "from", "unit", "month", "weekday", "date")] * 6
    chance = random.Random(seed)
    for _ in range(count):
        text = " ".join(chance.choice(chance.choice(pools)) for _ in range(chance.randint(1, 14)))
        now = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=chance.randrange(1_600_000))
        yield text, now.astimezone(chance.choice(ZONES))


@pytest.mark.parametrize("code", LANGUAGES)
def test_any_row_of_known_words_gives_sound_values(code):
    for text, now in word_salads(code, 300):
        check(text, code, now)


@pytest.mark.parametrize("code", LANGUAGES)
def test_the_early_exit_loses_no_value(code, monkeypatch):
    recognizer, lexicon = Recognizer(code, BUILTINS), language(code).lexicon
    phrases = [" ".join([first, *rest]) for first, own in lexicon.items() for rest in own]
    salads = (text for text, _ in word_salads(code, 1_500) if len(text) < 30)
    texts = [text for text in (*phrases, *salads) if not recognizer.candidates(text, NOW)]
    monkeypatch.setattr(Language, "may_hold_value", lambda *_: True)
    monkeypatch.setattr(Language, "has_number_word", lambda *_: True)
    assert [text for text in texts if recognizer.candidates(text, NOW)] == []


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_holiday_is_not_read_as_its_parts(code):
    for first, entries in language(code).lexicon.items():
        for rest, readings in entries.items():
            for one in readings:
                if one.symbol == "holiday" and one.confidence >= STANDS_ALONE:
                    day, _ = one.value.find(NOW.date(), FUTURE)
                    name = " ".join([first, *rest])
                    assert [found.value for found in standing(name, code)] == [str(day)], name


def test_asking_for_fewer_weak_readings_changes_no_other():
    recognizer, chance = Recognizer("en", BUILTINS), random.Random(0)
    for text, now in word_salads("en", 300):
        weak, everything = set(chance.sample(BUILTINS, 2)), recognizer.candidates(text, now)
        kept = [one for one in everything if one.confidence >= STANDS_ALONE or one.kind in weak]
        assert recognizer.candidates(text, now, weak) == kept, text


@quick
@given(st.lists(st.text() | st.sampled_from([*NUMERALS, "@", ".com", "+", " pm"])).map("".join))
def test_any_text_gives_sound_values(text):
    check(text, "", NOW)


@quick
@given(st.text("👍🏽‍\u200f\u0301שלוםßİﬁ中", max_size=8))
def test_what_comes_before_only_moves_the_offsets(prefix):
    text = f"{prefix} ! pay €5 by 3 May"
    found = standing(text, kinds=["money", "date"])
    assert [text[one.start : one.end] for one in found] == ["€5", "3 May"]


@quick
@given(
    st.dates(date(1950, 1, 1), date(2040, 1, 1)),
    st.sampled_from(LOCALES),
    st.sampled_from(["short", "medium", "long", "full"]),
)
def test_a_date_as_its_locale_writes_it_is_read_back(day, locale, width):
    assert [one.value for one in standing(format_date(day, width, locale), locale)] == [str(day)]


@quick
@given(st.integers(0, 10**11), st.sampled_from(LOCALES))
def test_an_amount_as_its_locale_writes_it_is_read_back(cents, locale):
    [found] = standing(f"{format_decimal(cents / 100, locale=locale)} EUR", locale)
    assert found.value == {"amount": cents / 100, "currency": "EUR"}


@pytest.mark.parametrize(
    "piece", ["1 ", "5 to ", "on the ", "a half and ", "at 7 tomorrow ", "1 day "]
)
def test_the_chart_grows_no_faster_than_the_text(piece):
    def size(count):
        lexer = Lexer(tokenize(piece * count + "5th"), language("en"), ())
        GRAMMAR.parse(lexer.chart, lexer.can_end)
        return sum(map(len, lexer.chart))

    assert size(200) <= 2.2 * size(100)


@pytest.mark.parametrize("now", [datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)])
def test_the_ends_of_the_calendar_raise_nothing(now):
    check("next year, 3 days ago, Friday at 7, from 3 to 5 May, in 99999 years", "en", now)


def test_a_server_does_not_import_them_until_a_bot_declares_one():
    program = "import sys, intentd_server.nlu.entities.sources; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"babel", "phonenumbers", "text_to_num", "dateutil"}.isdisjoint(modules)


@quick
@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC)),
    st.sets(st.integers(0, 6), min_size=2, max_size=4),
    st.sampled_from(["{} next week", "next week on {}", "{} last week"]),
)
def test_listed_weekdays_are_in_the_week_that_is_said_once(now, numbers, frame):
    *others, last = names = [calendar.day_name[number] for number in sorted(numbers)]
    together = standing(frame.format(f"{', '.join(others)} or {last}"), now=now)
    alone = [standing(frame.format(name), now=now)[0] for name in names]
    assert [one.value for one in together] == [one.value for one in alone]
