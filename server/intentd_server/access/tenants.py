"""Which keys belong together."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import accumulate

from intentd_server.domain.key import ALL_BOTS, Key


def with_tenants(keys: Mapping[bytes, Key]) -> dict[bytes, Key]:
    """Fill in each key's `makers` and `tenant`.

    The operator's keys for the same bots are one tenant's, and a single bot counts as the nearest
    prefix that such a key names. Any other key belongs where its maker does.
    """
    by_id = {key.id: key for key in keys.values()}
    named = {name for key in keys.values() if not key.made_by for name in key.bots}

    def nearest_prefix(name: str) -> str:
        prefixes = accumulate(f"{part}." for part in name.split(".")[:-1])
        return max(named.intersection(prefixes), key=len, default=name)

    @cache
    def filled(key_id: str) -> Key:
        key = by_id[key_id]
        if key.made_by in by_id:
            maker = filled(key.made_by)
            return replace(key, makers=(maker, *maker.makers), tenant=maker.tenant)
        if ALL_BOTS in key.bots:  # They say nothing about whose it is.
            return replace(key, tenant=frozenset([ALL_BOTS, key.id]))
        return replace(key, tenant=frozenset(map(nearest_prefix, key.bots)))

    return {digest: filled(key.id) for digest, key in keys.items()}
