"""Fit the judges of a message's parts: `python -m intentd_server.training.turns corpus`.

They learn from the corpus's held-out bots, which no encoder was tuned on: from the turns written
for those bots, and from turns composed of their other messages. The point judge also sees each bot
without some of its intents, or it would take any message on the bot's subject for a request.
"""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import expit

from intentd_server.arrays import STANCES, Floats, Halves
from intentd_server.domain.content import Content
from intentd_server.encoders.cache import exported
from intentd_server.encoders.cached import CachedEncoder
from intentd_server.encoders.catalog import BUILT_IN, default_alias, default_cache
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.onnx_runner import open_exported
from intentd_server.nlu import pipeline
from intentd_server.nlu.answer import Options
from intentd_server.nlu.intents.examples import texts_to_embed
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.model import Model
from intentd_server.nlu.segments import segments_of
from intentd_server.nlu.turns import features, requests, standing
from intentd_server.nlu.turns.judges import JUDGES_FILE, Judge, Judges, prefix
from intentd_server.nlu.turns.parts import Part, Turn
from intentd_server.nlu.turns.reading import read_turn
from intentd_server.training.embedding_cache import EmbeddingCache
from intentd_server.training.written_turns import Dialogue, Labelled, dialogues

# Chosen by cross-validation over bots.
HIDDEN_UNITS = 8
WEIGHT_DECAY = 10.0
WRITTEN_WEIGHT = 3.0


class Case(NamedTuple):
    labelled: Labelled
    turn: Turn
    wanted: frozenset[int]


class Row(NamedTuple):
    features: Sequence[float]
    right: bool
    weight: float


def turns_of(
    model: Model, texts: Sequence[str], encoder: Encoder, cache: EmbeddingCache
) -> Iterator[Turn | None]:
    """Read messages as the pipeline does. A plain one gives None."""
    pieces = (segments_of(model, text, encoder.is_word).texts for text in texts)
    cached = CachedEncoder(encoder, cache.vectors(piece for own in pieces for piece in own))
    embedded = pipeline.embed([pipeline.Question(model, text, Options()) for text in texts], cached)
    for one, readings in zip(embedded, pipeline.read(embedded, [None] * len(texts)), strict=True):
        read = one.question.text, one.segments, one.embeddings, readings
        yield read_turn(model, *read, allowed=None) if one.segments.outline else None


def model_of(content: Content, encoder: Encoder, cache: EmbeddingCache) -> Model:
    weights = MetaWeights.shipped(encoder.manifest.weights_digest)
    assert weights
    vectors: dict[str, Halves] = cache.vectors(texts_to_embed(content))
    return Model.fit(content, "adaptive", vectors, weights)


def cases_of(dialogue: Dialogue, encoder: Encoder, cache: EmbeddingCache) -> Iterator[Case]:
    model = model_of(dialogue.content, encoder, cache)
    turns = turns_of(model, [one.text for one in dialogue.turns], encoder, cache)
    for labelled, turn in zip(dialogue.turns, turns, strict=True):
        if turn and len(turn.clauses) > 1:
            yield Case(
                labelled, turn, frozenset(map(model.intents.labels.__getitem__, labelled.intents))
            )


def fit(cases: Sequence[Case], lacking: Sequence[Case]) -> Judges:
    return Judges(
        _fit([row for case in (*cases, *lacking) for row in _point_rows(case)]),
        _fit([row for case in cases for row in _pair_rows(case)]),
    )


def without_stances(case: Case) -> Case:
    """As an encoder with no stance head would have read it."""

    def blind(part: Part) -> Part:
        return part._replace(stance=(0.0,) * len(STANCES), usual_stance=(0.0,) * len(STANCES))

    turn = case.turn
    parts = {part[:2]: part for part in turn.parts()}
    return case._replace(
        turn=Turn.of(turn.outline, blind(turn.whole), lambda *at: blind(parts[at]))
    )


