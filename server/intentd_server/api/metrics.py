"""Prometheus metrics. No label holds a bot's id, a key or any text."""

import time
from functools import cache

import grpc
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from intentd_server.api.gateway import SERVICE, Gateway, Method
from intentd_server.app import Service

_LABELS = "grpc_type", "grpc_service", "grpc_method"
_SECONDS = 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60
# Written out, since prometheus_client would add `_total` to the name that dashboards use.
_UNCAPTURED = b"""\
# HELP intentd_uncaptured_messages Lost to a slow store.
# TYPE intentd_uncaptured_messages counter
intentd_uncaptured_messages %d
"""


class MethodMetrics:
    """Those of one RPC, under the names that gRPC dashboards expect. HTTP calls count too."""

    def __init__(self, metrics: "Metrics", method: Method) -> None:
        labels = "bidi_stream" if method.streams else "unary", SERVICE.full_name, method.name
        self._started = metrics.started.labels(*labels)
        self._seconds = metrics.seconds.labels(*labels)
        self._handled = cache(lambda code: metrics.handled.labels(*labels, _code_name(code)))
        self.received = metrics.received.labels(*labels)
        self.sent = metrics.sent.labels(*labels)

    def begin(self) -> float:
        self._started.inc()
        return time.perf_counter()

    def end(self, began: float, code: grpc.StatusCode) -> None:
        self._seconds.observe(time.perf_counter() - began)
        self._handled(code).inc()


def _code_name(code: grpc.StatusCode) -> str:
    special = {"OK": "OK", "CANCELLED": "Canceled"}
    return special.get(code.name) or code.name.title().replace("_", "")


class Metrics:
    def __init__(self, service: Service, gateway: Gateway) -> None:
        self._registry = registry = CollectorRegistry()
        self._recorder = service.recorder
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *more: str) -> Counter:
            return Counter(f"grpc_server_{name}", about, _LABELS + more, registry=registry)

        self.started = counter("started", "RPCs started.")
        self.handled = counter("handled", "RPCs completed.", "grpc_code")
        self.received = counter("msg_received", "Stream messages received.")
        self.sent = counter("msg_sent", "Stream messages sent.")
        self.seconds = Histogram(
            "grpc_server_handling_seconds",
            "RPC latency.",
            _LABELS,
            registry=registry,
            buckets=_SECONDS,
        )
        self.of = {name: MethodMetrics(self, method) for name, method in gateway.methods.items()}

        def store_up() -> bool:
            return service.follower is None or service.follower.connected

        for name, about, read in (
            (
                "queued_messages",
                "Messages waiting for a thread.",
                lambda: service.classifier.queue.depth,
            ),
            ("open_streams", "Streams that are open.", lambda: gateway.streams.taken),
            ("loaded_bots", "Bots in memory.", lambda: len(service.loaded)),
            (
                "loaded_bot_bytes",
                "Their size, against --bot-memory.",
                lambda: service.loaded.nbytes,
            ),
            ("store_up", "Whether the last poll of PostgreSQL worked.", store_up),
        ):
            Gauge(f"intentd_{name}", about, registry=registry).set_function(read)

    def text(self) -> bytes:
        return generate_latest(self._registry) + _UNCAPTURED % self._recorder.dropped
