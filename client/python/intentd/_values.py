"""What calls take and return."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Any

from intentd._diffs import Diff, SettingChange
from intentd._examples import EntityType, Example

_FROM_INTENT: Any = None


@dataclass(frozen=True)
class Message:
    """A message of a batch or stream. What it leaves unset comes from the call."""

    text: str
    _: KW_ONLY
    id: str = ""
    """Your own label, which comes back on the result."""
    bot: str | None = None
    allowed_intents: Iterable[str] | None = None
    now: datetime | None = None
    time_zone: str | None = None
    expected_entities: Iterable[str] | None = None


@dataclass(frozen=True)
class Candidate:
    intent: str
    confidence: float


@dataclass(frozen=True)
class Neighbor:
    text: str
    intent: str | None
    """None for an out-of-domain example."""
    similarity: float


@dataclass(frozen=True)
class Entity:
    """A value in a message. `text` is the message's `text[start:end]`."""

    type: str
    text: str
    value: Any
    """A list's canonical value, a built-in type's text, number or dict, or else the text."""
    start: int
    end: int
    role: str | None = None
    confidence: float = 1.0


@dataclass(frozen=True)
class Request:
    """One thing that a message asks for: `text[start:end]`."""

    intent: str
    confidence: float
    start: int
    end: int
    entities: list[Entity] = field(default_factory=list)
    """Those of the message's entities that start in this request."""


@dataclass(frozen=True)
class Result:
    """The answer to one message.

    For your own tests, `Result("refund")` is a sure answer, and `Result(None)` a rejection.
    """

    intent: str | None
    """None when the message is out of domain."""
    confidence: float = _FROM_INTENT
    """The probability that `ranking[0]` is right."""
    out_of_domain: bool = _FROM_INTENT
    psi: float = 0.0
    """The distance to the nearest prototype in the out-of-domain detector's space."""
    revision: int = 0
    ranking: list[Candidate] = _FROM_INTENT
    """Best first, also when out of domain."""
    close_call: bool = False
    """`ranking[1]` is a real contender: a good moment to ask "did you mean…"."""
    truncated: bool = False
    """The message was too long, and its end was not read."""
    nearest_examples: list[Neighbor] = field(default_factory=list)
    """Filled only with `explain=True`."""
    unknown_intents: list[str] = field(default_factory=list)
    """Names in `allowed_intents` that the bot does not have."""
    method: str = ""
    bot: str = ""
    id: str = ""
    refused_intent: str | None = None
    """The intent that the message declines, as "don't cancel it" does."""
    requests: list[Request] = _FROM_INTENT
    """In the text's order: one for an ordinary message, and none out of domain."""
    entities: list[Entity] = field(default_factory=list)
    """In the text's order, also when out of domain."""

    def __post_init__(self) -> None:
        own, intent = vars(self), self.intent
        if self.confidence is None:
            own["confidence"] = float(intent is not None)
        if self.out_of_domain is None:
            own["out_of_domain"] = intent is None
        if self.ranking is None:
            own["ranking"] = [Candidate(intent, self.confidence)] if intent else []
        if self.requests is None:
            own["requests"] = (
                [Request(intent, self.confidence, 0, 0, self.entities)] if intent else []
            )


@dataclass(frozen=True)
class BotWarning:
    kind: str
    message: str
    intents: list[str]
    fields: dict[str, str] = field(default_factory=dict)
    """The facts in `message`, by name."""

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class WriteResult:
    """What a write did, or in a dry run what it would do."""

    revision: int
    created: bool
    changed: bool
    intents_added: list[str]
    intents_removed: list[str]
    examples_added: int
    examples_removed: int
    warnings: list[BotWarning]
    settings_changed: list[SettingChange] = field(default_factory=list)
    """Also those that the write did not name. Empty for a new bot."""
    metadata_changed: list[str] = field(default_factory=list)
    """The intents that stay, but with other metadata."""
    descriptions_changed: list[str] = field(default_factory=list)
    """The intents that stay, but with another description."""
    examples_changed: int = 0
    """Those that keep their text, with other spans."""
    entities_changed: list[str] = field(default_factory=list)
    """The entity types that are new, gone or different."""
    diff: Diff | None = None
    """Only in a dry run."""


@dataclass(frozen=True)
class Capture:
    enabled: bool
    retention_days: int
    max_messages: int
    mask_cards: bool = True


@dataclass(frozen=True)
class Training:
    state: str
    """One of "queued", "running", "ready" or "failed"."""
    progress: float
    error: str


@dataclass(frozen=True)
class BotSummary:
    id: str
    revision: int
    language: str | None
    encoder: str
    method: str
    confidence_threshold: float | None
    intent_count: int
    example_count: int
    capture: Capture
    encoder_named: bool = field(default=False, kw_only=True)
    """If not, the encoder follows the language and the examples."""
    time_zone: str | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Bot(BotSummary):
    intents: dict[str, list[str]]
    """An example that has spans is an `Example`, which is a string too."""
    out_of_domain: list[str]
    metadata: dict[str, dict[str, str]]
    """By intent, for those that have any."""
    training: Training | None
    """Of a capsule bot."""
    warnings: list[BotWarning]
    """Filled only with `warnings=True`."""
    descriptions: dict[str, str] = field(default_factory=dict)
    """By intent, for those that have one."""
    entities: dict[str, EntityType] = field(default_factory=dict)
    """The declared types. With `examples=False`, they have no values."""

    @property
    def examples(self) -> dict[str, list[Example]]:
        """As `intents`, with every example an `Example`."""
        return {
            name: [one if isinstance(one, Example) else Example(one) for one in own]
            for name, own in self.intents.items()
        }


@dataclass(frozen=True)
class EncoderInfo:
    """An encoder. The fields after `loaded` are empty until its first use."""

    alias: str
    model: str
    loaded: bool
    precision: str
    fingerprint: str
    trained: bool


@dataclass(frozen=True)
class ServerInfo:
    version: str
    encoders: list[EncoderInfo]
    methods: list[str]
    default_method: str
    limits: dict[str, int]
    role: str
    """Of your key."""


@dataclass(frozen=True)
class Revision:
    revision: int
    written_at: float
    """In seconds since 1970, like every time here."""
    author: str
    summary: str
    note: str = ""
    labels: list[str] = field(default_factory=list)
    """Those that point at it."""


@dataclass(frozen=True)
class LabelMove:
    revision: int
    previous_revision: int
    """0 if the label is new."""


@dataclass(frozen=True)
class Export:
    text: str
    notes: list[str]
    """What the format could not keep."""
    revision: int


@dataclass(frozen=True)
class CapturedMessage:
    id: str
    text: str
    count: int
    last_seen: float
    reason: str
    """One of "out_of_domain", "close_call", "low_confidence" and "confident"."""
    ranking: list[Candidate]
    state: str = "waiting"
    """One of "waiting", "dismissed" and "taught"."""


@dataclass(frozen=True)
class Inbox:
    messages: list[CapturedMessage]
    total: int
    """Of all that match, not only these."""
    next_page_token: str = ""
    """Set if a search has more."""


@dataclass(frozen=True)
class Suggestion:
    name: str
    typical_messages: list[CapturedMessage]
    message_ids: list[str]
    count: int


@dataclass(frozen=True)
class TrafficHour:
    start: float
    messages: int
    out_of_domain: int


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    role: str
    bots: list[str]
    rate_limit: float | None
    max_bots: int | None
    created_at: float
    revoked: bool
    made_by: str = ""
    """The id of the tenant's key that made it; empty if the operator did."""
