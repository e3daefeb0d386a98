"""What an edit does to a bot's content and settings. Pure functions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any, NamedTuple

from intentd_server.authoring.encoder_choice import automatic_encoder
from intentd_server.domain import entity_limits, limits
from intentd_server.domain.bot import AUTO, DEFAULT_METHOD, Bot, Settings, WriteResult
from intentd_server.domain.content import Content, EntityType, Example, Intent, Texts, distinct
from intentd_server.domain.diff import Diff
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import InvalidInputError, NotFoundError, WouldDeleteError, quoted
from intentd_server.text.folding import canonical


class Applied(NamedTuple):
    settings: Settings
    content: Content
    diff: Diff


def apply(edit: Edit, before: Bot | None) -> Applied:
    old, old_settings = (before.content, before.settings) if before else (Content(), None)
    content = _merged(edit, _without_removals(edit, _renamed(old, edit.rename_intents)))
    content = _with_field(content, "metadata", edit.metadata, "metadata")
    content = _with_field(content, "description", edit.descriptions, "descriptions")
    content = replace(content, entities=_entities(edit, old.entities))
    _refuse_empty_intents(edit, content)
    if edit.entities:
        entity_limits.check_type_counts(content.entities)
    entity_limits.check_span_totals(content)
    limits.check_size(content)
    content.measure_like(old)
    diff = Diff.between(old, content, edit.rename_intents)
    if edit.keep_examples:
        _refuse_losses(diff, content.descriptions)
    taught = diff.changes_model
    settings = _settings(edit, old_settings, content, taught=taught)
    changes = old_settings.changes_to(settings) if old_settings else ()
    return Applied(settings, content, replace(diff, settings=changes))


def report(diff: Diff, before: Bot | None) -> WriteResult:
    """The revision is still the old."""
    return WriteResult(
        revision=before.revision if before else 0,
        created=before is None,
        changed=before is None or bool(diff),
        intents_added=diff.intents_added,
        intents_removed=diff.intents_removed,
        examples_added=diff.examples_added,
        examples_removed=diff.examples_removed,
        settings_changed=diff.settings,
        metadata_changed=diff.intents_with_changed("metadata"),
        descriptions_changed=diff.intents_with_changed("description"),
        examples_changed=sum(len(one.changed) for one in diff.intents),
        entities_changed=tuple(diff.entities),
    )


def returning_to(old: Bot) -> Edit:
    """The edit that gives any bot the content and settings of `old`, but for its capture."""
    intents, settings = old.content.intents, old.settings
    threshold = settings.confidence_threshold
    return Edit(
        {name: intent.examples for name, intent in intents.items()},
        old.content.out_of_domain,
        "replace_all",
        metadata={name: intent.metadata for name, intent in intents.items()},
        descriptions={name: intent.description for name, intent in intents.items()},
        entities=old.content.entities,
        time_zone=settings.time_zone,
        language=settings.language,
        encoder=settings.encoder if settings.encoder_named else AUTO,
        method=settings.method,
        confidence_threshold="auto" if threshold is None else threshold,
    )


def canonical_hash(text: str) -> int:
    return hash(canonical(text))


def teaching(content: Content, lessons: Sequence[tuple[Example, str | None]]) -> Edit:
    """The edit that teaches each example under its intent, and takes it away from any other."""
    wanted = {canonical_hash(example.text): name for example, name in lessons}
    hashes, strays = content.measured(canonical_hash), {}
    for name, texts in content.groups():
        if own := tuple(compress(texts, (wanted.get(one, name) != name for one in hashes[name]))):
            strays[name] = own
    groups: dict[str | None, list[Example]] = {}
    for example, name in lessons:
        groups.setdefault(name, []).append(example)
    for name, intent in content.intents.items():
        if strays.get(name) == intent.texts and name not in groups and not intent.description:
            raise InvalidInputError(
                f"labels would take the last example from {quoted(name)}. Give that intent "
                "another, or delete it.",
                "empty_intent",
                intent=name,
            )
    return Edit(
        {name: tuple(own) for name, own in groups.items() if name},
        tuple(example.text for example in groups.get(None, ())),
        "append",
        remove_examples={name: own for name, own in strays.items() if name},
        remove_out_of_domain=strays.get(None, ()),
    )


def _refuse_empty_intents(edit: Edit, content: Content) -> None:
    for name, intent in content.intents.items():
        if intent.examples or intent.description:
            continue
        if name in edit.remove_examples and name not in edit.intents:
            raise InvalidInputError(
                f"remove_examples[{quoted(name)}] would leave the intent with no examples. Use "
                "DeleteIntents to remove it.",
                "empty_intent",
                intent=name,
            )
        raise InvalidInputError(
            f"intents[{quoted(name)}] has no examples. Give it at least one or a description, or "
            "remove the intent with DeleteIntents.",
            "empty_intent",
            intent=name,
        )


def _refuse_losses(diff: Diff, still_described: Collection[str]) -> None:
    redescribed = (one.name for one in diff.intents if "description" in one.changed_fields)
    changed = (pair for one in diff.intents for pair in one.changed)
    losses = {
        "example": [example.text for one in diff.intents for example in one.removed],
        "annotated example": [was.text for was, now in changed if was.spans and not now.spans],
        "description": [name for name in redescribed if name and name not in still_described],
        "entity type": [name for name, (_, now) in diff.entities.items() if now is None],
        "list value": [
            text for was, now in diff.entities.values() for text in _listed(was) - _listed(now)
        ],
    }
    for noun, lost in losses.items():
        if lost:
            raise WouldDeleteError(
                f"The bot has {len(lost):,} {noun}{'s' * (len(lost) > 1)} that this would delete, "
                f"such as {quoted(min(lost))}, so nothing was changed. To delete them pass "
                '--replace (mode="replace_all"), or to keep them --append (mode="append").',
                count=len(lost),
                noun=noun,
                example=min(lost),
            )


def _listed(one: EntityType | None) -> set[str]:
    return set(chain(one.values, *one.values.values())) if one else set()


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
        time_zone=old.time_zone if edit.time_zone is None else edit.time_zone,
    )


def _with_field(content: Content, name: str, values: Mapping[str, Any], where: str) -> Content:
    """Set one field of those intents that `values` names."""
    _require(values, content.intents, where, "intent")
    changed = {key: replace(content.intents[key], **{name: own}) for key, own in values.items()}
    return replace(content, intents={**content.intents, **changed})


def _entities(edit: Edit, old: Mapping[str, EntityType]) -> Mapping[str, EntityType]:
    gone = _present(edit.remove_entities, old, "remove_entities", "entity type")
    types = {name: one for name, one in old.items() if name not in gone}
    if edit.entities is None:
        return types
    if edit.mode == "replace_all":
        return edit.entities
    for name, new in edit.entities.items():
        types[name] = types[name].extended(new) if edit.mode == "append" and name in types else new
    return types


def _renamed(content: Content, renames: Mapping[str, str]) -> Content:
    _require(renames, content.intents, "rename_intents", "intent")
    intents: dict[str, Intent] = {}
    for old, intent in content.intents.items():
        if (name := renames.get(old, old)) in intents:
            raise InvalidInputError(
                f"rename_intents would give two intents the name {quoted(name)}. Choose another "
                "name, or merge them by appending the examples."
            )
        intents[name] = intent
    return replace(content, intents=intents)


def _without_removals(edit: Edit, content: Content) -> Content:
    _require(edit.delete_intents, content.intents, "names", "intent")
    deleted = set(edit.delete_intents)
    intents = {name: one for name, one in content.intents.items() if name not in deleted}
    _require(edit.remove_examples, intents, "remove_examples", "intent")
    for name, texts in edit.remove_examples.items():
        where = f"remove_examples[{quoted(name)}]"
        gone = _present(texts, intents[name].texts, where)
        rest = tuple(example for example in intents[name].examples if example.text not in gone)
        intents[name] = replace(intents[name], examples=rest)
    gone = _present(edit.remove_out_of_domain, content.out_of_domain, "remove_out_of_domain")
    negatives = tuple(text for text in content.out_of_domain if text not in gone)
    return replace(content, intents=intents, out_of_domain=negatives)


def _merged(edit: Edit, content: Content) -> Content:
    appends, keeps_others = edit.mode == "append", edit.mode != "replace_all"
    intents = dict(content.intents) if keeps_others else {}
    for name, examples in edit.intents.items():
        old = content.intents.get(name, Intent())
        intents[name] = replace(old, examples=distinct(old.examples * appends + examples))
    negatives = content.out_of_domain * keeps_others
    if edit.out_of_domain is not None:
        negatives = tuple(dict.fromkeys(negatives * appends + edit.out_of_domain))
    return replace(content, intents=intents, out_of_domain=negatives)


def _present(removed: Texts, among: Iterable[str], where: str, noun: str = "example") -> set[str]:
    _require(removed, set(among), where, noun)
    return set(removed)


def _require(wanted: Iterable[str], present: Collection[str], where: str, noun: str) -> None:
    for item in wanted:
        if item not in present:
            raise NotFoundError(
                f"{where}: there is no {noun} {quoted(item)}. GetBot shows the exact spelling."
            )
