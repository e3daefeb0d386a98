"""Callers' arguments to protobuf messages, with errors that name the argument."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from intentd._errors import InvalidArgumentError
from intentd.v1 import intent_service_pb2 as pb

T = TypeVar("T")


def build(message: Callable[..., T], **fields: Any) -> T:
    """Make a protobuf message. None leaves a field unset."""
    try:
        return message(**fields)
    except (TypeError, ValueError, OverflowError) as error:
        # Protobuf's error does not say which field it means.
        culprit = next((n for n, v in fields.items() if not _fits(message, n, v)), "an argument")
        raise InvalidArgumentError(
            f"{culprit} has the wrong type or range, or is not valid Unicode ({error})."
        ) from None


def _fits(message: Callable[..., object], name: str, value: object) -> bool:
    try:
        message(**{name: value})
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def listed(values: Iterable[T], name: str) -> list[T]:
    """Refuse a bare string, which would otherwise be read as a list of its letters."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InvalidArgumentError(
            f"{name} must be a list, not {type(values).__name__}. Put a single value in brackets."
        )
    return list(values)


def texts(values: Iterable[str], name: str) -> list[str]:
    result = listed(values, name)
    for index, value in enumerate(result):
        check_text(value, f"{name}[{index}]")
    return result


def check_text(value: object, name: str) -> None:
    if not isinstance(value, str):
        raise InvalidArgumentError(f"{name} must be a string, not {type(value).__name__}.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InvalidArgumentError(
            f"{name} holds a lone surrogate, which is not valid Unicode. Check how it was decoded."
        ) from None


def text_list(values: Iterable[str] | None, name: str) -> pb.TextList | None:
    return None if values is None else pb.TextList(values=texts(values, name))


def check_mapping(value: object, name: str, what: str) -> None:
    if not isinstance(value, Mapping):
        raise InvalidArgumentError(f"{name} must map {what}, not be a {type(value).__name__}.")
    texts(value, f"the keys of {name}")
