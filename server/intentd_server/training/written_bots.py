"""The corpus's mock bots: examples as an owner teaches them, and messages as customers type."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from intentd_server.arrays import STANCES
from intentd_server.training.actions import ACTIONS
from intentd_server.training.corpus_files import is_held_out, language_of, lines
from intentd_server.training.meta_dataset import MIN_EXAMPLES, MetaIntent
from intentd_server.training.values import Values, has_slots

KINDS = ("examples", "everyday", "negated", "refusals")
_STANCES = {*STANCES, "decline"} - {"refusal"}
_ACTIONS = {*ACTIONS, "keep", "none"}
_HELD_OUT_ONE_IN = 5


@dataclass
class WrittenIntent:
    name: str
    stance: str
    action: str
    texts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By kind. All but the refusals have this intent."""
    descriptions: list[str] = field(default_factory=list)
    framed: bool = False
    """Whether its texts are frames, filled with titles and names at random."""

    @property
    def tidy(self) -> list[str]:
        return self.texts.get("examples", [])

    @property
    def everyday(self) -> list[str]:
        return self.texts.get("everyday", []) + self.texts.get("negated", [])

    @property
    def refusals(self) -> list[str]:
        return self.texts.get("refusals", [])


@dataclass(frozen=True)
class WrittenBot:
    name: str
    language: str
    intents: list[WrittenIntent] = field(default_factory=list)
    off_topic: list[str] = field(default_factory=list)

    @property
    def held_out(self) -> bool:
        """Kept from the encoder and its head, so that the gates meet them as they meet new bots."""
        return is_held_out(self.name, _HELD_OUT_ONE_IN)


def read_bots(folder: Path, usable: Callable[[str], bool]) -> list[WrittenBot]:
    """Leave out the texts that are not `usable`, and the intents that then have no example."""
    bots = [bot for file in sorted(folder.glob("*.txt")) for bot in _bots(file, usable)]
    for bot in bots:
        bot.intents[:] = [intent for intent in bot.intents if intent.tidy]
    return [bot for bot in bots if bot.intents]


def as_intents(bots: Iterable[WrittenBot]) -> list[MetaIntent]:
    """As one more source for the spaces' episodes, with each bot a domain."""
    return [
        MetaIntent("written", f"written/{bot.name}", intent.name, texts)
        for bot in bots
        for intent in bot.intents
        if len(texts := (*intent.tidy, *intent.everyday)) >= MIN_EXAMPLES
    ]


def _bots(file: Path, usable: Callable[[str], bool]) -> Iterator[WrittenBot]:
    bot, values = None, Values.read(file.parents[1] / "values" / f"{language_of(file)}.txt")
    for line in lines(file):
        match line.key, line.items:
            case "bot", [name]:
                yield (bot := WrittenBot(name, language_of(file)))
            case "intent", [name, stance, action] if bot:
                if stance not in _STANCES or action not in _ACTIONS:
                    raise line.error("NAME | STANCE | ACTION, from the corpus's README")
                bot.intents.append(WrittenIntent(name, stance, action))
            case "off_topic", _ if bot:
                bot.off_topic.extend(filter(usable, values.texts(line)))
            case "description", texts if bot and bot.intents:
                bot.intents[-1].descriptions.extend(texts)
            case kind, _ if kind in KINDS and bot and bot.intents:
                bot.intents[-1].texts[kind] += filter(usable, values.texts(line))
                bot.intents[-1].framed |= has_slots(line)
            case _:
                raise line.error(
                    f"bot, then intent, then description, {', '.join(KINDS)} or off_topic"
                )
