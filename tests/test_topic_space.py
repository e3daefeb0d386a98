"""Meta-training the space in which requests meet descriptions."""

import numpy as np
import pytest

from intentd_server.arrays import unit
from intentd_server.text.folding import name_phrase
from intentd_server.training.special_bots import Route
from intentd_server.training.topic_space import topic_space

WIDTH = 8


def routes_in_two_styles(count, rng):
    """A description has its requests' topic, but with the last axes reversed."""
    flip, routes, vectors = np.array([1] * 5 + [-1] * 3), [], {}
    for number in range(count):
        route = Route(f"tool{number}", [f"about {number}"], [f"ask {number} {n}" for n in range(3)])
        topic = rng.normal(size=WIDTH)
        vectors |= {text: topic + rng.normal(0, 0.1, WIDTH) for text in route.requests}
        vectors |= dict.fromkeys([name_phrase(route.name), *route.descriptions], topic * flip + 1)
        routes.append(route)
    return routes, vectors


@pytest.mark.parametrize("seed", [0, 1])
def test_requests_find_descriptions_that_the_space_never_saw(seed):
    routes, vectors = routes_in_two_styles(200, np.random.default_rng(seed))
    seen, unseen = routes[:150], routes[150:]
    asked = np.array([vectors[route.requests[0]] for route in unseen])
    described = np.array([vectors[route.descriptions[0]] for route in unseen])

    def found(asked, described):
        return ((unit(asked) @ unit(described).T).argmax(axis=1) == np.arange(len(asked))).mean()

    maps, origins = topic_space(seen, vectors, WIDTH, seed)
    assert found(asked, described) < 0.2
    # The whitening that both maps start from finds under a third.
    assert found(asked @ maps[0] - origins[0], described @ maps[1] - origins[1]) > 0.55
    np.testing.assert_array_equal(topic_space(seen, vectors, WIDTH, seed)[0], maps)
