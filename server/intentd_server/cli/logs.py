"""The log's formats. Neither shows an exception's own text, which could quote a user's."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any


class _Text(logging.Formatter):
    def formatException(self, info: Any) -> str:
        lines, error = [], info[1]
        while error:
            lines += [f"{type(error).__name__} at:\n", *traceback.format_tb(error.__traceback__)]
            error = error.__cause__
        return "".join(lines).rstrip()


class _Json(_Text):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def start_logging(kind: str = "text") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Json() if kind == "json" else _Text("%(asctime)s %(levelname)s %(message)s")
    )
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("intentd_server").setLevel(logging.INFO)
