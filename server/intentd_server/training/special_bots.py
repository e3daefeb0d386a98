"""Mock bots for the gate's two special cases: described intents, and an unfamiliar language."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from intentd_server.domain.content import Content, Intent, Row, plain
from intentd_server.text.folding import name_phrase
from intentd_server.training.corpus_files import is_held_out, lines
from intentd_server.training.mock_bots import MockBot, without_taught
from intentd_server.training.written_bots import WrittenBot

_IN_DOMAIN, _OUT_OF_DOMAIN = 60, 40
_MOST_ROUTES = 30
_HELD_OUT_ONE_IN = 4
_EXAMPLES_BESIDE = (0, 0, 0, 0, 1, 2, 4)
_LOAN_WORD_SHARE = 0.15
# Onsets, vowels and endings of made-up languages, after ones that people type in Latin letters.
_SOUNDS = (
    ("k kh g ch j t th d p b bh m n r l v s sh h y", "a a aa i ee u o e ai", "- - - n r h l"),
    ("b t j 7 kh d r z s sh 3 f 2 k l m n h w y", "a a e i o ou", "- l n k b d m"),
    ("m n k w t z ny ng mb sh l p h f y", "a a i u e o", "-"),
    ("p t k v z zh ch sh s r l n m d g st pr sk", "o a e i u y ya", "- - t v l m y"),
    ("k p t v m n nd th zh r l s y pp kk", "a a i u e o aa", "- - m n l"),
)


@dataclass(frozen=True)
class Route:
    name: str
    descriptions: Sequence[str]
    requests: list[str] = field(default_factory=list)

    @property
    def held_out(self) -> bool:
        """Kept from the encoder and its head, as some written bots are."""
        return is_held_out(self.name, _HELD_OUT_ONE_IN)

    @property
    def texts(self) -> list[str]:
        return [name_phrase(self.name), *self.descriptions, *self.requests]


def read_routes(file: Path, usable: Callable[[str], bool]) -> list[Route]:
    routes: list[Route] = []
    for line in lines(file):
        match line.key, line.items:
            case "route", [name, *descriptions] if descriptions:
                routes.append(Route(name, descriptions))
            case "requests", texts if routes:
                routes[-1].requests.extend(filter(usable, texts))
            case _:
                raise line.error("route: NAME | DESCRIPTION, then requests")
    return routes


def routes_of(bot: WrittenBot) -> list[Route]:
    described = (intent for intent in bot.intents if intent.descriptions)
    return [Route(one.name, one.descriptions, one.tidy + one.everyday) for one in described]


def described_bots(
    candidates: Iterable[Sequence[Route]], count: int, rng: random.Random
) -> Iterator[MockBot]:
    """Some routes of a pool. Requests for the rest, and for another pool's, are out of domain."""
    pools = [pool for pool in candidates if len(pool) > 1]
    for pool in rng.choices(pools, [len(pool) for pool in pools], k=count) if pools else ():
        routes = rng.sample(pool, len(pool))
        size = rng.randint(1, min(_MOST_ROUTES, max(1, len(routes) * 4 // 5)))
        shots = rng.choice(_EXAMPLES_BESIDE)
        intents, inside = {}, list[Row]()
        for route in routes[:size]:
            texts = rng.sample(route.requests, len(route.requests))
            cut = rng.randint(0, shots)
            intents[route.name] = Intent(plain(texts[:cut]), {}, rng.choice(route.descriptions))
            inside += [(text, route.name) for text in texts[cut:]]
        # Large pools have a route for most things, so only a small one needs strangers.
        strangers = rng.choice(pools) if len(pool) < _MOST_ROUTES else ()
        others = [*routes[size:], *(route for route in strangers if route not in pool)]
        outside: list[Row] = [(text, None) for route in others for text in route.requests]
        messages = _some(inside, _IN_DOMAIN, rng) + _some(outside, _OUT_OF_DOMAIN, rng)
        yield without_taught(Content(intents), messages)


def in_a_made_up_language(bot: MockBot, rng: random.Random) -> MockBot:
    """Word for word, so that texts share as many words as before, and no encoder knows them."""
    language = rng.randrange(len(_SOUNDS))

    def translated(text: str) -> str:
        return " ".join(_made_up(word.strip(".,!?"), language) for word in text.lower().split())

    texts = bot.content.texts_by_intent().items()
    content = Content.of({name: dict.fromkeys(map(translated, own)) for name, own in texts})
    return without_taught(content, [(translated(text), intent) for text, intent in bot.messages])


def with_a_foreign_intent(bot: MockBot, foreign: MockBot, rng: random.Random) -> MockBot:
    """One intent alone has examples in another language, and every such message is near them."""
    name, texts = rng.choice(list(foreign.content.texts_by_intent().items()))
    intents = bot.content.texts_by_intent()
    kept = intents.get(name, ()) if rng.random() < 0.5 else ()
    content = Content.of(intents | {name: (*kept, *texts)})
    messages = [(text, intent if intent == name else None) for text, intent in foreign.messages]
    return without_taught(content, messages)


def _made_up(word: str, language: int) -> str:
    rng = random.Random(f"{language} {word}")
    if not word.isalpha() or (len(word) > 3 and rng.random() < _LOAN_WORD_SHARE):
        return word
    onsets, vowels, endings = (part.split() for part in _SOUNDS[language])
    syllables = (rng.choice(onsets) + rng.choice(vowels) for _ in range(min(1 + len(word) // 4, 3)))
    return "".join(syllables) + rng.choice(endings).strip("-")


def _some(rows: Sequence[Row], most: int, rng: random.Random) -> list[Row]:
    return rng.sample(rows, min(most, len(rows)))
