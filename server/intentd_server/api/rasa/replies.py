"""Answers in the shape that Rasa's dialogue engine reads."""

from collections.abc import Sequence
from typing import Any

from google.protobuf.json_format import MessageToDict

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api.rasa.payloads import Payload

Json = dict[str, Any]

FALLBACK = "nlu_fallback"


def from_answer(text: str, answer: pb.ClassifyResponse) -> Json:
    ranking = [(one.intent, one.confidence) for one in answer.ranking]
    if answer.out_of_domain:
        # The two-stage fallback offers the second entry, which must not be what was just declined.
        ranking = [(name, own) for name, own in ranking if name != answer.refused_intent]
        rest = 1 - sum(confidence for _, confidence in ranking)
        ranking.insert(0, (FALLBACK, max(rest, 1 - rest)))
    entities = [_entity(one) for one in answer.entities]
    return _reply(text, ranking, entities)


def from_payload(text: str, payload: Payload) -> Json:
    entities = [one | _provenance(1.0) for one in payload.entities]
    return _reply(text, [(payload.name, payload.confidence)], entities)


def _reply(text: str, ranking: Sequence[tuple[str, float]], entities: list[Json]) -> Json:
    """`faq/pets` is to Rasa the intent `faq`, with a response that its selector chose."""
    totals: dict[str, float] = {}
    responses: dict[str, list[tuple[str, float]]] = {}
    for name, confidence in ranking:
        base, *rest = name.split("/")
        if base and len(rest) == 1 and rest[0]:
            responses.setdefault(base, []).append((name, confidence))
        else:
            base = name
        totals[base] = min(totals.get(base, 0.0) + confidence, 1.0)
    # The verdict stays first, although the FAQs behind it may add up to more.
    first, *others = ({"name": name, "confidence": total} for name, total in totals.items())
    others.sort(key=lambda one: -totals[str(one["name"])])
    reply: Json = {
        "text": text,
        "intent": first,
        "intent_ranking": [first, *others],
        "entities": entities,
    }
    if responses:
        selected = {base: _selection(own, totals[base]) for base, own in responses.items()}
        reply["response_selector"] = {**selected, "all_retrieval_intents": list(responses)}
    return reply


def _selection(responses: Sequence[tuple[str, float]], total: float) -> Json:
    ranking: list[Json] = [
        {"intent_response_key": name, "confidence": total and confidence / total}
        for name, confidence in responses
    ]
    return {
        "response": ranking[0] | {"utter_action": f"utter_{responses[0][0]}"},
        "ranking": ranking,
    }


def _entity(entity: pb.Entity) -> Json:
    found = {"entity": entity.type, "start": entity.start, "end": entity.end}
    # An empty role would stop a slot from filling.
    role = {"role": entity.role, "confidence_role": entity.confidence} if entity.role else {}
    value = _with_integers(MessageToDict(entity.value))
    return {**found, "value": value, "text": entity.text, **role, **_provenance(entity.confidence)}


def _provenance(confidence: float) -> Json:
    # Rasa and Opsdroid read `confidence_entity`; Botium, Rhasspy and Tock read `confidence`.
    return {"extractor": "intentd", "confidence_entity": confidence, "confidence": confidence}


def _with_integers(value: Any) -> Any:
    """Protobuf has only floats, and a response should say "2 people", not "2.0 people"."""
    if isinstance(value, dict):
        return {key: _with_integers(own) for key, own in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
