"""Random operations against a plain model, and generated bad requests."""

import random
from contextlib import suppress
from copy import deepcopy

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor

from intentd import IntentdError
from intentd.v1 import intent_service_pb2 as pb
from tests.conftest import SHOP, http
from tests.harness.server import QuickServer

NAMES, TEXTS = ["a", "B", "c d", "é"], ["one", "two", "three", "four", "five", "six"]


class Plain:
    """One bot, as the docs describe it."""

    def __init__(self):
        self.intents, self.revision, self.history = None, 0, {}

    def commit(self, intents):
        def as_sets(own):
            return {name: set(texts) for name, texts in own.items()}

        if self.intents is None or as_sets(intents) != as_sets(self.intents):
            self.intents, self.revision = intents, self.revision + 1
            self.history[self.revision] = deepcopy(intents)

    def upsert(self, given, mode):
        intents = {} if mode == "replace_all" else deepcopy(self.intents or {})
        for name, texts in given.items():
            old = intents.get(name, []) if mode == "append" else []
            intents[name] = list(dict.fromkeys(old + texts))
        self.commit(intents)


def step(rng, client, bot, plain):
    """Give one random call, and what to do to the model; None if the call must fail."""
    intents, name, other = plain.intents, rng.choice(NAMES), rng.choice(NAMES)
    expected = rng.choice([None, None, plain.revision if intents is not None else 0, 77])
    guard, has = {"expected_revision": expected}, name in (intents or {})
    kind = rng.choices(["upsert", "rename", "remove", "restore", "delete"], [6, 2, 2, 3, 1])[0]
    if kind == "upsert":
        given = {n: rng.choices(TEXTS, k=rng.randint(1, 3)) for n in {name: 0, other: 0}}
        mode = rng.choice(["replace", "append", "replace_all"])
        call = client.upsert_intents, (bot, given), {"mode": mode, "language": "en"}
        effect = True, lambda: plain.upsert(given, mode)
    elif kind == "rename":
        call = client.upsert_intents, (bot,), {"rename_intents": {name: other}}
        renamed = {other if n == name else n: own for n, own in (intents or {}).items()}
        effect = has and len(renamed) == len(intents), lambda: plain.commit(renamed)
    elif kind == "remove":
        call = client.delete_intents, (bot, [name]), {}
        effect = has, lambda: plain.commit({n: own for n, own in intents.items() if n != name})
    elif kind == "restore":
        number = rng.randint(max(0, plain.revision - 6), plain.revision + 1)
        call = client.restore_revision, (bot, number), {}
        effect = number in plain.history, lambda: plain.commit(deepcopy(plain.history[number]))
    else:
        call = client.delete_bot, (bot,), {}
        effect = intents is not None, lambda: vars(plain).update(intents=None, history={})
    return lambda: call[0](*call[1], **call[2], **guard), effect[0] and expected != 77 and effect[1]


def test_random_operations_agree_with_a_plain_model(tmp_path, location):
    rng, bots = random.Random(0), {"one": Plain(), "two": Plain()}
    # With no memory for bots, each answer comes from what was stored.
    with QuickServer(tmp_path, "--bot-memory", "0", store=location) as server:
        client = server.client()
        for _ in range(200):
            call, effect = step(rng, client, *rng.choice(list(bots.items())))
            if effect:
                call()
                effect()
            else:
                with pytest.raises(IntentdError) as raised:
                    call()
                assert raised.value.code.name in {"NOT_FOUND", "ABORTED", "INVALID_ARGUMENT"}
            live = {bot: plain for bot, plain in bots.items() if plain.intents is not None}
            assert [bot.id for bot in client.list_bots()] == list(live)
            bot, plain = rng.choice(list(live.items())) if live else (None, None)
            if bot:
                stored, text = client.get_bot(bot), rng.choice(TEXTS)
                assert list(stored.intents.items()) == list(plain.intents.items())
                answer = client.classify(bot, text)
                assert answer.revision == stored.revision == plain.revision
                if owners := [name for name, own in plain.intents.items() if text in own]:
                    assert answer.intent in owners


STRINGS = ["", " ", "\0", "a\0b", "shop", "refund", "*", "acme.", "../x", "%", "'; --", "😀" * 300]
STRINGS += [
    "x" * 5_000,
    "\ufeff",
    "\u0301",
    "en",
    "append",
    "prototype",
    "admin",
    "a.csv",
    "-1",
    "utf-7",
]
BYTES = [b"", b"\xff\xfe\0", b"PK\3\4", b"{", b"[" * 2_000, b"a,b\nc,d\n", b"intents:\n  a: [b]\n"]
NUMBERS = {
    FieldDescriptor.TYPE_UINT32: [0, 1, 366, 2**31, 2**32 - 1],
    FieldDescriptor.TYPE_UINT64: [0, 1, 2**63, 2**64 - 1],
    FieldDescriptor.TYPE_DOUBLE: [0, -1, 0.5, 1e308, float("nan"), float("inf")],
    FieldDescriptor.TYPE_BOOL: [False, True],
    FieldDescriptor.TYPE_ENUM: [0, 1, 2, 3, -1, 99],
    FieldDescriptor.TYPE_BYTES: BYTES,
    FieldDescriptor.TYPE_STRING: STRINGS,
}


def generated(rng, descriptor):
    def value(field):
        if field.name == "bot_id" and rng.random() < 0.9:
            return "shop"
        if field.message_type:
            return generated(rng, field.message_type)
        return rng.choice(NUMBERS[field.type])

    fields = {}
    for field in descriptor.fields:
        if field.name == "bot_id" or rng.random() < 2 / (1 + len(descriptor.fields) ** 0.8):
            count = range(rng.randint(1, 2))
            if field.message_type and field.message_type.GetOptions().map_entry:
                key, item = field.message_type.fields
                fields[field.name] = {value(key): value(item) for _ in count}
            else:
                fields[field.name] = (
                    [value(field) for _ in count] if field.is_repeated else value(field)
                )
    return fields


def test_ten_thousand_bad_requests_get_no_internal_status(tmp_path, location):
    service, rng = pb.DESCRIPTOR.services_by_name["IntentService"], random.Random("://" in location)
    headers, seen, damaged = {"authorization": "Bearer root"}, set(), True
    with (
        QuickServer(tmp_path, "--api-key", "root", store=location) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        client = server.client(api_key="root")
        for number in range(5_000):  # On each kind of store.
            if damaged:
                client.upsert_intents("shop", SHOP, mode="replace_all", language="en", capture=True)
            method = rng.choice(service.methods)
            fields = generated(rng, method.input_type)
            data = getattr(pb, method.input_type.name)(**fields).SerializeToString()
            if rng.random() < 0.1:
                at = rng.randrange(len(data) + 1)
                data = data[:at] + rng.randbytes(2) + data[at + rng.randrange(3) :]
            path = f"{service.full_name}/{method.name}"
            if number % 10 == 0:
                body = rng.choice(
                    [*BYTES, b'{"botId": "\\ud800"}', b'{"botId": 1}', b"[]", b"null"]
                )
                assert http(server, path, body, headers)[0] in {400, 501}, body
            call = channel.stream_stream(f"/{path}")(iter([data]), metadata=headers.items())
            with suppress(grpc.RpcError):
                list(call)
            seen.add(call.code().name)
            damaged = number % 50 == 0 or (method.name == "DeleteBot" and call.code().name == "OK")
        assert client.get_server_info().role == "admin"
    assert " ERROR " not in server.log.read_text()
    assert seen == {"OK", "INVALID_ARGUMENT", "NOT_FOUND", "ABORTED"}
