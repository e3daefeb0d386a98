"""The Python SDK for intentd: teach a bot a few examples per intent, then classify messages."""

from intentd._async_client import AsyncClient
from intentd._channel import Tls
from intentd._client import Client
from intentd._errors import (
    AuthenticationError,
    ConflictError,
    DeadlineExceededError,
    IntentdError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    ServerError,
    UnavailableError,
)
from intentd._evaluation import (
    ChangedAnswer,
    Confusion,
    Evaluation,
    IntentScore,
    OperatingPoint,
    ScoredMessage,
)
from intentd._files import read_files
from intentd._values import (
    Bot,
    BotSummary,
    BotWarning,
    Candidate,
    EncoderInfo,
    Message,
    Neighbor,
    Result,
    ServerInfo,
    WriteResult,
)

__all__ = [
    "AsyncClient",
    "AuthenticationError",
    "Bot",
    "BotSummary",
    "BotWarning",
    "Candidate",
    "ChangedAnswer",
    "Client",
    "ConflictError",
    "Confusion",
    "DeadlineExceededError",
    "EncoderInfo",
    "Evaluation",
    "IntentScore",
    "IntentdError",
    "InvalidArgumentError",
    "Message",
    "Neighbor",
    "NotFoundError",
    "OperatingPoint",
    "ResourceExhaustedError",
    "Result",
    "ScoredMessage",
    "ServerError",
    "ServerInfo",
    "Tls",
    "UnavailableError",
    "WriteResult",
    "read_files",
]
