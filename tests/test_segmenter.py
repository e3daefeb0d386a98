"""Cutting a message into clauses, and blanking what is not the writer's own words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from intentd_server.text import markup
from intentd_server.text.segmenter import MAX_CLAUSES, outline


def clauses(text):
    shape = outline(text)
    if shape is None:
        return [text]
    own = (shape.own_words[one.start : one.end] for each in shape.sentences for one in each)
    return [" ".join(clause.split()) for clause in own]


@pytest.mark.parametrize(
    "text",
    [
        "where is my parcel?",
        "fish and chips",
        "could you also wrap it",
        "pay 1,200.50 by 10:30",
        "is Dr. Adams in",
        "if it has not shipped, cancel it",
        "cancel the order, which I placed twice",
        "ich weiß nicht, ob es angekommen ist",
        "est-ce qu'il y a une table libre",
        "vivo en el centro",
        "can i pay by card",
        "am 15. September ziehe ich um",
        "book it for 2027-03-01",
        "send it before then.",
        "https://example.com/a?b=c",
        "> 5 people",
        "?!",
        "",
    ],
)
def test_one_clause_is_plain(text):
    assert outline(text) is None


@pytest.mark.parametrize(
    "marked",
    [
        "[open the gate] and [call the porter]",
        "[where is it?] also [book a table]",
        "[lock the door], and then [dim the lamp]",
        "[lock the door], [which lamps are on]",
        "[pay the rent] + [show my balance]",
        "[two things]: 1) [pay the rent] 2) [show my balance]",
        "- [pay the rent]\n- [show my balance]",
        "[Tür auf] und [Licht aus]",
        "[abre la puerta], ademas [apaga la luz]",
        "[ouvre la porte] puis [éteins la lampe]",
        "[ik wil betalen] en [mijn adres wijzigen]",
        "[chcę zapłacić] i [zmienić adres]",
        "[открой дверь] и [выключи свет]",
        "[打开窗户]然后[关掉电视]",
        "[窓を開けて。]それと[テレビを消して]",
        "[افتح الباب] ثم [أطفئ النور]",
    ],
)
def test_clauses_are_cut_at_their_joints(marked):
    wanted = [part.partition("]")[0] for part in marked.split("[")[1:]]
    assert clauses(marked.replace("[", "").replace("]", "")) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "@desk_bot lock the door",
        "<@U02ABC9XY> lock the door :key::skin-tone-2:",
        "<at>Front Desk</at>&nbsp;lock the door",
        "<p>lock <b>the</b> door</p>",
        "lock the door https://example.com/doors?id=7&x=y",
        "lock the door <https://example.com/doors>",
        "lock the door 9f1c2a77-04be-4e1d-a3c5-5b1e0d6f7788",
        "lock the door “the one that Jo and Al use”",
        "lock the door #48211937",
        "> Shall I open the gate?\r\nlock the door",
        "lock the door\n\nOn 3 May 2027, Desk <desk@example.com> wrote:\nShall I open the gate?",
        "Am 3. Mai 2027 schrieb Desk:\n> Tor öffnen?\nlock the door",
        "lock the door\n-----Original Message-----\nOpen the gate",
        "lock the door\nFrom: Desk\nSent: Monday\nOpen the gate",
        "lock the door\n-- \nAda, Gate Opening Ltd",
        "lock the door\n\nSent from my iPhone",
    ],
)
def test_only_the_writers_own_words_are_left(text):
    assert clauses(text) == ["lock the door"]


def test_a_letter_loses_its_salutation_and_signature_but_not_its_postscript():
    body = "The hinge of our garden gate has rusted through after the long wet winter."
    letter = f"Dear Mr Okoye,\n{body}\nKind regards,\nAda van Dam\nEstate manager\n020 7946 0000"
    assert clauses(letter) == [body]
    assert clauses(f"{letter}\nPS please send the bill")[-1] == "PS please send the bill"


def test_an_emoji_code_for_yes_becomes_the_emoji():
    assert clauses("<@U02ABC9XY> :+1:") == ["👍"]


def test_the_number_of_clauses_is_bounded_and_no_word_is_lost():
    found = clauses("go on. " * 500)
    assert len(found) == MAX_CLAUSES
    assert " ".join(found).count("go on") == 500


PIECES = [*"\n .,?:->@😀中İ", "and ", " also ", "a b ", "1) ", "Thanks, Al", "www.a.b", "123456789"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=60).map("".join))
def test_offsets_are_kept_and_clauses_are_in_order(text):
    for blank in (
        markup.without_quotes,
        markup.without_decoration,
        markup.without_values,
        markup.without_courtesies,
    ):
        assert len(blank(text)) == len(text)
    if shape := outline(text):
        edges = [edge for own in shape.sentences for one in own for edge in one[:2]]
        assert edges == sorted(edges)
        assert 0 <= edges[0] < edges[-1] <= len(text) == len(shape.own_words)
