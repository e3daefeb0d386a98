"""Keys, roles and tenants, over gRPC and HTTP."""

import json
import queue
import ssl
from contextlib import ExitStack
from dataclasses import replace

import grpc
import pytest
import trustme
from google.protobuf import json_format
from grpc_health.v1 import health_pb2, health_pb2_grpc

from intentd import (
    AuthenticationError,
    Message,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    Tls,
    UnavailableError,
)
from intentd.v1 import intent_service_pb2 as pb
from intentd_server.domain.errors import OverloadedError, UnauthenticatedError
from intentd_server.domain.key import Key
from intentd_server.store import key_store
from intentd_server.store.opening import open_database
from tests.conftest import SHOP, http, run_cli
from tests.harness.server import QuickServer

SERVICE = pb.DESCRIPTOR.services_by_name["IntentService"]
UNAUTHENTICATED, DENIED = grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED
# Every other RPC, also one added tomorrow, must refuse a key that may only classify.
FOR_ANY_ROLE = {"Classify", "BatchClassify", "StreamClassify", "ListBots", "GetServerInfo"}
# Those that name no bot. Each has a test of its own below.
WITHOUT_A_BOT = {"ListBots", "GetServerInfo", "CreateKey", "ListKeys", "RevokeKey"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    with QuickServer(
        folder, "--api-key", "sesame", "--log-format", "json", real_encoders=True
    ) as server:
        with server.client(api_key="sesame") as root:
            for bot in ("acme.shop", "acmecorp.shop", "rival.shop"):
                root.upsert_intents(bot, SHOP, language="en")
            server.keys = {
                role: root.create_key(role, role=role, bots=["acme."])[1]
                for role in ("classify", "edit", "admin")
            }
        yield server


def naming(descriptor, bot):
    """A request's fields, with `bot` wherever there is a place for one; None if there is none."""
    if "bot_id" in descriptor.fields_by_name:
        return {"bot_id": bot}
    for field in descriptor.fields:
        if field.message_type and (inner := naming(field.message_type, bot)):
            return {field.name: [inner] if field.is_repeated else inner}
    return None


def outcomes(server, method, bot, key):
    """The code and text of each way to call it. One message's error counts as its call's."""
    request = getattr(pb, method.input_type.name)(**naming(method.input_type, bot) or {})
    headers = {"authorization": f"Bearer {key}"} if key else {}
    codes = {code.value[0]: code for code in grpc.StatusCode}

    def of(response):
        inner = getattr(response, "outcomes", None) or [getattr(response, "outcome", pb.Outcome())]
        return codes[inner[0].error.code], inner[0].error.message

    kind, path = getattr(pb, method.output_type.name), f"{SERVICE.full_name}/{method.name}"
    with grpc.insecure_channel(server.address) as channel:
        call = channel.stream_stream(f"/{path}", response_deserializer=kind.FromString)
        try:
            (response,) = call(iter([request.SerializeToString()]), metadata=headers.items())
            found = [of(response)]
        except grpc.RpcError as error:
            found = [(error.code(), error.details())]
    if not method.client_streaming:
        status, body = http(server, path, json_format.MessageToDict(request), headers)
        failure = status != 200 and (grpc.StatusCode[body["code"].upper()], body["message"])
        found.append(failure or of(json_format.ParseDict(body, kind())))
    return found


@pytest.mark.parametrize("method", list(SERVICE.methods), ids=lambda method: method.name)
def test_every_rpc_refuses_a_missing_wrong_role_and_other_tenant_key(guarded, method):
    def codes(bot, key):
        return {code for code, _ in outcomes(guarded, method, bot, key)}

    assert codes("acme.shop", None) == codes("acme.shop", "sesam") == {UNAUTHENTICATED}
    if method.name not in FOR_ANY_ROLE:
        assert codes("acme.shop", guarded.keys["classify"]) == {DENIED}
    if "Key" in method.name:
        assert codes("acme.shop", guarded.keys["edit"]) == {DENIED}
    assert codes("acme.none", guarded.keys["admin"]).isdisjoint({DENIED, UNAUTHENTICATED})

    assert (naming(method.input_type, "") is None) == (method.name in WITHOUT_A_BOT)
    if method.name not in WITHOUT_A_BOT:
        assert codes("acmecorp.shop", guarded.keys["admin"]) == {DENIED}
        real, absent = (
            outcomes(guarded, method, bot, guarded.keys["admin"])
            for bot in ("rival.shop", "rival.none")
        )
        assert real == [(DENIED, text.replace("none", "shop")) for _, text in absent]


def test_a_classify_key_sees_no_example_and_no_other_tenant(guarded):
    with guarded.client(api_key=guarded.keys["classify"]) as client:
        assert client.classify("acme.shop", "can I get a refund").intent == "refund"
        assert client.get_bot("acme.shop", examples=False).intents == {name: [] for name in SHOP}
        for leak in (
            lambda: client.classify("acme.shop", "hi", explain=True),
            lambda: client.get_bot("acme.shop", examples=False, warnings=True),
        ):
            with pytest.raises(PermissionDeniedError):
                leak()
        for many in (client.classify_batch, client.stream_classify):
            (explained,) = many("acme.shop", ["hi"], explain=True)
            theirs, ours = many("acme.shop", [Message("hi", bot="rival.shop"), "hi"])
            assert (explained.code, theirs.code, ours.bot) == (DENIED, DENIED, "acme.shop")
        assert [bot.id for bot in client.list_bots(page_size=1)] == ["acme.shop"]
        assert client.list_bots(prefix="rival") == []
        assert client.get_server_info().role == "classify"


def test_a_tenants_admin_manages_only_its_own_keys(guarded):
    root, admin = guarded.client(api_key="sesame"), guarded.client(api_key=guarded.keys["admin"])
    theirs, _ = root.create_key("rival", role="edit", bots=["rival."])
    for wider in (["*"], ["acme"], ["acme.a", "rival.shop"]):
        with pytest.raises(PermissionDeniedError):
            admin.create_key("wider", role="classify", bots=wider)
    ours, _ = admin.create_key("ours", role="edit", bots=["acme.eu.", "acme.shop"])
    assert (ours in admin.list_keys(), theirs in admin.list_keys()) == (True, False)
    with pytest.raises(NotFoundError):
        admin.revoke_key(theirs.id)


def test_revoking_a_key_ends_its_open_stream(guarded):
    root, outbox = guarded.client(api_key="sesame"), queue.SimpleQueue()
    key, secret = root.create_key("brief", role="classify", bots=["*"])
    answers = guarded.client(api_key=secret).stream_classify("acme.shop", iter(outbox.get, None))
    outbox.put("hello")
    assert next(answers).bot == "acme.shop"
    root.revoke_key(key.id)
    with pytest.raises(AuthenticationError, match="revoked"):
        next(answers)
    outbox.put(None)


def test_a_key_has_its_own_rate_and_count_of_bots(guarded):
    root = guarded.client(api_key="sesame")
    _, secret = root.create_key("slow", role="admin", bots=["slow."], rate_limit=20, max_bots=1)
    patient, hasty = guarded.client(api_key=secret), guarded.client(api_key=secret, retries=0)
    patient.upsert_intents("slow.one", SHOP, language="en")
    with pytest.raises(ResourceExhaustedError, match="may have 1 bots") as raised:
        patient.upsert_intents("slow.two", SHOP, language="en")
    assert (raised.value.retry_after, len(root.list_bots(prefix="slow."))) == (None, 1)
    child, _ = patient.create_key("child", role="edit", bots=["slow."], rate_limit=99)
    assert (child.rate_limit, child.max_bots) == (20, 1)

    patient.classify_batch("slow.one", ["hi"] * 70)
    with pytest.raises(ResourceExhaustedError, match="Retry in") as raised:
        hasty.classify("slow.one", "hi")
    assert 0 < raised.value.retry_after < 3.6
    assert root.classify("slow.one", "hi").revision == patient.classify("slow.one", "hi").revision


def made_by(server, maker, bots, **options):
    """A new admin key, and a client that has it."""
    key, secret = maker.create_key("made", role="admin", bots=bots, **options)
    return key, server.client(api_key=secret, retries=0)


def test_keys_for_narrower_prefixes_share_their_makers_count_of_bots(guarded):
    _, admin = made_by(guarded, guarded.client(api_key="sesame"), ["few."], max_bots=1)
    _, first = made_by(guarded, admin, ["few.a."])
    _, second = made_by(guarded, made_by(guarded, admin, ["few.b."])[1], ["few.b.c."])
    first.upsert_intents("few.a.shop", SHOP, language="en")
    with pytest.raises(ResourceExhaustedError, match="tenant may have 1 bots"):
        second.upsert_intents("few.b.c.shop", SHOP, language="en")


def test_a_tenants_keys_end_with_their_maker_but_the_operators_do_not(guarded):
    root = guarded.client(api_key="sesame")
    stored, operator = made_by(guarded, root, ["*"])
    tenant, admin = made_by(guarded, operator, ["left."])
    child, deputy = made_by(guarded, admin, ["left."])
    _, grandchild = made_by(guarded, deputy, ["left.shop"])
    assert (tenant.made_by, child.made_by) == ("", tenant.id)
    root.revoke_key(stored.id)
    assert grandchild.list_bots() == []
    root.revoke_key(tenant.id)
    for client in (admin, deputy, grandchild):
        with pytest.raises(AuthenticationError):
            client.list_bots()


def test_a_tenant_gains_no_rate_by_making_keys(tmp_path):
    with QuickServer(tmp_path, "--api-key", "sesame", "--rate-limit", "10") as server:
        root = server.client(api_key="sesame")
        (_, admin), (_, rival) = (made_by(server, root, [own]) for own in ("acme.", "rival."))
        shown, fast = made_by(server, admin, ["acme."], rate_limit=1e6)
        _, plain = made_by(server, admin, ["acme."])
        assert shown.rate_limit == 10
        fast.classify_batch("acme.shop", ["hi"] * 1_000)  # The next 100 seconds' worth.
        for client in (admin, fast, plain):
            with pytest.raises(ResourceExhaustedError, match="over its 10 a second"):
                client.list_bots()
        assert rival.list_bots() == []


def test_all_keys_of_a_tenant_have_half_of_the_streams_between_them(tmp_path):
    with QuickServer(tmp_path, "--api-key", "sesame", "--max-streams", "4") as server:
        root = server.client(api_key="sesame")
        admin, website, rival = (
            made_by(server, root, [own])[1] for own in ("acme.", "acme.shop", "rival.")
        )
        with ExitStack() as stack:

            def open_stream(client):
                outbox = queue.SimpleQueue()
                stack.callback(outbox.put, None)
                outbox.put("hi")
                answers = client.stream_classify("none", iter(outbox.get, None))
                stack.callback(answers.close)
                next(answers)

            open_stream(admin)
            open_stream(admin)
            for same_tenant in (website, made_by(server, admin, ["acme.eu."])[1]):
                with pytest.raises(ResourceExhaustedError, match="streams"):
                    open_stream(same_tenant)
            open_stream(rival)


def test_keys_are_capped_and_revoked_ones_make_room(location, monkeypatch):
    monkeypatch.setattr(key_store, "KEYS_PER_TENANT", 2)
    monkeypatch.setattr(key_store, "KEYS_PER_STORE", 4)
    root = Key("root", "", "admin", ("acme.",))

    def add(key_id, *makers):
        made = {"made_by": makers[0].id, "makers": makers} if makers else {}
        store.add(key := replace(root, id=key_id, **made), key_id.encode())
        return key

    with open_database(location) as database:
        store = key_store.KeyStore(database)
        child = add("child", add("root"))
        add("grandchild", child, root)
        with pytest.raises(OverloadedError, match="tenant has made 2 keys"):
            add("third", root)
        store.revoke("child")
        with pytest.raises(UnauthenticatedError):  # As on a replica that has not yet heard.
            add("late", child, root)
        for key_id in ("third", "fourth"):
            add(key_id, root)
        add("rival")
        with pytest.raises(OverloadedError, match="server has 4 keys"):
            add("another")
        assert {key.id for key in store.keys()[1].values()} == {"root", "third", "fourth", "rival"}


def test_logs_metrics_and_the_store_hold_no_text_and_no_key(guarded):
    with guarded.client(api_key=guarded.keys["edit"]) as client:
        client.classify("acme.shop", "a private remark")
    bearer = {"authorization": "Bearer sesame"}
    assert http(guarded, "metrics")[0] == 401
    assert (
        http(guarded, "metrics", None, {"authorization": f"Bearer {guarded.keys['admin']}"})[0]
        == 403
    )
    _, metrics = http(guarded, "metrics", None, bearer)
    assert 'grpc_server_handled_total{grpc_code="OK",grpc_method="Classify"' in metrics
    log = guarded.log.read_text()
    assert {"bot": "acme.shop", "revision": 1}.items() <= json.loads(log.splitlines()[1]).items()
    stored = b"".join(path.read_bytes() for path in guarded.store.parent.glob("bots.db*"))
    for secret in ("private", "sesam", *(key[-48:] for key in guarded.keys.values())):
        assert secret not in log + metrics
        assert secret.encode() not in stored
    assert "acme" not in metrics


def test_once_a_key_has_existed_loopback_needs_one_too(tmp_path):
    with QuickServer(tmp_path) as server:
        env = {"INTENTD_ADDRESS": server.address}
        made = json.loads(
            run_cli("keys", "create", "me", "--role", "admin", "--json", env=env).stdout
        )
        assert "API key" in run_cli("bots", env=env).stderr
        env["INTENTD_API_KEY"] = made["secret"]
        assert made["id"] in run_cli("keys", "list", env=env).stdout
        assert run_cli("keys", "revoke", made["id"], env=env).returncode == 0
    with QuickServer(tmp_path) as server, grpc.insecure_channel(server.address) as channel:
        for key in (None, made["secret"]):
            with server.client(api_key=key) as client, pytest.raises(AuthenticationError):
                client.list_bots()
        assert (
            health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
        )
        assert http(server, "healthz")[0] == 200


@pytest.mark.parametrize("mutual", [False, True])
def test_tls(tmp_path, mutual):
    authority = trustme.CA()
    issued, ours = authority.issue_cert("127.0.0.1"), authority.issue_cert("caller")
    issued.private_key_pem.write_to_path(key := tmp_path / "key.pem")
    issued.cert_chain_pems[0].write_to_path(cert := tmp_path / "cert.pem")
    authority.cert_pem.write_to_path(root := tmp_path / "ca.pem")
    options = ["--tls-key", key, "--tls-cert", cert, *["--tls-client-ca", root] * mutual]
    pems = {"root_certificates": root.read_bytes()}
    context = ssl.create_default_context(cafile=root)
    with QuickServer(tmp_path, *map(str, options)) as server:
        too_little = Tls(**pems) if mutual else False
        with server.client(retries=0, tls=too_little) as weak, pytest.raises(UnavailableError):
            weak.list_bots()
        if mutual:
            with pytest.raises(OSError):  # noqa: PT011
                http(server, "healthz", context=context)
            ours.configure_cert(context)
            pems["private_key"] = ours.private_key_pem.bytes()
            pems["certificate_chain"] = ours.cert_chain_pems[0].bytes()
        assert server.client(tls=Tls(**pems)).list_bots() == []
        assert http(server, "healthz", context=context)[0] == 200
