"""Dividing a bot's annotated examples into lessons, each of which is fitted on its own.

A lesson is one intent, or a few small ones that teach each other the types that they share. An
edit refits only the lessons that it touches.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from intentd_server.domain.content import Content, Example, Intent
from intentd_server.domain.entity_limits import TYPES_PER_INTENT

# Part of every lesson's key. Raise it when the same examples would give another tagger.
TAGGER_VERSION = 3

# Sizes are in bytes of text, about five to a word.
_SHARED_BYTES = 4_000
_TINY_BYTES = 250
INTENT_BYTES = 150_000
_GROUPS_TRIED = 50


class Lesson(NamedTuple):
    key: str
    """Changes with anything that its tagger depends on, but for the encoder."""
    examples: Mapping[str, tuple[Example, ...]]
    """By intent."""
    size: int = 0
    """In bytes of text."""

    @property
    def all_examples(self) -> list[Example]:
        return [example for own in self.examples.values() for example in own]


class _Material(NamedTuple):
    examples: tuple[Example, ...]
    types: frozenset[str]
    size: int
    digest: str


def lessons_of(content: Content) -> list[Lesson]:
    materials = {name: intent.derived(_material) for name, intent in content.intents.items()}
    annotated = {name: own for name in sorted(materials) if (own := materials[name])}
    lessons = []
    for names in _groups(annotated):
        identity = json.dumps([TAGGER_VERSION, *((name, annotated[name].digest) for name in names)])
        key = hashlib.sha256(identity.encode()).hexdigest()
        size = sum(annotated[name].size for name in names)
        lessons.append(Lesson(key, {name: annotated[name].examples for name in names}, size))
    return lessons


def _material(intent: Intent) -> _Material | None:
    """The annotated examples: the newest, if there are too many, and one of every type and role.

    The others teach nothing, since they may hold values that nobody has marked.
    """
    if not (annotated := [example for example in intent.examples if example.spans]):
        return None
    rarest = {(span.type, span.role): one for one in annotated for span in one.spans}
    chosen, size = set(), 0
    for example in dict.fromkeys([*rarest.values(), *reversed(annotated)]):
        if size > INTENT_BYTES:
            break
        chosen.add(example.text)
        size += len(example.text.encode())
    examples = tuple(example for example in annotated if example.text in chosen)
    taught = [(one.text, [span[:4] for span in one.spans]) for one in examples]
    digest = hashlib.sha256(json.dumps(taught).encode()).hexdigest()
    return _Material(examples, frozenset(kind for kind, _ in rarest), size, digest)


@dataclass
class _Group:
    names: list[str] = field(default_factory=list)
    types: set[str] = field(default_factory=set)
    size: int = 0

    def has_room(self, own: _Material, most: int) -> bool:
        return self.size + own.size <= most and len(self.types | own.types) <= TYPES_PER_INTENT


def _groups(materials: Mapping[str, _Material]) -> list[list[str]]:
    """Each intent joins the group with room that has most of its types, if that has half of them.

    Tiny ones join in any case, since every lesson has a fixed cost.
    """
    groups: list[_Group] = []
    for name, own in materials.items():
        roomy = (group for group in groups[-_GROUPS_TRIED:] if group.has_room(own, _SHARED_BYTES))
        best = max(roomy, key=lambda group: len(group.types & own.types), default=None)
        if not best or 2 * len(best.types & own.types) < len(own.types):
            if not (
                groups and own.size <= _TINY_BYTES and groups[-1].has_room(own, 3 * _TINY_BYTES)
            ):
                groups.append(_Group())
            best = groups[-1]
        best.names.append(name)
        best.types |= own.types
        best.size += own.size
    return [group.names for group in groups]
