import asyncio
import json
import os
import shutil
import ssl
import string
import subprocess
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener
from uuid import uuid4

import pytest
from hypothesis import settings

from intentd_server.encoders.cache import exported
from intentd_server.encoders.catalog import BUILT_IN, default_cache
from intentd_server.encoders.onnx_runner import open_exported
from tests.harness.forked import run_forked
from tests.harness.postgres import LocalPostgres, postgres_programs
from tests.harness.server import COMMAND, LocalServer, environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CACHE = default_cache()
ROOT = Path(__file__).parents[1]
TYPESCRIPT = ROOT / "client/typescript"
UNUSED_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # The default one is slow to make.
SHOP = {
    "track_order": ["where is my order", "has my parcel shipped", "track my delivery"],
    "refund": ["I want my money back", "can I get a refund", "return this and repay me"],
    "opening_hours": ["when do you open", "what time do you close", "are you open on sunday"],
}
# The longest files, which start first so that no worker is left alone with one at the end.
LONGEST = "meta_train", "sequences", "console", "replicas", "capsule", "other_clients", "docs"


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not any(name in item.nodeid.partition("::")[0] for name in LONGEST))


def need(found, what):
    """Skip a test for want of a program, but not in CI, which installs them all."""
    if not found:
        (pytest.fail if os.environ.get("TEST_EVERYTHING") else pytest.skip)(f"needs {what}")
    return found


@pytest.fixture(scope="session")
def postgres():
    need(postgres_programs(), "PostgreSQL")
    with LocalPostgres() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """An empty store of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "bots.db")
    return request.getfixturevalue("postgres").new_database()


def need_node():
    need(shutil.which("node") and (TYPESCRIPT / "dist").exists(), "Node, and `make typescript`")


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with LocalServer(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with server.client() as connected:
        yield connected


@pytest.fixture
def bot():
    """An id that no other test uses."""
    return f"bot-{uuid4().hex[:8]}"


@pytest.fixture
def shop(client, bot):
    client.upsert_intents(bot, SHOP, language="en")
    return bot


@pytest.fixture(scope="session")
def english():
    return open_exported(asyncio.run(exported(BUILT_IN["english"], CACHE)))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of an untrained sentence-transformers model that reads letter by letter."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    raw, folder = tmp_path_factory.mktemp("raw"), tmp_path_factory.mktemp("tiny")
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, "cat", "dog", "owl"]
    pieces += [f"##{letter}" for letter in letters]
    BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(raw)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "max_position_embeddings": 64}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=1, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(raw)
    SentenceTransformer(str(raw), device="cpu").save(str(folder))
    return folder


@pytest.fixture(scope="session")
def tiny_options(tiny_model, tmp_path_factory):
    """Options that offer the tiny model as `tiny`, with a cache of its own."""
    cache = tmp_path_factory.mktemp("cache")
    return "--add-encoder", f"tiny={tiny_model}", "--cache-dir", str(cache)


def run_cli(*arguments, env=None, stdin="", fresh=False):
    """`fresh` starts a new interpreter, with its own imports, hash seed and exit."""
    if not fresh:
        return run_forked(arguments, environment(env), stdin)
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=environment(env), timeout=600
    )


def http(server, path, body=None, headers=(), context=None, timeout=120):
    """GET, or POST a body. Give the status, and the answer as JSON if it is that."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    request = Request(
        server.url + path, data, {"Content-Type": "application/json", **dict(headers)}
    )
    try:
        response = build_opener(ProxyHandler({}), HTTPSHandler(context=context or UNUSED_TLS)).open(
            request, timeout=timeout
        )
    except HTTPError as error:
        response = error
    with response:
        text = response.read().decode()
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.loads(text) if is_json else text
