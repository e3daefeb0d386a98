"""The SDK's methods, written once for both clients.

Each is a generator that yields the RPCs it needs, is sent their responses, and returns the result.
"""

import math
import os
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeVar
from uuid import uuid4

import grpc

from intentd import _results
from intentd._arguments import build, listed, text_list, texts
from intentd._errors import IntentdError, InvalidArgumentError, TrainingError, from_status
from intentd._examples import (
    EntityType,
    entity_types_message,
    intent_messages,
)
from intentd._files import read_files
from intentd._messages import Exchange, classify_request, context, options, result
from intentd._values import (
    Bot,
    BotSummary,
    Message,
    Result,
    ServerInfo,
    Training,
    WriteResult,
)
from intentd.v1 import intent_service_pb2 as pb

T = TypeVar("T")

READ_SECONDS = 60.0
# A write may wait for an encoder's first download, or for a large bot to be embedded again.
WRITE_SECONDS = 3_600.0
# Several times what the slowest built-in encoder needs on one core.
SECONDS_PER_BYTE = 0.002
_POLL_SECONDS = 0.5

_MODES = {
    "replace": pb.UPSERT_MODE_REPLACE,
    "append": pb.UPSERT_MODE_APPEND,
    "replace_all": pb.UPSERT_MODE_REPLACE_ALL,
}


class Rpc(NamedTuple):
    method: str
    request: Any
    bot: str | None = None
    seconds: float = READ_SECONDS
    """The default deadline, before the allowance for the request's size."""
    repeatable: bool = True
    delay: float = 0
    """Seconds to wait before it is sent."""

    @property
    def default_timeout(self) -> float:
        return self.seconds + SECONDS_PER_BYTE * int(self.request.ByteSize())


Call = Generator[Rpc, Any, T]
Input = str | os.PathLike[str] | Mapping[str, bytes]


def upsert_intents(
    bot: str,
    intents: Mapping[str, Iterable[str]] | None = None,
    *,
    descriptions: Mapping[str, str] | None = None,
    entities: Mapping[str, EntityType] | None = None,
    out_of_domain: Iterable[str] | None = None,
    mode: Literal["replace", "append", "replace_all"] = "replace",
    language: str | None = None,
    time_zone: str | None = None,
    encoder: str | None = None,
    method: str | None = None,
    confidence_threshold: float | Literal["auto"] | None = None,
    remove_examples: Mapping[str, Iterable[str]] | None = None,
    remove_out_of_domain: Iterable[str] = (),
    remove_entities: Iterable[str] = (),
    delete_intents: Iterable[str] = (),
    rename_intents: Mapping[str, str] | None = None,
    metadata: Mapping[str, Mapping[str, str]] | None = None,
    capture: bool | None = None,
    retention_days: int | None = None,
    max_messages: int | None = None,
    mask_cards: bool | None = None,
    keep_examples: bool = False,
    note: str | None = None,
    expected_revision: int | None = None,
    dry_run: bool = False,
    request_id: str | None = None,
) -> Call[WriteResult]:
    """Create or change a bot, atomically. The next call sees the change.

    `replace` swaps the examples of the named intents, `append` adds to them, and `replace_all`
    also removes the intents not named. Renames apply first, then removals. A setting left at None
    stays as it is; `confidence_threshold="auto"` returns to the method's own decision, and
    `encoder="auto"` to an encoder that follows the language and the examples.
    `expected_revision=0` means "create only", and `keep_examples` refuses to remove any example.
    `capture=True` keeps the bot's traffic for review, within `retention_days` and `max_messages`.
    Card numbers in it are masked, unless `mask_cards=False`. `note` is kept with the revision.

    `descriptions` say what intents are for. An intent that has one needs no example. An example
    with entities in it is an `Example`. Each of `entities` replaces the type of its name; `append`
    adds to its values instead, and `replace_all` also removes the other types.
    """
    automatic = confidence_threshold == "auto"
    request = build(
        pb.UpsertIntentsRequest,
        bot_id=bot,
        intents=intent_messages(intents, "intents"),
        descriptions=descriptions,
        entities=entity_types_message(entities),
        out_of_domain=text_list(out_of_domain, "out_of_domain"),
        mode=_mode(mode),
        language=language,
        time_zone=time_zone,
        encoder=encoder,
        method=method,
        confidence_threshold=None if automatic else confidence_threshold,
        automatic_threshold=automatic or None,
        remove_examples=intent_messages(remove_examples, "remove_examples"),
        remove_out_of_domain=texts(remove_out_of_domain, "remove_out_of_domain"),
        remove_entities=texts(remove_entities, "remove_entities"),
        delete_intents=texts(delete_intents, "delete_intents"),
        rename_intents=rename_intents,
        metadata={n: build(pb.Metadata, entries=own) for n, own in (metadata or {}).items()},
        capture=build(
            pb.Capture,
            enabled=capture,
            retention_days=retention_days,
            max_messages=max_messages,
            mask_cards=mask_cards,
        ),
        keep_examples=keep_examples,
        note=note,
        expected_revision=expected_revision,
        dry_run=dry_run,
        request_id=request_id or uuid4().hex,
    )
    return _results.write_result((yield Rpc("UpsertIntents", request, bot, WRITE_SECONDS)).result)


