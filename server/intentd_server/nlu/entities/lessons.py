"""Dividing a bot's annotated examples into lessons, each of which is fitted on its own.

A lesson is one intent, or a few small ones that teach each other the types that they share. An
edit refits only the lessons that it touches.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from intentd_server.domain.content import Content, Example, Intent

# Part of every lesson's key. Raise it when the same examples would give another tagger.
TAGGER_VERSION = 1

# Sizes are in bytes of text, about five to a word.
_SHARED_BYTES = 4_000
_TINY_BYTES = 400
INTENT_BYTES = 150_000
_SPARE_UNANNOTATED = 10

Label = tuple[str, str | None]
"""A type and a role."""


class Lesson(NamedTuple):
    key: str
    """Changes with anything that its tagger depends on, but for the encoder."""
    examples: Mapping[str, tuple[Example, ...]]
    """By intent."""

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
        lessons.append(Lesson(key, {name: annotated[name].examples for name in names}))
    return lessons


def labels_in(examples: Iterable[Example]) -> list[Label]:
    return list(dict.fromkeys((s.type, s.role) for example in examples for s in example.spans))


def _material(intent: Intent) -> _Material | None:
    """The annotated examples, and no more than as many of the others. The newest, if too many."""
    if not (annotated := [example for example in intent.examples if example.spans]):
        return None
    others = [example for example in intent.examples if not example.spans]
    rarest = {label: example for example in annotated for label in labels_in([example])}
    wanted = [
        *rarest.values(),
        *reversed(annotated),
        *others[-len(annotated) - _SPARE_UNANNOTATED :],
    ]
    chosen, size = set(), 0
    for example in dict.fromkeys(wanted):
        if size > INTENT_BYTES:
            break
        chosen.add(example.text)
        size += len(example.text.encode())
    examples = tuple(example for example in intent.examples if example.text in chosen)
    taught = [(one.text, [span[:4] for span in one.spans]) for one in examples]
    digest = hashlib.sha256(json.dumps(taught).encode()).hexdigest()
    return _Material(examples, frozenset(kind for kind, _ in rarest), size, digest)


def _groups(materials: Mapping[str, _Material]) -> list[list[str]]:
    """Each intent joins the group with room that has most of its types, if that has half of them.

    Tiny ones join in any case, since every lesson has a fixed cost.
    """
    groups: list[list[str]] = []
    sizes: list[int] = []
    groups_with: dict[str, set[int]] = defaultdict(set)
    for name, own in materials.items():
        shared: dict[int, int] = defaultdict(int)
        for kind in own.types:
            for number in groups_with[kind]:
                shared[number] += sizes[number] + own.size <= _SHARED_BYTES
        best = max(sorted(shared), key=shared.__getitem__, default=None)
        if best is None or 2 * shared[best] < len(own.types):
            if groups and own.size <= _TINY_BYTES and sizes[-1] <= 2 * _TINY_BYTES:
                best = len(groups) - 1
            else:
                best = len(groups)
                groups.append([])
                sizes.append(0)
        groups[best].append(name)
        sizes[best] += own.size
        for kind in own.types:
            groups_with[kind].add(best)
    return groups
