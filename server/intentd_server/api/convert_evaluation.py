"""An evaluation as a protobuf message."""

from dataclasses import asdict

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.authoring.evaluator import Evaluation
from intentd_server.evaluation.summary import is_suspect


def evaluation(result: Evaluation, *, cross_validated: bool) -> pb.EvaluateBotResponse:
    messages = (
        pb.ScoredMessage(
            text=text,
            expected=answer.gold,
            answered=answer.answer,
            best=answer.best,
            confidence=answer.confidence,
            suspect=is_suspect(answer),
        )
        for text, answer in result.messages
    )
    return pb.EvaluateBotResponse(
        revision=result.revision,
        cross_validated=cross_validated,
        messages=messages,
        changes=(pb.ChangedAnswer(text=t, before=old, after=new) for t, old, new in result.changes),
        notes=result.notes,
        **asdict(result.summary),
    )
