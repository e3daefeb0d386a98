"""The TypeScript SDK's own tests, the live chat, Go, and other makers' tools, on a real server."""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

import aiohttp
import trustme

from tests.conftest import ROOT, TYPESCRIPT, need, need_node
from tests.harness.server import QuickServer, environment

DEBIAN_GO_LIBRARIES = Path("/usr/share/gocode")


def output(*command, **options):
    return subprocess.check_output(command, text=True, timeout=300, **options)


def buf():
    return need(shutil.which("buf", path=Path(sys.executable).parent), "buf, from `make lint`")


def test_the_typescript_sdk_against_a_mock():
    need_node()
    assert "# fail 0" in output(
        "node", "--test-reporter=tap", TYPESCRIPT / "dist/test/client.test.js"
    )


def test_the_typescript_sdk_over_mutual_tls(tmp_path):
    need_node()
    authority = trustme.CA()
    authority.cert_pem.write_to_path(root := tmp_path / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(
        own := tmp_path / "own.pem"
    )
    options = "--tls-key", own, "--tls-cert", own, "--tls-client-ca", root
    script = """
        import { readFileSync as read } from "node:fs";
        import { Client } from "intentd";
        const [address, root, own] = process.argv.slice(1);
        const [rootCertificates, pair] = [read(root), read(own)];
        const tls = { rootCertificates, privateKey: pair, certificateChain: pair };
        const client = new Client(address, { tls });
        await client.importBot("cafe", ["../../examples/cafe.yaml"]);
        console.log((await client.waitUntilTrained("cafe")).intentCount);
        client.close();
    """
    with QuickServer(tmp_path, *map(str, options)) as server:
        address = server.address.replace("127.0.0.1", "localhost")
        assert (
            output("node", "--input-type=module", "-e", script, address, root, own, cwd=TYPESCRIPT)
            == "9\n"
        )


def test_the_live_chat_answers_each_visitor_asks_back_and_hands_off(server, client):
    need_node()

    async def chat(url):
        async with (
            aiohttp.ClientSession() as web,
            web.ws_connect(url) as one,
            web.ws_connect(url) as two,
        ):
            await one.send_str("how late are you open")
            await two.send_str("who wrote Hamlet")
            assert "every day" in (await one.receive_json(timeout=30))["text"]
            assert (await two.receive_json(timeout=30))["handOff"]

            torn = {name: ["about my table"] for name in ("book_table", "cancel_booking")}
            await asyncio.to_thread(client.upsert_intents, "live-chat", torn, mode="append")
            await one.send_str("about my table")
            choices = {
                c["title"]: c["text"] for c in (await one.receive_json(timeout=30))["choices"]
            }
            await one.send_str(choices["cancel a booking"])
            assert "which name" in (await one.receive_json(timeout=30))["text"]

    env = environment({"INTENTD_ADDRESS": server.address, "PORT": "0"})
    command = "node", ROOT / "examples/live-chat/server.js"
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            asyncio.run(chat(process.stdout.readline().split()[-1]))
        finally:
            process.terminate()


def test_a_generated_go_client(server, tmp_path):
    need((DEBIAN_GO_LIBRARIES / "src/google.golang.org/grpc").exists(), "Debian's Go packages")
    example = shutil.copytree(ROOT / "examples/go", tmp_path / "src/intentd")
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    output(buf(), "generate", cwd=example)
    go = {"GO111MODULE": "off", "GOPATH": f"{tmp_path}:{DEBIAN_GO_LIBRARIES}", "CGO_ENABLED": "0"}
    env = environment(go | {"INTENTD_ADDRESS": server.address})
    printed = output("go", "run", ".", "refund please", "who wrote Hamlet", cwd=example, env=env)
    assert printed == "refund please -> refund\nwho wrote Hamlet -> out of domain\n"


def test_grpcurl_through_reflection(server, shop):
    need(shutil.which("grpcurl"), "grpcurl")
    request = json.dumps({"bot_id": shop, "text": "refund please"})
    call = (
        "grpcurl",
        "-plaintext",
        "-d",
        request,
        server.address,
        "intentd.v1.IntentService/Classify",
    )
    assert json.loads(output(*call))["intent"] == "refund"


def test_the_connect_protocol_as_its_makers_client_speaks_it(server, shop):
    call = (
        buf(),
        "curl",
        "--schema",
        ROOT / "proto",
        f"{server.url}intentd.v1.IntentService/Classify",
    )
    answer = output(*call, "-d", json.dumps({"botId": shop, "text": "refund please"}))
    assert json.loads(answer)["intent"] == "refund"
    refused = subprocess.run([*call, "-d", '{"botId": "none"}'], capture_output=True, text=True)
    assert json.loads(refused.stderr)["code"] == "not_found"
