"""Compiling the loops, or reading them from numba's cache, before any caller waits for that."""

from intentd_server.domain.bot import DEFAULT_METHOD
from intentd_server.domain.content import Content
from intentd_server.encoders.encoder import Encoder
from intentd_server.nlu.answer import Options
from intentd_server.nlu.entities import warming
from intentd_server.nlu.intents.examples import texts_to_embed
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.model import Model
from intentd_server.nlu.pipeline import answer


def warm_up(encoder: Encoder, weights: MetaWeights) -> None:
    content = Content.of({"open": ["open the door"], "close": ["shut it"]})
    texts = texts_to_embed(content)
    vectors = dict(zip(texts, encoder.vectors(texts), strict=True))
    model = Model.fit(content, DEFAULT_METHOD, vectors, weights)
    answer(model, ["open up"], Options(), encoder.on_two_threads)
    warming.warm_up(encoder)
