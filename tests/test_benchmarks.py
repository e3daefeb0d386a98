"""The benchmarks need data and time to run, but a change must not leave one unable to start."""

import pkgutil
from importlib import import_module

import pytest

import benchmarks

# These need the peers' libraries, or matplotlib.
APART = {"peer", "peers", "speed", "speed_peers"}
NAMES = [module.name for module in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")]


@pytest.mark.parametrize("name", [name for name in NAMES if name.split(".")[-1] not in APART])
def test_it_imports_and_says_what_it_is(name):
    assert import_module(name).__doc__
