"""Responses about bots and the server, as the SDK's values."""

from collections.abc import Iterable

from intentd._diffs import diff, setting_change
from intentd._examples import (
    entity_type,
    examples,
)
from intentd._values import (
    Bot,
    BotSummary,
    BotWarning,
    Capture,
    EncoderInfo,
    ServerInfo,
    Training,
    WriteResult,
)
from intentd.v1 import intent_service_pb2 as pb


def write_result(written: pb.WriteResult) -> WriteResult:
    return WriteResult(
        revision=written.revision,
        created=written.created,
        changed=written.changed,
        intents_added=list(written.intents_added),
        intents_removed=list(written.intents_removed),
        examples_added=written.examples_added,
        examples_removed=written.examples_removed,
        warnings=_warnings(written.warnings),
        settings_changed=[*map(setting_change, written.settings_changed)],
        metadata_changed=list(written.metadata_changed),
        descriptions_changed=list(written.descriptions_changed),
        examples_changed=written.examples_changed,
        entities_changed=list(written.entities_changed),
        diff=diff(written.diff) if written.HasField("diff") else None,
    )


def bot(response: pb.GetBotResponse) -> Bot:
    own = response.training
    return Bot(
        **vars(summary(response.summary)),
        intents={intent.name: examples(intent) for intent in response.intents},
        out_of_domain=list(response.out_of_domain),
        metadata={name: dict(own.entries) for name, own in response.metadata.items()},
        training=Training(own.state, own.progress, own.error) if own.state else None,
        warnings=_warnings(response.warnings),
        descriptions=dict(sorted(response.descriptions.items())),
        entities={name: entity_type(response.entities[name]) for name in sorted(response.entities)},
    )


def summary(bot: pb.BotSummary) -> BotSummary:
    has_threshold = bot.HasField("confidence_threshold")
    return BotSummary(
        id=bot.bot_id,
        revision=bot.revision,
        language=bot.language or None,
        time_zone=bot.time_zone or None,
        encoder=bot.encoder,
        encoder_named=bot.encoder_named,
        method=bot.method,
        confidence_threshold=bot.confidence_threshold if has_threshold else None,
        intent_count=bot.intent_count,
        example_count=bot.example_count,
        capture=Capture(
            bot.capture.enabled,
            bot.capture.retention_days,
            bot.capture.max_messages,
            bot.capture.mask_cards,
        ),
    )


def server_info(info: pb.GetServerInfoResponse) -> ServerInfo:
    encoders = [
        EncoderInfo(e.alias, e.model, e.loaded, e.precision, e.fingerprint, e.trained)
        for e in info.encoders
    ]
    limits = dict(sorted(info.limits.items()))
    return ServerInfo(
        info.version, encoders, list(info.methods), info.default_method, limits, info.role
    )


def _warnings(warnings: Iterable[pb.BotWarning]) -> list[BotWarning]:
    return [BotWarning(w.kind, w.message, list(w.intents), dict(w.fields)) for w in warnings]
