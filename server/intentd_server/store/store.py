"""The parts of one open store."""

from intentd_server.store.bot_store import BotStore
from intentd_server.store.database import Database
from intentd_server.store.key_store import KeyStore
from intentd_server.store.label_store import LabelStore
from intentd_server.store.retention import Retention
from intentd_server.store.traffic_store import TrafficStore
from intentd_server.store.training_store import TrainingStore
from intentd_server.store.vector_store import VectorStore


class Store:
    def __init__(
        self, database: Database, max_bots: int | None = None, bot_bytes: int | None = None
    ) -> None:
        self.database = database
        self.bots = BotStore(database, max_bots, bot_bytes)
        self.labels = LabelStore(database)
        self.retention = Retention(database)
        self.vectors = VectorStore(database)
        self.trainings = TrainingStore(database)
        self.traffic = TrafficStore(database)
        self.keys = KeyStore(database)
