"""Where and how a server listens."""

import ssl
from dataclasses import dataclass
from pathlib import Path

from intentd_server.domain.errors import SetupError

DEFAULT_HTTP_PORT = 8080


@dataclass(frozen=True)
class Tls:
    """PEM files."""

    key: Path
    certificate: Path
    client_ca: Path | None = None
    """With it, a caller needs a certificate that it has signed."""

    def context(self) -> ssl.SSLContext:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate, self.key, password=lambda: "")
            if self.client_ca:
                context.load_verify_locations(self.client_ca)
                context.verify_mode = ssl.CERT_REQUIRED
        except OSError as error:
            raise SetupError(
                f"Cannot use the TLS files ({error}). --tls-key and --tls-cert must be a PEM pair "
                "with no password, and --tls-client-ca a PEM certificate."
            ) from error
        return context


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    http_port: int | None
    """None is the default port if that is free, and otherwise any."""
    tls: Tls | None = None

    def address(self, port: int) -> str:
        return f"[{self.host.strip('[]')}]:{port}" if ":" in self.host else f"{self.host}:{port}"
