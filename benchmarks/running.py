"""Teaching a task to a server and scoring its answers, all through the SDK."""

from collections.abc import Iterable, Sequence
from uuid import uuid4

from benchmarks.datasets import Task
from intentd import Client, IntentdError, Result
from intentd_server.domain.limits import MESSAGES_PER_BATCH
from intentd_server.evaluation.metrics import Judged


def teach(client: Client, task: Task, encoder: str | None, method: str | None) -> str:
    """Create a bot under a new id, so that no bot of the server's owner is touched."""
    bot = f"benchmark.{uuid4().hex[:12]}"
    client.upsert_intents(
        bot,
        task.intents,
        descriptions=task.descriptions,
        language=task.language,
        encoder=encoder,
        method=method,
    )
    return bot


def ask(client: Client, bot: str, task: Task) -> list[Result]:
    results = []
    for start in range(0, len(task.messages), MESSAGES_PER_BATCH):
        rows = task.messages[start : start + MESSAGES_PER_BATCH]
        for result in client.classify_batch(bot, [text for text, _ in rows], top_k=10):
            if isinstance(result, IntentdError):
                raise result
            results.append(result)
    return results


def judged(task: Task, results: Sequence[Result]) -> list[Judged]:
    found = []
    for (_, gold), result in zip(task.messages, results, strict=True):
        # Each method is scored on the quantity that it rejects by.
        in_domain = sum(candidate.confidence for candidate in result.ranking)
        novelty = result.psi if result.method == "prototype" else -in_domain
        best = result.ranking[0].intent
        found.append(Judged(gold, best, not result.out_of_domain, result.confidence, novelty))
    return found


def judge(client: Client, bot: str, task: Task) -> list[Judged]:
    return judged(task, ask(client, bot, task))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """Markdown, with the first `labels` columns aligned left and the figures right."""
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def percent(value: float) -> str:
    return "–" if value != value else f"{100 * value:.1f}"
