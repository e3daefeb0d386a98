"""The latest revision seen of each bot, so that no replica answers from an earlier one."""

import threading
from typing import Any

from intentd.v1 import intent_service_pb2 as pb

# Past this the longest unchanged are forgotten. Every replica has long caught up with those.
_MOST_BOTS = 100_000


class Revisions:
    def __init__(self) -> None:
        self._seen: dict[str, int] = {}
        self._lock = threading.Lock()

    def stamp(self, request: Any) -> None:
        if isinstance(request, pb.ClassifyRequest):
            request.min_revision = self._seen.get(request.bot_id, 0)
        elif isinstance(request, pb.BatchClassifyRequest):
            for message in request.messages:
                self.stamp(message)

    def learn(self, request: Any, response: Any) -> None:
        if isinstance(response, pb.ClassifyResponse):
            self.answered(request, response)
        elif isinstance(response, pb.BatchClassifyResponse):
            for message, outcome in zip(request.messages, response.outcomes, strict=True):
                self.answered(message, outcome.answer)
        elif isinstance(response, pb.DeleteBotResponse):
            self._note(request.bot_id, response.next_revision)
        elif isinstance(response, pb.SetLabelResponse):
            self._note(f"{request.bot_id}@{request.label}", response.min_revision)
        else:
            part = getattr(response, "result", None) or getattr(response, "summary", None)
            if part and "@" not in request.bot_id:
                self._note(request.bot_id, part.revision)

    def answered(self, message: pb.ClassifyRequest, answer: pb.ClassifyResponse) -> None:
        bot, asked, revision = message.bot_id, message.min_revision, answer.revision
        # A label's revision falls with a rollback, so only its moves tell how recent it is.
        if revision == asked or "@" in bot:
            return
        # An earlier revision than was asked for means that the store was restored from a backup.
        if 0 < revision < asked:
            with self._lock:
                if self._seen.get(bot) == asked:
                    del self._seen[bot]
        self._note(bot, revision)

    def _note(self, bot: str, revision: int) -> None:
        with self._lock:
            if revision > self._seen.get(bot, 0):
                self._seen.pop(bot, None)
                self._seen[bot] = revision
                if len(self._seen) > _MOST_BOTS:
                    del self._seen[next(iter(self._seen))]
