"""The service and the store in the test's own process, with the fake encoder."""

import asyncio
from unittest import mock

from intentd_server.app import Service, ServiceConfig
from intentd_server.authoring.preparing import Request, prepare
from intentd_server.authoring.write_queue import Target
from intentd_server.domain.content import plain
from intentd_server.domain.edit import Edit
from intentd_server.domain.reference import Reference
from intentd_server.encoders.catalog import BUILT_IN
from intentd_server.serving import encoder_pool
from intentd_server.serving.encoder_pool import EncoderConfig
from intentd_server.store.bot_store import BotStore
from intentd_server.store.receipts import Receipt
from intentd_server.store.store import Store
from tests.conftest import CACHE
from tests.harness.fake_encoder import open_fake_encoder

FIRST = Edit({"greet": plain(("hello", "a private remark"))}, language="en")


def with_service(database, scenario, **options):
    """The service is not started, so nothing runs in the background."""

    async def run():
        config = ServiceConfig(EncoderConfig(BUILT_IN, {}, CACHE), **options)
        service = Service(Store(database), config)
        try:
            await scenario(service)
        finally:
            await service.close()

    with mock.patch.object(encoder_pool, "open_encoder", open_fake_encoder):
        asyncio.run(run())


def adding(*texts, intent="greet"):
    return Edit({intent: plain(texts)}, mode="append")


def write(database, bot_id, edit, before=None):
    """Store an edit with no model. Give the bot as it then stands."""
    store = BotStore(database)
    prepared = prepare(store, before, Request(Target(bot_id), Receipt(), edit)).write
    store.save([prepared])
    return prepared.after


def add_bot(database, bot_id, texts=("hello",), encoder="english"):
    return write(database, bot_id, Edit({"a": plain(texts)}, language="en", encoder=encoder))


def read(database, name):
    return BotStore(database).read(Reference.parse(name)).bot


def scalar(database, sql):
    with database.write() as db:
        return db.exec_driver_sql(sql).scalar()
