"""What an edit does to a bot's content and settings. Pure functions."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from intentd_server.authoring.encoder_choice import automatic_encoder
from intentd_server.domain import limits
from intentd_server.domain.bot import (
    AUTO,
    DEFAULT_METHOD,
    METHODS,
    Bot,
    Content,
    Row,
    Settings,
    Texts,
    WriteResult,
)
from intentd_server.domain.errors import InvalidInputError, NotFoundError, WouldDeleteError, quoted
from intentd_server.text.folding import canonical

Mode = Literal["replace", "append", "replace_all"]


@dataclass(frozen=True)
class Edit:
    """An upsert, or a deletion of intents. None leaves a thing as it is."""

    intents: Mapping[str, Texts] = field(default_factory=dict)
    out_of_domain: Texts | None = None
    mode: Mode = "replace"
    rename_intents: Mapping[str, str] = field(default_factory=dict)
    remove_examples: Mapping[str, Texts] = field(default_factory=dict)
    remove_out_of_domain: Texts = ()
    delete_intents: Texts = ()
    metadata: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    keep_examples: bool = False
    """Refuse the edit if it would remove an example."""
    language: str | None = None
    encoder: str | None = None
    method: str | None = None
    confidence_threshold: float | Literal["auto"] | None = None
    capture: Mapping[str, Any] = field(default_factory=dict)
    """Those fields of `Capture` that change."""

    @property
    def example_count(self) -> int:
        return sum(map(len, self.intents.values())) + len(self.out_of_domain or ())

    @property
    def needs_bot(self) -> bool:
        """Whether it refers to something that must already be there."""
        removes = self.remove_examples or self.remove_out_of_domain or self.delete_intents
        return bool(removes or self.rename_intents)

    def check(self, encoders: Collection[str]) -> None:
        """Refuse what is wrong whatever the bot holds."""
        if self.mode == "replace_all" and not self.intents:
            raise InvalidInputError(
                "intents is empty, so mode replace_all would remove every intent. Name at least "
                "one, or use DeleteBot."
            )
        limits.check_content(Content(self.intents, self.out_of_domain or (), self.metadata))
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


def apply(edit: Edit, before: Bot | None) -> tuple[Settings, Content, WriteResult]:
    """Give the bot's new settings and content, and the report. The revision is still the old."""
    old = before.content if before else Content()
    renamed = _renamed(old, edit.rename_intents)
    content = _merged(edit, _without_removals(edit, renamed))
    content = replace(content, metadata=_metadata(edit, renamed, content))
    limits.check_size(content)

    was, now = set(renamed.rows()), set(content.rows())
    if edit.keep_examples and (lost := was - now):
        raise WouldDeleteError(
            f"The bot has {len(lost):,} example{'s' * (len(lost) > 1)} that this would delete, "
            f"such as {quoted(min(text for text, _ in lost))}, so nothing was changed. To delete "
            'them pass --replace (mode="replace_all"), or to keep them --append (mode="append").'
        )
    settings = _settings(edit, before.settings if before else None, content, taught=was != now)
    stored = set(old.rows()) if edit.rename_intents else was
    same = now == stored and content.metadata == old.metadata
    result = WriteResult(
        revision=before.revision if before else 0,
        created=before is None,
        changed=before is None or settings != before.settings or not same,
        intents_added=tuple(name for name in content.intents if name not in renamed.intents),
        intents_removed=tuple(name for name in renamed.intents if name not in content.intents),
        examples_added=len(now - was),
        examples_removed=len(was - now),
        settings_changed=before.settings.changes_to(settings) if before else (),
        metadata_changed=tuple(
            name
            for name in content.intents
            if name in renamed.intents and content.metadata.get(name) != renamed.metadata.get(name)
        ),
    )
    return settings, content, result


def returning_to(old: Bot) -> Edit:
    """The edit that gives any bot the content and settings of `old`, but for its capture."""
    content, settings = old.content, old.settings
    threshold = settings.confidence_threshold
    return Edit(
        content.intents,
        content.out_of_domain,
        "replace_all",
        metadata={name: content.metadata.get(name, {}) for name in content.intents},
        language=settings.language,
        encoder=settings.encoder if settings.encoder_named else AUTO,
        method=settings.method,
        confidence_threshold="auto" if threshold is None else threshold,
    )


