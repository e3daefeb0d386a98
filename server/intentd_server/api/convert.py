"""Protobuf messages to our values, and back."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, Literal

from google.protobuf.message import Message as ProtoMessage

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api import convert_entities as entities
from intentd_server.api.status import fields, reason, retry_after, status_of
from intentd_server.authoring.lookup import Description
from intentd_server.authoring.write_queue import Target
from intentd_server.domain.bot import Summary, WriteResult
from intentd_server.domain.edit import Edit, Mode
from intentd_server.domain.entity_limits import time_zone
from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.domain.key import Key
from intentd_server.formats.draft import ReadOptions
from intentd_server.nlu.answer import DEFAULT_TOP_K, Options
from intentd_server.serving.classifier import Message, Reply

_MODES: dict[int, Mode | None] = {
    pb.UPSERT_MODE_UNSPECIFIED: None,
    pb.UPSERT_MODE_REPLACE: "replace",
    pb.UPSERT_MODE_APPEND: "append",
    pb.UPSERT_MODE_REPLACE_ALL: "replace_all",
}


def target(
    request: pb.UpsertIntentsRequest
    | pb.ImportBotRequest
    | pb.DeleteIntentsRequest
    | pb.DeleteBotRequest
    | pb.RestoreRevisionRequest
    | pb.LabelMessagesRequest
    | pb.EraseTextsRequest
    | pb.SetLabelRequest,
    author: Key,
) -> Target:
    expected = request.expected_revision if request.HasField("expected_revision") else None
    return Target(request.bot_id, expected, request.request_id, author)


def edit(request: pb.UpsertIntentsRequest) -> Edit:
    has = request.HasField
    threshold: float | Literal["auto"] | None = "auto" if request.automatic_threshold else None
    if has("confidence_threshold"):
        threshold = request.confidence_threshold
    return Edit(
        intents={n: entities.examples(own) for n, own in _by_name(request.intents, "intents")},
        out_of_domain=tuple(request.out_of_domain.values) if has("out_of_domain") else None,
        mode=upsert_mode(request.mode) or "replace",
        metadata={name: dict(own.entries) for name, own in request.metadata.items()},
        descriptions=dict(request.descriptions),
        entities=entities.entity_types(request.entities.types) if has("entities") else None,
        remove_entities=tuple(request.remove_entities),
        keep_examples=request.keep_examples,
        rename_intents=dict(request.rename_intents),
        remove_examples={
            n: tuple(own.examples)
            for n, own in _by_name(request.remove_examples, "remove_examples")
        },
        remove_out_of_domain=tuple(request.remove_out_of_domain),
        delete_intents=tuple(request.delete_intents),
        confidence_threshold=threshold,
        capture=given(request.capture, "enabled", "retention_days", "max_messages", "mask_cards"),
        **given(request, "language", "time_zone", "encoder", "method"),
    )


def given(request: ProtoMessage, *names: str) -> dict[str, Any]:
    return {name: getattr(request, name) for name in names if request.HasField(name)}


def read_options(request: pb.ImportBotRequest | pb.TestFiles, labels: Iterable[str]) -> ReadOptions:
    named = "language", "encoding", "text_column", "intent_column", "blank_intent"
    return ReadOptions(out_of_domain_labels=tuple(labels), **given(request, *named))


def upsert_mode(mode: int) -> Mode | None:
    if mode not in _MODES:
        raise InvalidInputError(f"mode {mode} is unknown. Use a value of UpsertMode.")
    return _MODES[mode]


def _by_name(intents: Iterable[pb.Intent], field: str) -> Iterable[tuple[str, pb.Intent]]:
    result = {}
    for intent in intents:
        if intent.name in result:
            raise InvalidInputError(
                f"{field} names {quoted(intent.name)} twice. Put its examples in one entry."
            )
        result[intent.name] = intent
    return result.items()


def message(request: pb.ClassifyRequest) -> Message:
    has = request.HasField
    options = Options(
        allowed_intents=tuple(request.allowed_intents.values) if has("allowed_intents") else None,
        top_k=request.top_k or DEFAULT_TOP_K,
        explain=request.explain,
        confidence_threshold=(
            request.confidence_threshold if has("confidence_threshold") else None
        ),
        now=entities.moment(request.now) if request.now else None,
        time_zone=time_zone(request.time_zone) if request.time_zone else None,
        expected_entities=tuple(request.expected_entities),
    )
    return Message(
        request.bot_id, request.text, options, request.min_revision, request.skip_capture
    )


def candidates(ranking: Iterable[tuple[str, float]]) -> list[pb.Candidate]:
    return [pb.Candidate(intent=name, confidence=confidence) for name, confidence in ranking]


def response(reply: Reply) -> pb.ClassifyResponse:
    """Parts are added in place, which takes half as long as making and copying them."""
    answer = reply.answer
    made = pb.ClassifyResponse(
        intent=answer.intent,
        confidence=answer.confidence,
        out_of_domain=answer.out_of_domain,
        psi=answer.psi,
        revision=reply.bot.revision,
        close_call=answer.close_call,
        refused_intent=answer.refused_intent,
        truncated=answer.truncated,
        unknown_intents=answer.unknown_intents or None,
        method=answer.method,
        entities=map(entities.entity_message, answer.entities) if answer.entities else None,
    )
    add = made.ranking.add
    for intent, confidence in answer.ranking:
        add(intent=intent, confidence=confidence)
    for intent, confidence, start, end in answer.requests:
        made.requests.add(intent=intent, confidence=confidence, start=start, end=end)
    for near in answer.nearest_examples:
        made.nearest_examples.add(**near._asdict())
    return made


def outcome(result: Reply | Exception) -> pb.Outcome:
    if isinstance(result, Reply):
        return pb.Outcome(answer=response(result))
    code, text = status_of(result)
    error = pb.Error(
        code=code.value[0],
        message=text,
        retry_after=retry_after(result),
        reason=reason(result),
        fields=fields(result),
    )
    return pb.Outcome(error=error)


def write_result(result: WriteResult, diff: pb.Diff | None = None) -> pb.WriteResult:
    return pb.WriteResult(diff=diff, **asdict(result))


def summary(bot: Summary) -> pb.BotSummary:
    return pb.BotSummary(
        bot_id=bot.id,
        revision=bot.revision,
        intent_count=bot.intent_count,
        example_count=bot.example_count,
        **asdict(bot.settings),
    )


def description(bot: Description) -> pb.GetBotResponse:
    content = bot.content
    return pb.GetBotResponse(
        summary=summary(bot.summary),
        intents=[entities.intent_message(n, one.examples) for n, one in content.intents.items()],
        out_of_domain=content.out_of_domain,
        metadata={name: pb.Metadata(entries=own) for name, own in content.metadata.items()},
        descriptions=content.descriptions,
        entities={n: entities.entity_type_message(one) for n, one in content.entities.items()},
        training=pb.Training(**bot.training._asdict()) if bot.training else None,
        warnings=[pb.BotWarning(**asdict(warning)) for warning in bot.warnings],
    )
