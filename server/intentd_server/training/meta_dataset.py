"""The labelled utterances that meta-training draws its episodes from."""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from intentd_server.domain.errors import InvalidInputError
from intentd_server.formats.reading import read_bot
from intentd_server.text.folding import fold

# An episode needs two support examples and one query.
MIN_EXAMPLES = 3
# As in section 2.2 of Bavard AI's paper.
MAX_EXAMPLES = 100
OWN_BOTS = "bots"


@dataclass(frozen=True)
class MetaIntent:
    source: str
    """The data set, such as CLINC150. Bot files share one source."""
    domain: str
    name: str
    texts: tuple[str, ...]


def load(paths: Iterable[Path]) -> list[MetaIntent]:
    """Read files and folders: `.json` in the meta-dataset's layout, and YAML bot files."""
    grouped: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.suffix == ".json":
                for source, domain, name, text in _meta_rows(file):
                    grouped[source, f"{source}/{domain}", name].append(text)
            elif file.suffix in {".yaml", ".yml"}:
                content = read_bot([{str(file): file.read_bytes()}]).content()
                for name, texts in content.texts_by_intent().items():
                    grouped[OWN_BOTS, str(file), name] += texts
            elif file == path:
                raise InvalidInputError(f"{file}: expected a .json, .yaml or .yml file.")
    return [MetaIntent(*key, tuple(texts)) for key, texts in sorted(grouped.items())]


def _meta_rows(file: Path) -> Iterator[tuple[str, str, str, str]]:
    try:
        for row in json.loads(file.read_bytes()):
            yield str(row["origin"]), str(row["domain"]), str(row["intent"]), str(row["utterance"])
    except (ValueError, KeyError, TypeError) as error:
        raise InvalidInputError(
            f"{file}: expected a JSON list of objects with the keys origin, domain, intent and "
            f"utterance ({type(error).__name__}: {error})."
        ) from error


def match_key(text: str) -> str:
    """Reduce a sentence to what stays when case, spacing and punctuation are ignored."""
    folded = fold(text)
    return "".join(filter(str.isalnum, folded)) or folded


def all_but(excluded: Iterable[str]) -> Callable[[str], bool]:
    """A test for sentences that are neither blank nor `excluded`."""
    banned = {match_key(text) for text in excluded} | {""}
    return lambda text: match_key(text) not in banned


def clean(intents: Iterable[MetaIntent], usable: Callable[[str], bool]) -> list[MetaIntent]:
    """Drop repeated and unusable sentences, then the intents left too small to use."""
    kept = []
    for intent in intents:
        by_key = {match_key(text): text for text in intent.texts}
        texts = list(filter(usable, by_key.values()))
        if len(texts) >= MIN_EXAMPLES:
            kept.append(replace(intent, texts=tuple(texts[:MAX_EXAMPLES])))
    return kept


def cap_sources(intents: Sequence[MetaIntent], limit: int, seed: int) -> list[MetaIntent]:
    """Keep random whole intents, up to about `limit` utterances from each source.

    Episodes draw every source equally often, so embedding more of a huge one only costs time.
    """
    kept = []
    for source in sorted({intent.source for intent in intents}):
        own = [intent for intent in intents if intent.source == source]
        random.Random(f"{seed} {source}").shuffle(own)
        room = limit
        while own and room > 0:
            kept.append(own.pop())
            room -= len(kept[-1].texts)
    return sorted(kept, key=lambda intent: (intent.domain, intent.name))


def split_domains(
    intents: Sequence[MetaIntent], seed: int
) -> tuple[list[MetaIntent], list[MetaIntent]]:
    """Hold out 10% of the domains, spread over the sources: (training, validation)."""
    sources = {intent.domain: intent.source for intent in intents}
    if len(sources) < 2:
        raise InvalidInputError(
            f"Meta-training needs at least 2 domains (or bots) whose intents have {MIN_EXAMPLES} "
            f"examples or more, so that one can be held out; found {len(sources)}."
        )
    domains = sorted(sources)
    random.Random(seed).shuffle(domains)
    ranks: dict[str, int] = {}
    seen: dict[str, int] = defaultdict(int)
    for domain in domains:
        ranks[domain] = seen[sources[domain]]
        seen[sources[domain]] += 1
    # Sources take turns, largest first, and none gives up more than a third of its domains
    # while another has some to spare.
    domains.sort(key=lambda d: (3 * (ranks[d] + 1) > seen[sources[d]], ranks[d], -seen[sources[d]]))
    held_out = set(domains[: max(1, round(len(domains) / 10))])
    return (
        [intent for intent in intents if intent.domain not in held_out],
        [intent for intent in intents if intent.domain in held_out],
    )
