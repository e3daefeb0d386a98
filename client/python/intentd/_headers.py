"""What goes with each call: the key, the bot for a proxy to route by, and the caller's own."""

import re
from collections.abc import Callable, Mapping

from intentd._arguments import check_mapping
from intentd._errors import InvalidArgumentError

Headers = Mapping[str, str] | Callable[[], Mapping[str, str]]
Pairs = tuple[tuple[str, str], ...]

_NAME = re.compile(r"(?!grpc-)[0-9a-z_.-]+(?<!-bin)", re.IGNORECASE | re.ASCII)
_VALUE = re.compile(r"[ -~]*")
_WORD = re.compile(r"[!-~]+")
_MAX_BOT_ID = 128


class Metadata:
    def __init__(self, api_key: str | None, headers: Headers | None) -> None:
        if api_key and not _WORD.fullmatch(api_key):
            raise InvalidArgumentError("api_key must be ASCII with no spaces or line breaks.")
        self._fixed: Pairs = (("authorization", f"Bearer {api_key}"),) if api_key else ()
        self._changing = headers if callable(headers) else None
        if headers is not None and not callable(headers):
            self._fixed += _checked(headers)

    def __call__(self, bot: str | None) -> Pairs:
        pairs = self._fixed + _routing(bot) if isinstance(bot, str) else self._fixed
        return pairs + _checked(self._changing()) if self._changing else pairs


def _routing(name: str) -> Pairs:
    bot = name.partition("@")[0]  # So that all of a bot's revisions are on one replica.
    # A bad id is left out, so that the server can explain what is wrong with it.
    return (("intentd-bot", bot),) if len(bot) <= _MAX_BOT_ID and _WORD.fullmatch(bot) else ()


def _checked(headers: Mapping[str, str]) -> Pairs:
    check_mapping(headers, "headers", "names to values")
    for name, value in headers.items():
        if not _NAME.fullmatch(name):
            raise InvalidArgumentError(
                f"headers has the name {name!r}. Use letters, digits and `-_.`, with neither "
                "grpc- in front nor -bin at the end."
            )
        if not (isinstance(value, str) and _VALUE.fullmatch(value)):
            raise InvalidArgumentError(f"headers[{name!r}] must be one line of ASCII text.")
    return tuple((name.lower(), value) for name, value in headers.items())
