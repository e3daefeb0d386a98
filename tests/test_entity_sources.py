"""Words and their offsets, lists and patterns: the parts of extraction that need no encoder."""

import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from intentd_server.domain.content import EntityType
from intentd_server.domain.errors import InvalidInputError
from intentd_server.nlu.entities.builtin.candidate import STANDS_ALONE
from intentd_server.nlu.entities.lists import Lists
from intentd_server.nlu.entities.patterns import MATCHES_PER_PATTERN, Patterns, pattern_problem
from intentd_server.text.folding import encoder_input, fold
from intentd_server.text.offsets import folded_words, places, words

# Each changes its length when folded, is several code points, or is written from right to left.
AWKWARD = [
    *("Straße", "İSTANBUL", "ﬁne", "Ｒｏｍｅ", "cafe\u0301", "½", "co\u00adop", "…", "ǅ"),
    *("👍🏽", "👨‍👩‍👧", "🇳🇴", "\u200f", "\u202b", "שָׁלוֹם", "مَرْحَبًا", "東京", "ｶﾞ", "น้ำ", "서울"),
    *("7:30", "it's", "!", "\n", "\u00a0", "  "),
]
AWKWARD_TEXT = st.lists(st.sampled_from(AWKWARD), max_size=8).map(" ".join)
REAL_WORDS = {"work", "horse", "to", "go", "iran"}


def listed(values, text, language="en"):
    lists = Lists({"kind": EntityType(values)}, language)
    found = lists.find(text, words(text), REAL_WORDS.__contains__)
    return [(text[m.start : m.end], m.value) for m in found if m.confidence >= STANDS_ALONE]


def matches(pattern, text):
    found = Patterns({"kind": EntityType(pattern=pattern)}).find(text, words(text))
    return [text[mention.start : mention.end] for mention in found]


@given(st.text(max_size=30) | AWKWARD_TEXT)
def test_words_are_folded_pieces_of_the_text_in_order(text):
    own, reached = words(text), 0
    for start, end, folded in own:
        assert reached <= start < end <= len(text)
        assert folded == fold(text[start:end]) != ""
        reached = end
    assert [word.folded for word in own] == folded_words(text)


@given(AWKWARD_TEXT, AWKWARD_TEXT)
def test_a_word_is_traced_into_the_encoder_s_input(before, after):
    text = f"{before} Zürich {after}"
    own, seen = words(text), encoder_input(text)
    start, end = places(own, seen)[[word.folded for word in own].index("zurich")]
    assert seen[start:end] == "zurich"


def test_a_word_is_traced_through_a_correction_and_a_cut():
    seen = "a ticket to oslo"
    found = places(words("<b>A tiket</b> to OSLO, 🙂"), seen)
    assert [
        seen[start:end].strip() for start, end in found if seen[start:end].strip()
    ] == seen.split()


@pytest.mark.parametrize(
    ("entry", "text", "written"),
    [
        ("New York", "to NEW  york!", "NEW  york"),
        ("New York", "newyork", "newyork"),
        ("New York", "to new yrok", "new yrok"),
        ("Amsterdam", "amsterdm please", "amsterdm"),
        ("Amsterdam", "amstredam", "amstredam"),
        ("latte", "two lattes", "lattes"),
        ("sandwich", "two sandwiches", "sandwiches"),
        ("box", "three boxes", "boxes"),
        ("anchovy", "no anchovies", "anchovies"),
        ("chicken wings", "one chicken wing", "chicken wing"),
        ("Zürich", "ZURICH's lake", "ZURICH"),
        ("Straße", "STRASSE", "STRASSE"),
        ("St. John's", "st johns", "st johns"),
        ("WiFi", "the wi-fi", "wi-fi"),
        ("Acme Inc.", "ask Acme Inc. today", "Acme Inc."),
        ("C++", "c++ jobs", "c++"),
        ("Italie", "l'Italie", "Italie"),
        ("IN", "Gary, IN", "IN"),
        ("M", "size m", "m"),
        ("🍕", "one 🍕 please", "🍕"),
        ("北京", "我想去北京玩", "北京"),
        ("ラーメン", "ﾗｰﾒﾝをください", "ﾗｰﾒﾝ"),
        ("เชียงใหม่", "ไปเชียงใหม่พรุ่งนี้", "เชียงใหม่"),
        ("서울", "서울에서 출발", "서울"),
        ("iPhone 15", "我的iphone15坏了", "iphone15"),
        ("חיפה", "\u202bנוסע אל חֵיפָה\u202c", "חֵיפָה"),
    ],
)
def test_an_entry_is_found_however_it_is_typed(entry, text, written):
    assert listed({entry: ()}, text) == [(written, entry)]


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("Rome", "a chrome tap"),
        ("house", "a horse"),
        ("Iraq", "iran"),
        ("plan", "two planes"),
        ("Zambia", "gambia"),
        ("New York", "new work"),
        ("Togo", "coffee to go"),
        ("IN", "i live in ohio"),
        ("M", "I'm in at 5 p.m."),
        ("Don", "don't"),
        ("C++", "c jobs"),
        ("model 15", "model 1.5"),
        ("model 1", "model 1.5"),
        ("A1234", "a1235"),
    ],
)
def test_an_entry_is_not_seen_in_other_words(entry, text):
    assert listed({entry: ()}, text) == []