def classify(
    bot: str,
    text: str,
    *,
    allowed_intents: Iterable[str] | None = None,
    top_k: int | None = None,
    explain: bool = False,
    confidence_threshold: float | None = None,
    capture: bool = True,
    now: datetime | None = None,
    time_zone: str | None = None,
    expected_entities: Iterable[str] | None = None,
) -> Call[Result]:
    """Say which intent a message has. `result.intent` is None when it is out of domain.

    `allowed_intents` limits the choice, `top_k` the ranking (5 by default), and `explain` adds
    the nearest examples. With `confidence_threshold`, exactly the answers below it are rejected.
    `capture=False` keeps the message out of the traffic that its bot may be capturing.

    Dates and times are resolved against `now`, which needs a time zone. By default it is the
    server's clock, in `time_zone` or else the bot's. `expected_entities` names the types or roles
    that the bot has just asked for, which settles a bare "7".
    """
    fields = context(allowed_intents, now, time_zone, expected_entities)
    fields |= options(top_k, explain, confidence_threshold, capture)
    return result((yield Rpc("Classify", classify_request(bot, text, fields), bot)), bot)


def classify_batch(
    bot: str | None,
    messages: Iterable[str | Message],
    *,
    allowed_intents: Iterable[str] | None = None,
    top_k: int | None = None,
    explain: bool = False,
    confidence_threshold: float | None = None,
    capture: bool = True,
    now: datetime | None = None,
    time_zone: str | None = None,
    expected_entities: Iterable[str] | None = None,
) -> Call[list[Result | IntentdError]]:
    """Classify up to 1,000 messages, in order. A bad one has an `IntentdError` in its place."""
    exchange = Exchange(
        bot,
        allowed_intents,
        top_k,
        explain,
        confidence_threshold,
        capture,
        now,
        time_zone,
        expected_entities,
    )
    request = pb.BatchClassifyRequest(messages=map(exchange.send, listed(messages, "messages")))
    response = yield Rpc("BatchClassify", request, bot)
    return [exchange.receive(outcome) for outcome in response.outcomes]


def get_bot(bot: str, *, examples: bool = True, warnings: bool = False) -> Call[Bot]:
    """Read a bot. With `examples=False`, each intent has an empty list."""
    request = build(
        pb.GetBotRequest, bot_id=bot, omit_examples=not examples, with_warnings=warnings
    )
    return _results.bot((yield Rpc("GetBot", request, bot)))


