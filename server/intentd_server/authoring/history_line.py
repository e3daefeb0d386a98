"""The line that a write gets in its bot's history."""

from collections.abc import Collection

from intentd_server.domain.bot import WriteResult
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import quoted


def described(edit: Edit, result: WriteResult, restores: int | None, *, erases: bool) -> str:
    def counted(sign: str, count: int, noun: str) -> str:
        return f"{sign}{count:,} {noun}{'s' * (count > 1)}" if count else ""

    def named(verb: str, names: Collection[str]) -> str:
        if len(names) == 1:
            return f"{verb} {quoted(next(iter(names)))}"
        return counted(f"{verb} ", len(names), "intent")

    parts = [
        "created" if result.created else "",
        "" if restores is None else f"restored revision {restores}",
        "erased texts" if erases else "",
        named("added", result.intents_added),
        named("removed", result.intents_removed),
        named("renamed", edit.rename_intents),
        counted("+", result.examples_added, "example"),
        counted("-", result.examples_removed, "example"),
        *(f"changed {change}" for change in result.settings_changed),
        named("changed the metadata of", result.metadata_changed),
        named("changed the description of", result.descriptions_changed),
        counted("changed the entities in ", result.examples_changed, "example"),
        named("changed the entity type", result.entities_changed)
        if len(result.entities_changed) == 1
        else counted("changed ", len(result.entities_changed), "entity type"),
    ]
    line = ", ".join(filter(None, parts)) or "changed"
    return line[0].upper() + line[1:]