def test_a_typo_gives_way_to_an_exact_entry_and_must_be_unambiguous():
    values = {"Marta": (), "Maria": ()}
    assert listed(values, "marta") == [("marta", "Marta")]
    assert listed(values, "marya") == []


def test_a_synonym_gives_its_value_but_a_value_is_always_itself():
    values = {"large": ("big", "grande"), "Grande": ()}
    assert listed(values, "BIG") == [("BIG", "large")]
    assert listed(values, "GRANDE") == [("GRANDE", "Grande")]


@given(st.lists(st.text(min_size=1, max_size=8) | st.sampled_from(AWKWARD), min_size=1, max_size=4))
def test_every_entry_is_found_as_it_is_written(parts):
    entry = " ".join(parts)
    assume(any(word.isalnum() for word in folded_words(entry)))
    assert entry in [value for _, value in listed({entry: ()}, f"( {entry} )", "xx")]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"[A-Z]{2}\d{6}", "AB123456, ab123456 or AB1234567", ["AB123456"]),
        (r"(?i)ab\d+", "订单AB12是", ["AB12"]),
        (r"ab|abc", "abc ab", ["abc", "ab"]),
        (r"\d{5}", "order12345", ["12345"]),
        (r"\b\w+é\b", "un café, déjà", ["café"]),
        (r"\d+", "رقم ١٢٣", ["١٢٣"]),
        (r"[^\W\d_]+-\d", "Größe-4", ["Größe-4"]),
        (r"(?<area>\d{,3})\u2013\d\Z", "12–3", ["12–3"]),
        (r"^\d+$", "12\n", ["12"]),
        (r"(?m)^\d+$", "a 1\n22\n3 b", ["22"]),
        (r"\p{Lu}{3}", "in ÄÖÜ", ["ÄÖÜ"]),
        (r"x*", "a b", []),
        (r"\s\d", "a 5", ["5"]),
    ],
)
def test_a_pattern_finds_whole_words(pattern, text, expected):
    assert matches(pattern, text) == expected


ATOMS = [*"aé1-. ", r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"[\w-]", r"[^\Wa]", r"[\S1]", "[^é]"]
PIECES = st.tuples(st.sampled_from(ATOMS), st.sampled_from(["", "", "+", "*", "?", "{2}", "+?"]))
SEQUENCES = st.lists(PIECES.map("".join) | st.sampled_from([r"\b", r"\B"]), min_size=1, max_size=4)


@settings(max_examples=150)
@given(st.lists(SEQUENCES.map("".join), min_size=1, max_size=2), st.text("aéя1٢_- !", max_size=8))
def test_a_pattern_means_what_it_does_in_python(branches, text):
    pattern, text = rf"\A#(?:{'|'.join(branches)})#\Z", f"#{text}#"
    assert bool(matches(pattern, text)) == bool(re.search(pattern, text))


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r"a(?=b)", "look-ahead"),
        (r"(?<!a)b", "look-behind"),
        (r"(a)\1", "back-reference"),
        (r"(?x)a b", "flag x"),
        (r"[a-z&&[^b]]", "&&"),
        (r"\Qa\E", r"\Q"),
        (r"a++", "repetition"),
        (r"a)(b", ")"),
        (r"[a", "missing ]"),
        (r"[\w-]{900}", "too large"),
    ],
)
def test_a_pattern_that_would_change_its_meaning_is_refused_with_the_cause(pattern, cause):
    assert cause in pattern_problem(pattern)
    with pytest.raises(InvalidInputError, match=r"entities\['kind'\]"):
        matches(pattern, "")


def test_a_pattern_that_would_backtrack_for_ever_is_answered():
    assert matches(r"(\w+\s?)+!", "word " * 800) == []
    assert len(matches(r"a(.*z)?", "a " * 2000)) == MATCHES_PER_PATTERN
