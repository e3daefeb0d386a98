"""The RPC that scores a bot."""

from dataclasses import asdict
from functools import cache

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api import convert
from intentd_server.api.convert_entities import spans
from intentd_server.api.decoding import files_of
from intentd_server.api.rules import rpc
from intentd_server.app import Service
from intentd_server.authoring.evaluator import DEFAULT_PRECISION, Evaluation
from intentd_server.domain import limits
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.key import Key
from intentd_server.domain.labeled_text import LabeledText
from intentd_server.evaluation.summary import is_suspect
from intentd_server.formats.draft import ReadOptions
from intentd_server.formats.reading import Upload, read_tests


class EvaluationCalls:
    def __init__(self, service: Service) -> None:
        self._evaluator = service.evaluator
        self._threads = service.threads

    @rpc("edit", heavy=True)
    async def EvaluateBot(self, request: pb.EvaluateBotRequest, key: Key) -> pb.EvaluateBotResponse:
        files = await files_of(request.test_files.inputs)
        tests, candidate = await self._threads.quick.run(_tests_and_candidate, request)
        left_out: list[str] = []
        if request.HasField("test_files"):
            upload = _upload(request, files)
            tests, left_out = await self._threads.sandbox.run(key.root.id, read_tests, upload)
        result = await self._evaluator.evaluate(
            request.bot_id,
            tests,
            candidate,
            request.precision if request.HasField("precision") else DEFAULT_PRECISION,
        )
        lane = self._threads.fit(len(result.messages))
        return await lane.run(_response, result, left_out, cross_validated=not tests)


def _tests_and_candidate(request: pb.EvaluateBotRequest) -> tuple[list[LabeledText], Edit | None]:
    labels, most = request.out_of_domain_labels, limits.INTENTS_PER_BOT
    limits.check_count(len(labels), most, "out_of_domain_labels", "names", "Name fewer.")
    is_out_of_domain = cache(ReadOptions(out_of_domain_labels=("", *labels)).is_out_of_domain)
    tests = [
        LabeledText(
            one.text,
            None if is_out_of_domain(one.intent) else one.intent,
            spans(one.spans),
            tuple(one.allowed_intents.values) if one.HasField("allowed_intents") else None,
            tuple(one.expected_entities),
        )
        for one in request.tests
    ]
    return tests, convert.edit(request.candidate) if request.HasField("candidate") else None


def _upload(request: pb.EvaluateBotRequest, inputs: list[dict[str, bytes]]) -> Upload:
    if request.tests:
        raise InvalidInputError("tests and test_files are both given. Keep one.")
    return Upload(inputs, convert.read_options(request.test_files, request.out_of_domain_labels))


def _response(
    result: Evaluation, left_out: list[str], *, cross_validated: bool
) -> pb.EvaluateBotResponse:
    messages = (
        pb.ScoredMessage(
            text=text,
            expected=answer.gold,
            answered=answer.answer,
            best=answer.best,
            confidence=answer.confidence,
            suspect=is_suspect(answer),
            missed_entities=(pb.Span(**span._asdict()) for span in entities.missed),
            extra_entities=(pb.Span(**span._asdict()) for span in entities.extra),
        )
        for text, answer, entities in result.messages
    )
    return pb.EvaluateBotResponse(
        revision=result.revision,
        cross_validated=cross_validated,
        messages=messages,
        changes=(pb.ChangedAnswer(text=t, before=old, after=new) for t, old, new in result.changes),
        notes=result.notes,
        left_out=left_out,
        entities=(pb.EntityScore(**asdict(score)) for score in result.entities),
        entity_f1=result.entity_f1,
        **asdict(result.summary),
    )
