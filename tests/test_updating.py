"""A model that is updated, against one that is fitted anew."""

import random

import numpy as np
import pytest

from intentd_server.domain.content import Content, Intent, plain
from intentd_server.nlu.answer import Options
from intentd_server.nlu.intents.examples import Examples, texts_to_embed
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.intents.updating import lacking, touched
from intentd_server.nlu.model import Model
from intentd_server.nlu.pipeline import answer

THINGS = ("card", "loan", "order", "flight", "ticket", "room", "phone", "policy", "bike", "table")
FRAMES = {
    "cancel": ("cancel my {}", "stop the {}", "call off this {}"),
    "price": ("how much is a {}", "price of the {}", "{} cost"),
    "status": ("where is my {}", "any news on the {}", "track this {}"),
}
INTENTS = {f"{n}_{t}": [f.format(t) for f in own] for n, own in FRAMES.items() for t in THINGS}
MESSAGES = [f"{start} {t}" for start in ("I want to cancel the", "what about my") for t in THINGS]


@pytest.fixture(autouse=True)
def small_bots_too(monkeypatch):
    monkeypatch.setattr("intentd_server.nlu.intents.model._UPDATED_FROM", 10)


@pytest.fixture(scope="module")
def bots(english):
    weights, known = MetaWeights.shipped(english.manifest.weights_digest), {}

    def vectors(texts):
        new = [text for text in texts if text not in known]
        known.update(zip(new, english.vectors(new), strict=True))
        return {text: known[text] for text in texts}

    def fit(content, method="adaptive"):
        return Model.fit(content, method, vectors(texts_to_embed(content)), weights)

    def update(model, content):
        return model.updated(content, vectors(model.lacks(content)))

    return fit, update, lambda model, texts: answer(model, texts, Options(), english)


def edited(content, rng):
    intents, name = dict(content.intents), rng.choice(list(content.intents))
    old, other = intents[name], rng.choice(list(intents))
    match rng.randrange(7):
        case 0:
            intents[name] = Intent(old.examples + plain([rng.choice(MESSAGES) + " please"]))
        case 1 if len(old.examples) > 1:
            intents[name] = Intent(old.examples[1:])
            intents[other] = Intent(tuple({*intents[other].examples, old.examples[0]}))
        case 2:
            del intents[name]
        case 3:
            intents[f"a_{name}"] = intents.pop(name)
        case 4:
            intents[name] = Intent(old.examples, description=f"All about the {rng.choice(THINGS)}")
        case 5:
            intents["zebra"] = Intent(plain(["zebra", "show me a striped horse"]))
        case _:
            return Content(intents, (rng.choice(MESSAGES),))
    return Content(intents, content.out_of_domain)


@pytest.mark.parametrize(("seed", "method"), [(0, "adaptive"), (1, "adaptive"), (2, "prototype")])
def test_after_any_edits_it_answers_nearly_as_a_full_fit_does(bots, seed, method):
    (fit, update, ask), rng = bots, random.Random(seed)
    content = Content.of(INTENTS)
    model = fit(content, method)
    for _ in range(12):
        content = edited(content, rng)
        model = update(model, content)
    assert not model.intents.settled
    taught = [text for text, _ in content.rows()]
    assert [one.intent for one in ask(model, taught)] == [
        one.intent for one in ask(fit(content, method), taught)
    ]
    pairs = zip(ask(model, MESSAGES), ask(fit(content, method), MESSAGES), strict=True)
    assert np.mean([abs(ours.confidence - full.confidence) for ours, full in pairs]) < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_changed_examples_are_those_of_the_new_content(seed):
    def vectors(texts):
        return {t: np.random.default_rng([*t.encode()]).random(48).astype("f2") for t in texts}

    rng, content = random.Random(seed), Content.of(INTENTS)
    examples = Examples.of(content, vectors(texts_to_embed(content)), 8)
    for _ in range(40):
        last, before, content = content, examples, edited(content, rng)
        new = vectors(lacking(last, content, 1_000))
        examples, change = before.changed(content, touched(last, content), new)
        anew = Examples.of(content, vectors(texts_to_embed(content)), 8)
        written = slice(anew.written)
        assert examples.texts[written] == anew.texts[written]
        assert np.array_equal(examples.labels[written], anew.labels[written])
        assert np.array_equal(examples.sums, anew.sums)
        own = vectors(examples.texts)
        assert np.array_equal(examples.vectors[:], [own[text] for text in examples.texts])
        kept = np.flatnonzero(change.rows >= 0)
        assert [before.texts[n] for n in kept] == [examples.texts[n] for n in change.rows[kept]]
        assert sorted([*change.rows[kept], *change.added]) == list(range(len(examples.texts)))


def test_a_new_example_reaches_its_paraphrases_and_a_removed_one_leaves_nothing(bots):
    fit, update, ask = bots
    model, asked = fit(Content.of(INTENTS)), ["could I get an invoice for my tax return"]
    more = INTENTS | {"price_bike": [*INTENTS["price_bike"], "I need an invoice for my tax return"]}
    taught = update(model, Content.of(more))
    assert [ask(one, asked)[0].intent for one in (model, taught)] == [None, "price_bike"]
    assert ask(update(taught, Content.of(INTENTS)), asked)[0].intent is None


def test_new_yes_and_no_intents_are_read_as_such_at_once(bots):
    fit, update, _ = bots
    replies = {"agree": ["yes", "sure", "yes please"], "refuse": ["no", "nope", "no thanks"]}
    content = Content.of(INTENTS | replies)
    updated = update(fit(Content.of(INTENTS)), content)
    assert updated.intents.replies.tolist() == fit(content).intents.replies.tolist()


def test_a_large_change_takes_a_full_fit(bots):
    model = bots[0](Content.of(INTENTS))
    assert model.lacks(Content.of({f"x{name}": own for name, own in INTENTS.items()})) is None
    assert model.lacks(Content.of(INTENTS | {"new_one": ["hello"]})) == ["hello", "new one"]
