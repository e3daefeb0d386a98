"""Why a file was not read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from intentd_server.domain.errors import InvalidInputError


class UnknownFileError(InvalidInputError):
    """The file is of no format that we read, as opposed to a faulty file of one."""


def option_error(
    option: str,
    cause: str,
    advice: str,
    choices: Iterable[str] = (),
    error: type[InvalidInputError] = InvalidInputError,
) -> InvalidInputError:
    """A reading option would settle it. `advice` names the flag, and `cause` must not."""
    return error(
        f"{cause} {advice}", "import_option", option=option, cause=cause, choices="\n".join(choices)
    )


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put the file and line before an error's message."""
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"{where}: {error}") from None
