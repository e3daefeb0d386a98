"""A `Diff` as a protobuf message."""

from dataclasses import asdict, replace

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api.convert_entities import entity_type_message, example_message
from intentd_server.domain.content import Content, EntityType, Intent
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
        added=map(example_message, diff.added),
        removed=map(example_message, diff.removed),
        changed=(
            pb.ExampleChange(before=example_message(a), after=example_message(b))
            for a, b in diff.changed
        ),
        metadata=pb.Metadata(entries=now.metadata) if "metadata" in changed else None,
        description=now.description if "description" in changed else None,
    )


def _own(one: EntityType | None, other: EntityType | None) -> pb.EntityType | None:
    """Without the values that the other side has too."""
    if one is None:
        return None
    shared = other.values if other else {}
    values = {value: own for value, own in one.values.items() if shared.get(value) != own}
    return entity_type_message(replace(one, values=values))
