"""The SDK's `evaluate`. See `_calls`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from intentd._arguments import build, listed, text_list, texts
from intentd._calls import WRITE_SECONDS, Call, Input, Rpc, import_input, upsert_intents
from intentd._errors import InvalidArgumentError
from intentd._evaluation import Evaluation, LabeledText, evaluation
from intentd._examples import Example, span_messages
from intentd.v1 import intent_service_pb2 as pb

Test = tuple[str, str | None] | LabeledText

_PAIRS = "tests must hold (text, intent) pairs. None cross-validates."


def evaluate(
    bot: str,
    tests: Iterable[Test] | Input | None = None,
    *,
    candidate: Mapping[str, Any] | None = None,
    precision: float | None = None,
    out_of_domain_labels: Iterable[str] = (),
) -> Call[Evaluation]:
    """Score a bot on `(text, intent)` pairs or, with none, by cross-validating its own examples.

    A test with entities has an `Example` as its text, and one with a context is a `LabeledText`.
    `tests` may also be a file, as `import_bot` takes one.

    `candidate` holds keyword arguments of `upsert_intents`: the bot is scored as they would leave
    it, and nothing is published. `precision` (0.95) is what the recommended threshold aims for.
    A test whose intent the bot lacks fails, unless `out_of_domain_labels` has that intent.
    """
    rows, files = [], None
    if isinstance(tests, str | os.PathLike | Mapping):
        files = pb.TestFiles(inputs=[import_input(tests)])
    elif tests is not None and not (rows := listed(tests, "tests")):
        raise InvalidArgumentError(_PAIRS)
    request = build(
        pb.EvaluateBotRequest,
        bot_id=bot,
        tests=[_test(row, f"tests[{index}]") for index, row in enumerate(rows)],
        test_files=files,
        candidate=None if candidate is None else next(upsert_intents(bot, **candidate)).request,
        precision=precision,
        out_of_domain_labels=texts(out_of_domain_labels, "out_of_domain_labels"),
    )
    return evaluation((yield Rpc("EvaluateBot", request, bot, WRITE_SECONDS)))


def _test(row: object, place: str) -> pb.LabeledText:
    if isinstance(row, tuple | list) and len(row) == 2:
        row = LabeledText(*row)
    if not isinstance(row, LabeledText):
        raise InvalidArgumentError(_PAIRS)
    return build(
        pb.LabeledText,
        text=row.text,
        intent=row.intent,
        spans=span_messages(row.text.spans, place) if isinstance(row.text, Example) else None,
        allowed_intents=text_list(row.allowed_intents, f"{place}.allowed_intents"),
        expected_entities=texts(row.expected_entities, f"{place}.expected_entities"),
    )
