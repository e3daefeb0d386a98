"""A bot as a value: what the store keeps, files hold and models learn from."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from intentd_server.domain.content import Content, Texts

AUTO = "auto"
"""As an encoder, method or threshold: what a bot has when nobody has chosen one."""
DEFAULT_METHOD, TRAINED_METHOD = "adaptive", "capsule"
METHODS = (DEFAULT_METHOD, "prototype", TRAINED_METHOD)


@dataclass(frozen=True)
class Capture:
    enabled: bool = False
    retention_days: int = 30
    max_messages: int = 10_000
    mask_cards: bool = True


@dataclass(frozen=True)
class SettingChange:
    name: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.name} from {self.before or 'none'} to {self.after or 'none'}"


@dataclass(frozen=True)
class Settings:
    language: str
    encoder: str
    method: str
    confidence_threshold: float | None = None
    capture: Capture = Capture()
    encoder_named: bool = False
    """Somebody asked for this encoder, so it does not follow the language and the examples."""
    time_zone: str = ""

    def changes_to(self, new: Self) -> tuple[SettingChange, ...]:
        after = new._as_texts()
        pairs = ((name, old, after[name]) for name, old in self._as_texts().items())
        return tuple(SettingChange(name, old, now) for name, old, now in pairs if old != now)

    def _as_texts(self) -> dict[str, str]:
        values = asdict(self)
        values |= {f"capture.{name}": value for name, value in values.pop("capture").items()}
        return {name: _as_text(value) for name, value in values.items()}


def _as_text(value: str | float | None) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return AUTO if value is None else str(value)


@dataclass(frozen=True)
class Summary:
    """One revision of a bot, without its content."""

    id: str
    revision: int
    settings: Settings
    intent_count: int
    example_count: int
    content_hash: str
    """Covers all of its content that a model is computed from."""
    metadata_hash: str
    change_sequence: int = 0
    """The store's count of changes when the bot, a label of it or a trained model last changed."""


@dataclass(frozen=True)
class Bot:
    id: str
    revision: int
    settings: Settings
    content: Content


@dataclass(frozen=True)
class BotWarning:
    kind: str
    message: str
    intents: Texts = ()
    fields: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class WriteResult:
    revision: int
    created: bool = False
    changed: bool = False
    intents_added: Texts = ()
    intents_removed: Texts = ()
    examples_added: int = 0
    examples_removed: int = 0
    warnings: tuple[BotWarning, ...] = ()
    settings_changed: tuple[SettingChange, ...] = ()
    metadata_changed: Texts = ()
    descriptions_changed: Texts = ()
    examples_changed: int = 0
    entities_changed: Texts = ()

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Undo `dataclasses.asdict` after a trip through JSON. An older store lacks some fields."""
        warnings = tuple(
            BotWarning(**one | {"intents": tuple(one["intents"])}) for one in fields["warnings"]
        )
        settings = tuple(SettingChange(**one) for one in fields.get("settings_changed", ()))
        names = {name: tuple(own) for name, own in fields.items() if isinstance(own, list)}
        return cls(**{**fields, **names, "warnings": warnings, "settings_changed": settings})
