"""A `Diff` as a protobuf message."""

from dataclasses import asdict, replace

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api.convert_entities import entity_type_message, span_messages
from intentd_server.domain.content import Content, EntityType, Example, Intent
from intentd_server.domain.diff import Comparison, IntentDiff


def diff_message(comparison: Comparison) -> pb.Diff:
    diff, after = comparison
    return pb.Diff(
        intents_added=diff.intents_added,
        intents_removed=diff.intents_removed,
        intents_renamed=diff.intents_renamed,
        intents=(_intent(one, after) for one in diff.intents),
        settings=(pb.SettingChange(**asdict(one)) for one in diff.settings),
        entities=(
            pb.EntityTypeChange(name=name, before=_own(old, new), after=_own(new, old))
            for name, (old, new) in diff.entities.items()
        ),
    )


def _intent(diff: IntentDiff, after: Content) -> pb.IntentDiff:
    now, changed = after.intents.get(diff.name or "", Intent()), diff.changed_fields
    return pb.IntentDiff(
        name=diff.name,
        added=map(_example, diff.added),
        removed=map(_example, diff.removed),
        changed=(pb.ExampleChange(before=_example(a), after=_example(b)) for a, b in diff.changed),
        metadata=pb.Metadata(entries=now.metadata) if "metadata" in changed else None,
        description=now.description if "description" in changed else None,
    )


def _example(example: Example) -> pb.Example:
    return pb.Example(text=example.text, spans=span_messages(example))


def _own(one: EntityType | None, other: EntityType | None) -> pb.EntityType | None:
    """Without the values that the other side has too."""
    if one is None:
        return None
    shared = other.values if other else {}
    values = {value: own for value, own in one.values.items() if shared.get(value) != own}
    return entity_type_message(replace(one, values=values))
