"""How two states of a bot differ. The order of intents and of examples does not count."""

from dataclasses import dataclass

from intentd._examples import EntityType, Example, entity_type, spans
from intentd.v1 import intent_service_pb2 as pb


@dataclass(frozen=True)
class SettingChange:
    """The values are text, such as "english", "0.6", "auto", "true", or "" for no language."""

    name: str
    before: str
    after: str


@dataclass(frozen=True)
class ExampleChange:
    """One text, with other spans."""

    before: Example
    after: Example


@dataclass(frozen=True)
class IntentDiff:
    name: str | None
    """None for the out-of-domain examples."""
    added: list[Example]
    removed: list[Example]
    changed: list[ExampleChange]
    metadata: dict[str, str] | None
    """The new one, if it differs."""
    description: str | None
    """The new one, if it differs."""


@dataclass(frozen=True)
class EntityTypeChange:
    """Of a list's values, only those that differ are here."""

    name: str
    before: EntityType | None
    after: EntityType | None


@dataclass(frozen=True)
class Diff:
    """It is false if nothing differs."""

    intents_added: list[str]
    intents_removed: list[str]
    intents_renamed: dict[str, str]
    """Old name to new name."""
    intents: list[IntentDiff]
    """Each that differs, the added and removed ones too, under its new name."""
    settings: list[SettingChange]
    entities: list[EntityTypeChange]

    def __bool__(self) -> bool:
        return bool(self.intents or self.intents_renamed or self.settings or self.entities)


@dataclass(frozen=True)
class RevisionDiff(Diff):
    before_revision: int
    """0 for an empty bot."""
    after_revision: int


def diff(message: pb.Diff) -> Diff:
    return Diff(
        intents_added=list(message.intents_added),
        intents_removed=list(message.intents_removed),
        intents_renamed=dict(sorted(message.intents_renamed.items())),
        intents=[*map(_intent, message.intents)],
        settings=[*map(setting_change, message.settings)],
        entities=[
            EntityTypeChange(
                one.name,
                entity_type(one.before) if one.HasField("before") else None,
                entity_type(one.after) if one.HasField("after") else None,
            )
            for one in message.entities
        ],
    )


def setting_change(message: pb.SettingChange) -> SettingChange:
    return SettingChange(message.name, message.before, message.after)


def _intent(message: pb.IntentDiff) -> IntentDiff:
    return IntentDiff(
        name=message.name or None,
        added=[*map(_example, message.added)],
        removed=[*map(_example, message.removed)],
        changed=[ExampleChange(_example(c.before), _example(c.after)) for c in message.changed],
        metadata=dict(message.metadata.entries) if message.HasField("metadata") else None,
        description=message.description if message.HasField("description") else None,
    )


def _example(message: pb.Example) -> Example:
    return Example(message.text, spans(message.spans))