def _point_rows(case: Case) -> Iterator[Row]:
    turn = case.turn
    if len(case.wanted) > 1 or (turn.whole.accepted and standing.is_simple(turn)):
        return
    for part, row in zip(turn.parts(), features.of_points(turn), strict=True):
        if standing.may_stand(turn, part):
            yield Row(row, part.intent in case.wanted, _weight(case))


def _pair_rows(case: Case) -> Iterator[Row]:
    for pair in requests.pairs(case.turn):
        right = all(case.turn.clauses[place].intent in case.wanted for place in pair)
        yield Row(features.of_pair(case.turn, *pair), right, _weight(case))


def _weight(case: Case) -> float:
    return WRITTEN_WEIGHT if case.labelled.written else 1.0


def _fit(rows: Sequence[Row]) -> Judge:
    """Minimise the log loss, with weight decay, by L-BFGS on standardised features."""
    raw, right, weight = (np.array(column, dtype=np.float64) for column in zip(*rows, strict=True))
    mean, scale = raw.mean(axis=0), np.maximum(raw.std(axis=0), 0.25)
    x, width = (raw - mean) / scale, raw.shape[1]
    bounds = np.cumsum([width, width * HIDDEN_UNITS, HIDDEN_UNITS, HIDDEN_UNITS])

    def unpacked(flat: Floats) -> Judge:
        linear, inner, *rest = np.split(flat, bounds)
        return Judge(linear, inner.reshape(width, HIDDEN_UNITS), *rest)

    def loss(flat: Floats) -> tuple[float, Floats]:
        judge = unpacked(flat)
        hidden = np.tanh(x @ judge.inner + judge.inner_bias)
        odds = x @ judge.linear + hidden @ judge.outer + judge.bias
        error = weight * (expit(odds) - right)
        back = np.outer(error, judge.outer) * (1 - hidden**2)
        slopes = x.T @ error, (x.T @ back).ravel(), back.sum(0), hidden.T @ error, [error.sum()]
        value = weight @ (np.logaddexp(0, odds) - right * odds) + WEIGHT_DECAY * flat @ flat
        return value, np.concatenate(slopes) + 2 * WEIGHT_DECAY * flat

    start = np.random.default_rng(0).normal(0, 0.1, bounds[-1] + 1)
    best = unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x)
    linear, inner = best.linear / scale, best.inner / scale[:, None]
    for_raw = linear, inner, best.inner_bias - mean @ inner, best.outer, best.bias - mean @ linear
    return Judge._make(np.ascontiguousarray(array, dtype=np.float32) for array in for_raw)


def read_cases(bots: Iterable[Dialogue], cache: Path) -> list[Case]:
    encoders: dict[str, Encoder] = {}
    cases: list[Case] = []
    for dialogue in bots:
        if (alias := default_alias(dialogue.language)) not in encoders:
            encoders[alias] = open_exported(asyncio.run(exported(BUILT_IN[alias], cache)))
        cases += cases_of(dialogue, encoders[alias], EmbeddingCache(encoders[alias], cache))
    return cases


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache-dir", type=click.Path(path_type=Path), default=default_cache)
@click.option("--out", type=click.Path(path_type=Path), default=JUDGES_FILE)
def main(corpus: Path, cache_dir: Path, out: Path) -> None:
    bots = list(dialogues(corpus))
    cases, lacking = read_cases(bots, cache_dir), read_cases(map(Dialogue.lacking, bots), cache_dir)
    blind = (list(map(without_stances, own)) for own in (cases, lacking))
    fitted = {prefix(True): fit(cases, lacking), prefix(False): fit(*blind)}
    tensors = {
        f"{kind}.{role}.{name}": array
        for kind, judges in fitted.items()
        for role, judge in judges._asdict().items()
        for name, array in judge._asdict().items()
    }
    save_file(tensors, out)
    click.echo(f"Fitted on {len(cases):,} turns, and wrote {out}.")


if __name__ == "__main__":
    main()
