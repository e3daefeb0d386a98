"""Cutting a message into the parts that could each be a request."""

import regex

_SENTENCE_END = regex.compile(r"(?<=[.!?;؟।])\s+|(?<=。)")

LONG_MESSAGE_BYTES = 120
MAX_SENTENCES = 8
# Shorter sentences are greetings and thanks, not what a long message is about.
_MIN_SENTENCE_BYTES = 16


def sentences(folded: str) -> list[str]:
    """Give the parts of a long message that could each be its point; none for a short one."""
    if len(folded.encode()) < LONG_MESSAGE_BYTES:
        return []
    parts = [p for p in _SENTENCE_END.split(folded) if len(p.encode()) >= _MIN_SENTENCE_BYTES]
    if len(parts) > MAX_SENTENCES:  # People state their request at the start or the end.
        parts = parts[: MAX_SENTENCES // 2] + parts[-MAX_SENTENCES // 2 :]
    return parts if len(parts) > 1 else []
