"""OpenTelemetry spans, sent in the background to the operator's collector over OTLP/HTTP."""

import os
import time
from collections.abc import Mapping

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, SERVICE_VERSION, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from intentd import __version__
from intentd_server.domain.errors import SetupError

_SERVICE = "intentd.v1.IntentService"
_PATH = "/v1/traces"
# With its retries. A collector that is down holds up a stop by about this long.
_EXPORT_SECONDS = 3


class Spans:
    def __init__(self, endpoint: str) -> None:
        if not endpoint.startswith(("http://", "https://")):
            raise SetupError("Give --otlp-endpoint as a URL, such as http://collector:4318.")
        url = endpoint.rstrip("/").removesuffix(_PATH) + _PATH
        name = os.environ.get("OTEL_SERVICE_NAME") or "intentd"
        resource = Resource.create({SERVICE_NAME: name, SERVICE_VERSION: __version__})
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        exporter = OTLPSpanExporter(url, timeout=_EXPORT_SECONDS)
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("intentd")
        self._propagator = TraceContextTextMapPropagator()

    def add(
        self, method: str, seconds: float, traceparent: str, facts: Mapping[str, str | float]
    ) -> None:
        """For a call that has just ended."""
        end = time.time_ns()
        span = self._tracer.start_span(
            f"{_SERVICE}/{method}",
            self._propagator.extract({"traceparent": traceparent}),
            SpanKind.SERVER,
            {"rpc.service": _SERVICE, "rpc.method": method}
            | {f"intentd.{name}": value for name, value in facts.items()},
            start_time=end - round(seconds * 1e9),
        )
        if "error" in facts:
            span.set_status(StatusCode.ERROR)
        span.end(end)

    def close(self) -> None:
        """Send what is waiting."""
        self._provider.shutdown()
