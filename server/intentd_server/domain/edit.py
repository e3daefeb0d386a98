"""A change that somebody asks for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from intentd_server.domain import entity_limits, limits
from intentd_server.domain.bot import AUTO, METHODS
from intentd_server.domain.content import Content, EntityType, Example, Intent, Texts
from intentd_server.domain.errors import InvalidInputError, quoted

Mode = Literal["replace", "append", "replace_all"]


@dataclass(frozen=True)
class Edit:
    """An upsert, or a deletion of intents. None leaves a thing as it is."""

    intents: Mapping[str, tuple[Example, ...]] = field(default_factory=dict)
    out_of_domain: Texts | None = None
    mode: Mode = "replace"
    rename_intents: Mapping[str, str] = field(default_factory=dict)
    remove_examples: Mapping[str, Texts] = field(default_factory=dict)
    remove_out_of_domain: Texts = ()
    delete_intents: Texts = ()
    metadata: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    entities: Mapping[str, EntityType] | None = None
    remove_entities: Texts = ()
    keep_examples: bool = False
    """Refuse to remove an example, all of its spans, a description, a type, value or synonym."""
    language: str | None = None
    time_zone: str | None = None
    encoder: str | None = None
    method: str | None = None
    confidence_threshold: float | Literal["auto"] | None = None
    capture: Mapping[str, Any] = field(default_factory=dict)
    """Those fields of `Capture` that change."""

    @property
    def size(self) -> int:
        """As `Content.size`."""
        examples = sum(map(len, self.intents.values())) + len(self.out_of_domain or ())
        return examples + sum(len(one.values) for one in (self.entities or {}).values())

    @property
    def needs_bot(self) -> bool:
        """Whether it refers to something that must already be there."""
        removes = self.remove_examples or self.remove_out_of_domain or self.delete_intents
        return bool(removes or self.remove_entities or self.rename_intents)

    def check(self, encoders: Collection[str]) -> None:
        """Refuse what is wrong whatever the bot holds."""
        if self.mode == "replace_all" and not self.intents:
            raise InvalidInputError(
                "intents is empty, so mode replace_all would remove every intent. Name at least "
                "one, or use DeleteBot."
            )
        intents = {name: Intent(examples) for name, examples in self.intents.items()}
        limits.check_content(Content(intents, self.out_of_domain or ()))
        for name, examples in self.intents.items():
            entity_limits.check_spans(examples, f"intents[{quoted(name)}]")
        entity_limits.check_types(self.entities or {})
        entity_limits.time_zone(self.time_zone or "")
        for name, description in self.descriptions.items():
            limits.check_description(name, description)
        for name, entries in self.metadata.items():
            limits.check_metadata(name, entries)
        for name in self.rename_intents.values():
            limits.check_name(name, "rename_intents")
        limits.check_language(self.language or "")
        if self.confidence_threshold != "auto":
            limits.check_threshold(self.confidence_threshold)
        limits.check_range(
            self.capture.get("retention_days"), limits.RETENTION_DAYS, "capture.retention_days"
        )
        limits.check_range(
            self.capture.get("max_messages"), limits.CAPTURED_MESSAGES, "capture.max_messages"
        )
        _check_choice("encoder", self.encoder, encoders)
        _check_choice("method", self.method, METHODS)


def _check_choice(name: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in (AUTO, *choices):
        raise InvalidInputError(
            f"{name} {quoted(value)} is unknown. Choose from: {', '.join(choices)}."
        )