def teaching(content: Content, lessons: Sequence[Row]) -> Edit:
    """The edit that teaches each text under its intent, and takes it away from any other."""
    wanted = {canonical(text): name for text, name in lessons}
    groups = {
        name: [text for text in texts if wanted.get(canonical(text), name) == name]
        for name, texts in content.groups()
    }
    for text, name in lessons:
        groups.setdefault(name, []).append(text)
    negatives = tuple(groups.pop(None))
    if emptied := [name for name, texts in groups.items() if name and not texts]:
        raise InvalidInputError(
            f"labels would take the last example from {quoted(emptied[0])}. Give that intent "
            "another, or delete it."
        )
    return Edit({name: tuple(texts) for name, texts in groups.items() if name}, negatives)


def removing(content: Content, unwanted: Callable[[str], bool]) -> Edit:
    """The edit that takes such examples away, and with them any intent that has no other."""
    found = {name: own for name, all_ in content.groups() if (own := tuple(filter(unwanted, all_)))}
    whole = {name: own for name, own in content.intents.items() if found.get(name) == own}
    return Edit(
        remove_examples={name: own for name, own in found.items() if name and name not in whole},
        remove_out_of_domain=found.get(None, ()),
        delete_intents=tuple(whole),
    )


def _settings(edit: Edit, old: Settings | None, content: Content, *, taught: bool) -> Settings:
    old = old or Settings("", "", DEFAULT_METHOD)
    language = old.language if edit.language is None else edit.language
    encoder = edit.encoder or old.encoder
    named = old.encoder_named if edit.encoder is None else edit.encoder != AUTO
    # An older store's bot may have another than we would choose. Switching capture on leaves it.
    if not named and (taught or edit.encoder or edit.language is not None or not encoder):
        encoder = automatic_encoder(language, content)
    threshold = edit.confidence_threshold
    if threshold is None:
        threshold = old.confidence_threshold
    return Settings(
        language=language,
        encoder=encoder,
        method=DEFAULT_METHOD if edit.method == AUTO else edit.method or old.method,
        confidence_threshold=None if threshold == "auto" else threshold,
        capture=replace(old.capture, **edit.capture),
        encoder_named=named,
    )


def _metadata(edit: Edit, old: Content, new: Content) -> dict[str, Mapping[str, str]]:
    _require(edit.metadata, new.intents, "metadata", "intent")
    merged = {**old.metadata, **edit.metadata}
    return {name: own for name, own in merged.items() if own and name in new.intents}


def _renamed(content: Content, renames: Mapping[str, str]) -> Content:
    _require(renames, content.intents, "rename_intents", "intent")
    result: dict[str, Texts] = {}
    for old, texts in content.intents.items():
        if (name := renames.get(old, old)) in result:
            raise InvalidInputError(
                f"rename_intents would give two intents the name {quoted(name)}. Choose another "
                "name, or merge them by appending the examples."
            )
        result[name] = texts
    metadata = {renames.get(name, name): own for name, own in content.metadata.items()}
    return Content(result, content.out_of_domain, metadata)


def _without_removals(edit: Edit, content: Content) -> Content:
    _require(edit.delete_intents, content.intents, "names", "intent")
    deleted = set(edit.delete_intents)
    intents = {name: texts for name, texts in content.intents.items() if name not in deleted}
    _require(edit.remove_examples, intents, "remove_examples", "intent")
    for name, texts in edit.remove_examples.items():
        where = f"remove_examples[{quoted(name)}]"
        intents[name] = _minus(intents[name], texts, where)
        if not intents[name] and name not in edit.intents:
            raise InvalidInputError(
                f"{where} would leave the intent with no examples. Use DeleteIntents to remove it."
            )
    negatives = _minus(content.out_of_domain, edit.remove_out_of_domain, "remove_out_of_domain")
    return Content(intents, negatives)


def _merged(edit: Edit, content: Content) -> Content:
    def merge(old: Texts, new: Texts) -> Texts:
        return tuple(dict.fromkeys(old + new if edit.mode == "append" else new))

    if edit.mode == "replace_all":
        content = Content()
    intents = dict(content.intents)
    for name, texts in edit.intents.items():
        intents[name] = merge(intents.get(name, ()), texts)
    if edit.out_of_domain is None:
        return Content(intents, content.out_of_domain)
    return Content(intents, merge(content.out_of_domain, edit.out_of_domain))


def _minus(texts: Texts, removed: Texts, where: str) -> Texts:
    _require(removed, set(texts), where, "example")
    gone = set(removed)
    return tuple(text for text in texts if text not in gone)


def _require(wanted: Iterable[str], present: Collection[str], where: str, noun: str) -> None:
    for item in wanted:
        if item not in present:
            raise NotFoundError(
                f"{where}: there is no {noun} {quoted(item)}. GetBot shows the exact spelling."
            )
