"""A bot's name in a call: `shop` is its newest revision, `shop@production` and `shop@12` others."""

import re
from typing import NamedTuple, Self

from intentd_server.domain.errors import InvalidInputError, NotFoundError, quoted
from intentd_server.domain.limits import check_bot_id

_LABEL = re.compile(r"[A-Za-z][A-Za-z0-9._-]{0,63}")
_REVISION = re.compile(r"[1-9][0-9]{0,17}")


class Reference(NamedTuple):
    bot_id: str
    label: str = ""
    revision: int = 0

    @classmethod
    def parse(cls, name: str) -> Self:
        bot_id, at, version = name.partition("@")
        check_bot_id(bot_id)
        if _REVISION.fullmatch(version):
            return cls(bot_id, revision=int(version))
        if at:
            check_label(version)
        return cls(bot_id, version)

    def __str__(self) -> str:
        version = self.label or self.revision
        return f"{self.bot_id}@{version}" if version else self.bot_id

    def missing(self) -> NotFoundError:
        """The error for a bot that is there, but lacks this label or revision."""
        if self.label:
            return NotFoundError(
                f"The bot {self.bot_id!r} has no label {self.label!r}. Set it with SetLabel or "
                "`intentd promote`; ListRevisions shows the existing ones.",
                "no_such_label",
                label=self.label,
            )
        return NotFoundError(
            f"revision: {self.revision} is not among those that the bot {self.bot_id!r} keeps. "
            "ListRevisions shows those.",
            "no_such_revision",
            revision=self.revision,
        )


def bot_id_of(name: str) -> str:
    return name.partition("@")[0]


def check_label(label: str) -> None:
    if not _LABEL.fullmatch(label):
        raise InvalidInputError(
            f"The label {quoted(label)} is not valid. Use 1 to 64 ASCII letters, digits, '.', '_' "
            "and '-', starting with a letter.",
            "bad_label",
        )


def no_such_bot(bot_id: str) -> NotFoundError:
    return NotFoundError(
        f"bot_id: there is no bot {bot_id!r}. Create it with UpsertIntents or `intentd import`; "
        "ListBots shows the existing ones.",
        "no_such_bot",
        bot=bot_id,
    )
