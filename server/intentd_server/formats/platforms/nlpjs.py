"""NLP.js corpora."""

import math
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.slots import Filler, Slot
from intentd_server.formats.source import Source, as_list

# @entity, or %entity% before version 4.
_REFERENCE = r"(?<![\w.])[@%](?P<slot>[^\W\d]\w*)%?"
_ALTERNATIVES = re.compile(r"\[([^\[\]|]*\|[^\[\]]*)\]")
_MAX_COMBINATIONS = 64
# Past this, an utterance is no sentence, and counting its combinations is slow.
_MAX_GROUPS = 100
_LITERAL_REGEX = re.compile(r"/(?P<pattern>.+)/(?P<flags>[a-z]{0,8})", re.DOTALL)


def _domains(corpus: Any) -> Any:
    return corpus.get("domains") or [corpus]


def is_corpus(corpus: Any) -> bool:
    items = (item for domain in _domains(corpus) for item in domain["data"])
    return any("intent" in item and "utterances" in item for item in items)


def language(source: Source) -> Any:
    """Each domain has its own."""
    tags = {domain.get("locale") for domain in _domains(source.document)}
    return tags.pop() if len(tags) == 1 else ""


def read(source: Source, draft: Draft) -> None:
    corpus = source.document
    domains = _domains(corpus)
    if not language(source):
        chosen = draft.choose_language("", (one.get("locale") for one in domains), source.name)
        domains = [domain for domain in domains if (domain.get("locale") or "") in chosen]
    owners = [corpus, *domains] if corpus.get("domains") else domains
    entities = (pair for owner in owners for pair in (owner.get("entities") or {}).items())
    slots = {name: _add_type(name, entity, draft) for name, entity in entities}
    filler = Filler(_REFERENCE, draft, only_known=True)
    for domain in domains:
        for item in domain["data"]:
            name = None if item["intent"] == "None" else item["intent"]
            if name is not None:
                draft.declare(name, source.name)
                if domain is not corpus and domain.get("name"):
                    draft.metadata[name] = {"domain": str(domain["name"])}
            for utterance in as_list(item.get("utterances")):
                for text in _combinations(utterance, draft):
                    draft.add(name, filler.fill(text, slots), source.name)
            draft.leave_out("test rows", as_list(item.get("tests")))
            if item.get("answers"):
                draft.leave_out("the responses of intents", [item["intent"]])


def _combinations(utterance: str, draft: Draft) -> Iterator[str]:
    """Of `[book|reserve] a [lane|slot]`. Where there are too many, an even sample."""
    parts = _ALTERNATIVES.split(utterance, _MAX_GROUPS)
    if len(parts) == 1:
        yield utterance
        return
    choices = [part.split("|") if index % 2 else [part] for index, part in enumerate(parts)]
    total, step = math.prod(map(len, choices)), 1
    if total > _MAX_COMBINATIONS:
        draft.list_under(f"Kept {_MAX_COMBINATIONS} of the combinations of each of", [utterance])
        # Near the golden ratio and sharing no factor, so that it varies every choice.
        step = next(n for n in count(total * 618_033_988_749 // 10**12) if math.gcd(n, total) == 1)
    for turn in range(min(total, _MAX_COMBINATIONS)):
        number, words = turn * step % total, []
        for own in reversed(choices):
            number, index = divmod(number, len(own))
            words.append(own[index])
        yield " ".join("".join(reversed(words)).split())


def _add_type(name: str, entity: Any, draft: Draft) -> Slot:
    """An entity lists options with their spellings, is a regular expression, or trims."""
    entity = {"regex": entity} if isinstance(entity, str) else entity
    options = {option: as_list(own) for option, own in (entity.get("options") or {}).items()}
    if options:
        draft.entities.add_list(name, options.items(), closed=True)
    for regex in as_list(entity.get("regex")):
        parts = _LITERAL_REGEX.fullmatch(regex) or {"pattern": regex, "flags": ""}
        draft.entities.add_patterns(name, [parts["pattern"]], ignore_case="i" in parts["flags"])
    draft.leave_out("the trim rules of entities", [name] * bool(entity.get("trim")))
    return Slot(name, [texts[0] if texts else option for option, texts in options.items()])
