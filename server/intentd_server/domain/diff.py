"""How two states of a bot differ. Writes, dry runs, imports and the history all ask here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

from intentd_server.domain.bot import SettingChange
from intentd_server.domain.content import Content, EntityType, Example, Intent, Texts, plain

_ABSENT = Intent()


@dataclass(frozen=True)
class IntentDiff:
    name: str | None
    """None for the out-of-domain examples."""
    added: tuple[Example, ...] = ()
    removed: tuple[Example, ...] = ()
    changed: tuple[tuple[Example, Example], ...] = ()
    """Before and after, for those that keep their text."""
    changed_fields: Texts = ()
    """Of `Intent`, apart from its examples."""

    @classmethod
    def between(cls, name: str | None, before: Intent, after: Intent) -> Self | None:
        """None if only the order differs, which changes no answer."""
        if before == after:
            return None
        old, new = ({one.text: one for one in intent.examples} for intent in (before, after))
        others = (one.name for one in fields(Intent) if one.name != "examples")
        diff = cls(
            name,
            tuple(one for text, one in new.items() if text not in old),
            tuple(one for text, one in old.items() if text not in new),
            tuple((old[text], one) for text, one in new.items() if old.get(text, one) != one),
            tuple(one for one in others if getattr(before, one) != getattr(after, one)),
        )
        return None if diff == cls(name) else diff


@dataclass(frozen=True)
class Diff:
    intents_added: Texts = ()
    intents_removed: Texts = ()
    intents_renamed: Mapping[str, str] = field(default_factory=dict)
    intents: tuple[IntentDiff, ...] = ()
    """Those that differ, the added and removed ones too, under their new names."""
    entities: Mapping[str, tuple[EntityType | None, EntityType | None]] = field(
        default_factory=dict
    )
    """Before and after, for the types that differ."""
    settings: tuple[SettingChange, ...] = ()

    @classmethod
    def between(
        cls, before: Content, after: Content, renames: Mapping[str, str] | None = None
    ) -> Self:
        """A rename that is not in `renames` shows as one intent removed and one added."""
        renames = {was: now for was, now in (renames or {}).items() if was != now}
        old = {renames.get(name, name): one for name, one in before.intents.items()}
        new = after.intents
        diffs = [
            IntentDiff.between(name, old.get(name, _ABSENT), new.get(name, _ABSENT))
            for name in {**new, **old}
        ]
        if before.out_of_domain != after.out_of_domain:
            sides = (Intent(plain(side.out_of_domain)) for side in (before, after))
            diffs.append(IntentDiff.between(None, *sides))
        names = {**after.entities, **before.entities}
        types = ((name, before.entities.get(name), after.entities.get(name)) for name in names)
        return cls(
            tuple(name for name in new if name not in old),
            tuple(name for name in old if name not in new),
            renames,
            tuple(filter(None, diffs)),
            {name: (was, now) for name, was, now in types if was != now},
        )

    def __bool__(self) -> bool:
        return self != Diff()

    @property
    def changes_model(self) -> bool:
        """Whether the content differs in what a model is computed from."""
        return bool(self.intents_renamed or self.entities) or any(
            one != IntentDiff(one.name, changed_fields=("metadata",)) for one in self.intents
        )

    @property
    def examples_added(self) -> int:
        return sum(len(one.added) for one in self.intents)

    @property
    def examples_removed(self) -> int:
        return sum(len(one.removed) for one in self.intents)

    def intents_with_changed(self, name: str) -> Texts:
        """Those that stay, but differ in the field of this name."""
        passing = {*self.intents_added, *self.intents_removed}
        changed = (one.name for one in self.intents if name in one.changed_fields)
        return tuple(intent for intent in changed if intent and intent not in passing)


class Comparison(NamedTuple):
    diff: Diff
    after: Content

    @property
    def size(self) -> int:
        """As `Content.size`."""
        sides = (one for pair in self.diff.entities.values() for one in pair if one)
        values = sum(len(one.values) for one in sides)
        return self.diff.examples_added + self.diff.examples_removed + values


def likely_renames(before: Content, after: Content) -> dict[str, str]:
    """Intents that are gone, each with a new one that was taught just the same."""

    def only_in(one: Content, other: Content) -> dict[object, str]:
        own = ((name, intent) for name, intent in one.intents.items() if name not in other.intents)
        return {(frozenset(intent.texts), intent.description): name for name, intent in own}

    old, new = only_in(before, after), only_in(after, before)
    return {name: new[taught] for taught, name in old.items() if taught in new}
