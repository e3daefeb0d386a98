"""Fits the constants of `nlu/entities/roles.py` on simulated bots, and prints them.

    python -m benchmarks.entities_roles DATA

An episode teaches one type's roles by a few sentences, and asks about others. They come from
NLU++'s hotels, and from the frames below, which are model-written and model-labelled.
"""

import argparse
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from benchmarks.entities_data import Row
from benchmarks.entities_episodes import encoder_of, nlupp_rows
from benchmarks.entities_head import labelled
from intentd_server.arrays import Floats, Ints, unit
from intentd_server.nlu.entities import roles
from intentd_server.nlu.entities.everyday import small_talk
from intentd_server.nlu.entities.kernel import Space, Words
from intentd_server.nlu.entities.teacher import Teacher

SIZES, ROUNDS, MESSAGES = (1, 2, 3, 4, 6), 10, 25
CITIES = "Rome|Oslo|New York|San Francisco|Paris|Los Angeles|Leeds|Rio de Janeiro|Tokyo|Den Haag"
# An encoder, a type's values, and frames with its roles A and B.
FRAMES = (
    (
        "english",
        CITIES,
        "from A to B|a ticket to B|I want to fly to B from A|book a flight from A to B tomorrow"
        "|A to B please|leaving from A|I am leaving A for B|trains from A|I need to get to B"
        "|departing A and arriving in B|get me out of A into B|is there anything between A and B"
        "|going to B on friday, starting from A|I live in A and want to visit B|cheapest way to B",
    ),
    (
        "english",
        "savings|checking|credit card|joint|business|holiday fund",
        "move 20 from A to B|transfer money to my B account|put 50 into B from my A account"
        "|take 10 out of A|send 5 from my A account to my B account|pay into B|top up B using A"
        "|from A into B please|withdraw from the A account and add it to B|transfer to B from A",
    ),
    (
        "english",
        "2|3|four|one|5|two|six",
        "A adults and B children|a room for A adults|B kids and A adults|we have B children"
        "|A grown-ups with B kids|for A adults plus B toddlers|adults: A, children: B"
        "|bringing B little ones|we are A adults",
    ),
    (
        "english",
        "monday|tomorrow|5 May|next friday|the 3rd|June 12",
        "move my booking from A to B|change it to B|can I come B instead of A|push it to B please"
        "|reschedule the A appointment to B|I have a slot on A but need B|switch A to B"
        "|not A, make it B|from A to B|postpone until B",
    ),
    (
        "english",
        "euros|dollars|yen|swiss francs|GBP|pesos",
        "convert A to B|how much is 10 A in B|change 50 A into B|20 A to B|what is that in B"
        "|how many B do I get for 5 A|exchange my A|rate from A to B",
    ),
    (
        "multilingual",
        CITIES,
        "von A nach B|ein Ticket nach B|ich will nach B ab A|Zug von A bis B|ab A bitte|A nach B"
        "|ich fahre morgen aus A nach B|wie komme ich nach B|Abfahrt in A, Ankunft in B",
    ),
    (
        "multilingual",
        CITIES,
        "de A à B|un billet pour B|je veux aller à B depuis A|au départ de A|un vol de A vers B"
        "|je pars de A pour B|trains pour B demain",
    ),
    (
        "multilingual",
        "東京|大阪|京都|名古屋|札幌",
        "AからBまで|Bへ行きたい|AからBへの切符|Bまで一枚|A発B行きの電車|明日Aから出発します",
    ),
)


class Episode(NamedTuple):
    own: Floats
    """The products among the examples' contexts, by part: (3, N, N)."""
    asked: Floats
    """Those of the messages' contexts with them: (3, M, N)."""
    taught_roles: Ints
    asked_roles: Ints


def pools(data: Path, rng: random.Random) -> Iterator[tuple[str, list[Row]]]:
    """An encoder, and rows whose spans have a role in place of a type."""
    for encoder, values, frames in FRAMES:
        yield encoder, [_filled(one, values.split("|"), rng) for one in frames.split("|") * 5]
    for names in (("date_from", "date_to"), ("adults", "kids", "rooms")):
        rows = nlupp_rows(data, "hotels")
        rows = [row._replace(spans=tuple(s for s in row.spans if s[2] in names)) for row in rows]
        yield "english", [row for row in rows if row.spans]


def _filled(frame: str, values: Sequence[str], rng: random.Random) -> Row:
    chosen, text, spans = dict(zip("AB", rng.sample(values, 2), strict=True)), "", []
    for part in re.split("([AB](?![a-z]))", frame):
        if part in chosen:
            spans.append((len(text), len(text) + len(chosen[part]), part))
        text += chosen.get(part, part)
    return Row(text, "", tuple(spans))


def episodes(encoder: str, rows: Sequence[Row], rng: random.Random) -> Iterator[Episode]:
    teacher, texts = Teacher.of(encoder_of(encoder)), [row.text for row in rows]
    readings = dict(zip(texts, teacher.read(texts), strict=True))
    guesses = teacher.read(small_talk(w.folded for one in readings.values() for w in one.words))

    def contexts(some: Sequence[Row], names: Sequence[str], space: Space) -> tuple[Floats, Ints]:
        found, numbers = [], []
        for row in some:
            words, sentence, _ = reading = readings[row.text]
            spans = labelled(row, 0, reading, names).spans
            vectors = Words.of(sentence.vectors, sentence.marks, 0, space).unit_vectors()[0]
            found.append(roles.contexts(words, vectors, [span[:2] for span in spans]))
            numbers += (span.label for span in spans)
        return unit(np.vstack(found).reshape(len(numbers), 3, -1)).swapaxes(0, 1), np.array(numbers)

    for size in SIZES * ROUNDS:
        taught = rng.sample(rows, size)
        if len(names := sorted({span[2] for row in taught for span in row.spans})) < 2:
            continue
        asked = [r for r in rng.sample(rows, MESSAGES) if all(s[2] in names for s in r.spans)]
        lesson = [*guesses, *(readings[row.text] for row in taught)]
        space = Space.of(np.hstack([one.sentence.vectors for one in lesson]))
        (own, known), (others, wanted) = (contexts(some, names, space) for some in (taught, asked))
        yield Episode(own @ own.mT, others @ own.mT, known, wanted)


def constants(free: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The shares, the ridge and the sharpness. The ridge must keep repeated contexts solvable."""
    return special.softmax([0, *free[:2]]), np.exp(free[2]) + 0.01, np.exp(free[3])


def loss(free: np.ndarray, drawn: Sequence[Episode]) -> float:
    (shares, ridge, sharpness), total = constants(free), 0.0
    for own, asked, known, wanted in drawn:
        targets = np.eye(known.max() + 1)[known]
        duals = np.linalg.solve(own.T @ shares + ridge * np.eye(len(known)), targets)
        odds = special.log_softmax(sharpness * np.tensordot(shares, asked, 1) @ duals, axis=1)
        total -= odds[np.arange(len(wanted)), wanted].mean()
    return total / len(drawn)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rng = random.Random(0)
    drawn = [one for pool in pools(parser.parse_args().data, rng) for one in episodes(*pool, rng)]
    shares, ridge, sharpness = constants(optimize.minimize(loss, [0, 0, -2, 1], (drawn,)).x)
    print(f"shares {shares.round(2).tolist()}\nridge {ridge:.2f}\nsharpness {sharpness:.1f}")


if __name__ == "__main__":
    main()
