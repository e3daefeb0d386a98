import random

from intentd_server.encoders.quicker import Quicker


def share_of_way_1(quicker, costs, runs, seed=0):
    """Runs vary by a tenth, the first after a change is cold, and one in fifty meets a pause."""
    noise, ways = random.Random(seed), [quicker.way]
    for _ in range(runs):
        cost = costs[quicker.way] * noise.uniform(0.9, 1.1) * (1 + (quicker.way != ways[-1]))
        ways.append(quicker.way)
        quicker.took(cost * (30 if noise.random() < 0.02 else 1))
    return sum(ways[1:]) / runs


def test_the_quicker_way_gets_nearly_all_runs():
    for seed in range(10):
        assert share_of_way_1(Quicker(), (1, 0.7), 2_000, seed) > 0.85
        assert share_of_way_1(Quicker(), (1, 1.5), 2_000, seed) < 0.15


def test_a_way_that_turns_slow_is_left_at_once_and_taken_up_when_it_recovers():
    quicker = Quicker()
    share_of_way_1(quicker, (1, 0.7), 300)
    assert share_of_way_1(quicker, (1, 3), 100) < 0.1
    share_of_way_1(quicker, (1, 0.7), 600)
    assert share_of_way_1(quicker, (1, 0.7), 500) > 0.85


def test_a_cold_first_run_does_not_count():
    quicker = Quicker()
    quicker.took(10)
    assert share_of_way_1(quicker, (1, 0.7), 250) > 0.85