def wait_until_trained(
    bot: str,
    *,
    timeout: float | None = None,
    on_progress: Callable[[Training], object] | None = None,
) -> Call[Bot]:
    """Wait until a capsule bot's model answers, and give the bot without its examples.

    It returns at once for another method, and raises `TrainingError` if the training fails.
    """
    request, delay = build(pb.GetBotRequest, bot_id=bot, omit_examples=True), 0.0
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while True:
        found = _results.bot((yield Rpc("GetBot", request, bot, delay=delay)))
        if found.training and on_progress:
            on_progress(found.training)
        if not found.training or found.training.state == "ready":
            return found
        if found.training.state == "failed":
            raise TrainingError(found.training.error)
        if (delay := min(_POLL_SECONDS, deadline - time.monotonic())) <= 0:
            text = f"The training is still {found.training.state}. Raise timeout=, or leave it out."
            raise from_status(grpc.StatusCode.DEADLINE_EXCEEDED, text)


def list_bots(*, prefix: str = "", page_size: int = 1_000) -> Call[list[BotSummary]]:
    """List all bots whose id starts with `prefix`, sorted by id, fetching page after page."""
    bots: list[BotSummary] = []
    token = ""
    while True:
        request = build(pb.ListBotsRequest, prefix=prefix, page_size=page_size, page_token=token)
        response = yield Rpc("ListBots", request)
        bots += map(_results.summary, response.bots)
        if not (token := response.next_page_token):
            return bots


def delete_intents(
    bot: str,
    names: Iterable[str],
    *,
    expected_revision: int | None = None,
    request_id: str | None = None,
) -> Call[WriteResult]:
    """Remove intents with their examples. If one of them is unknown, none is removed."""
    request = build(
        pb.DeleteIntentsRequest,
        bot_id=bot,
        names=texts(names, "names"),
        expected_revision=expected_revision,
        request_id=request_id or uuid4().hex,
    )
    return _results.write_result((yield Rpc("DeleteIntents", request, bot, WRITE_SECONDS)).result)


def delete_bot(
    bot: str, *, expected_revision: int | None = None, request_id: str | None = None
) -> Call[None]:
    """Remove a bot and all of its examples."""
    request = build(
        pb.DeleteBotRequest,
        bot_id=bot,
        expected_revision=expected_revision,
        request_id=request_id or uuid4().hex,
    )
    yield Rpc("DeleteBot", request, bot, WRITE_SECONDS)


def import_bot(
    bot: str,
    *inputs: Input,
    mode: Literal["replace", "append", "replace_all"] | None = None,
    language: str | None = None,
    encoder: str | None = None,
    method: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    intent_column: str | None = None,
    blank_intent: Literal["above", "skip", "out-of-domain"] | None = None,
    out_of_domain_labels: Iterable[str] = (),
    note: str | None = None,
    expected_revision: int | None = None,
    dry_run: bool = False,
    request_id: str | None = None,
) -> Call[WriteResult]:
    """Teach a bot from exports: paths of files, folders or zips, or `{name: bytes}`.

    The server reads the files, and the result's first warnings say what it left out. With no
    `mode` the bot is made to match them, unless that would delete examples: then `ConflictError`.
    With `replace_all`, the settings that a bot file leaves out go back to their defaults.
    """
    request = build(
        pb.ImportBotRequest,
        bot_id=bot,
        inputs=[*map(import_input, inputs)],
        mode=None if mode is None else _mode(mode),
        language=language,
        encoder=encoder,
        method=method,
        encoding=encoding,
        text_column=text_column,
        intent_column=intent_column,
        blank_intent=blank_intent,
        out_of_domain_labels=texts(out_of_domain_labels, "out_of_domain_labels"),
        note=note,
        expected_revision=expected_revision,
        dry_run=dry_run,
        request_id=request_id or uuid4().hex,
    )
    return _results.write_result((yield Rpc("ImportBot", request, bot, WRITE_SECONDS)).result)


def import_input(given: Input) -> pb.ImportInput:
    return build(pb.ImportInput, files=given if isinstance(given, Mapping) else read_files(given))


def get_server_info() -> Call[ServerInfo]:
    """Read the server's version, encoders, methods and limits."""
    return _results.server_info((yield Rpc("GetServerInfo", pb.GetServerInfoRequest())))


def _mode(mode: str) -> pb.UpsertMode:
    if mode not in _MODES:
        raise InvalidArgumentError(f"mode {mode!r} is unknown. Choose from: {', '.join(_MODES)}.")
    return _MODES[mode]
