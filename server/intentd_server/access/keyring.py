"""The API keys that this server knows, in memory, so that they outlast a database outage."""

import asyncio
import hashlib
import hmac
import ipaddress
import secrets
import time
from collections.abc import Callable
from dataclasses import replace

from intentd_server.access.tenants import with_tenants
from intentd_server.domain import limits
from intentd_server.domain.errors import (
    InvalidInputError,
    NotFoundError,
    PermissionDeniedError,
    SetupError,
    UnauthenticatedError,
    quoted,
)
from intentd_server.domain.key import ALL_BOTS, OPERATOR, ROLES, Key
from intentd_server.store.store import Store
from intentd_server.threads import Threads

_NAME_CHARACTERS = 100
_MOST_BOTS = 1_000


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def check_exposure(host: str, api_key: str | None, has_keys: bool) -> None:
    if api_key and not (api_key.isascii() and api_key.isprintable() and " " not in api_key):
        raise SetupError("--api-key must be printable ASCII with no spaces, to fit in a header.")
    if not (api_key or has_keys or is_loopback(host)):
        raise SetupError(
            f"--host {host} lets other machines read and change every bot, so it needs a key. "
            "Set INTENTD_API_KEY to a long random value (`openssl rand -hex 24` makes one)."
        )


class Keyring:
    def __init__(self, store: Store, threads: Threads, api_key: str | None, host: str) -> None:
        self._store = store.keys
        self._shared = store.database.shared
        self._threads = threads
        self._operator = _digest(api_key) if api_key else b""
        self._keys: dict[bytes, Key] = {}
        self._change_sequence: int | None = None
        self._refreshing = asyncio.Lock()
        self._refreshed_from = 0.0
        self._changed = asyncio.Event()
        self.required = bool(api_key) or not is_loopback(host)

    def __len__(self) -> int:
        return len(self._keys)

    def identify(self, authorization: str) -> Key:
        """Give the caller's key, from the value of its authorization header."""
        if not self.required:
            return OPERATOR
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() == "bearer":
            if hmac.compare_digest(digest := _digest(secret), self._operator):
                return OPERATOR
            if (key := self._keys.get(digest)) and not key.revoked:
                return key
        raise UnauthenticatedError(
            "authorization: the API key is missing, wrong or revoked. Pass one as api_key= in the "
            "SDK, as INTENTD_API_KEY to the command line, or as 'authorization: Bearer KEY'."
        )

    async def authenticate(self, authorization: str) -> Key:
        """Also accept a key that another replica has only just made."""
        try:
            return self.identify(authorization)
        except UnauthenticatedError:
            if not (self._shared and authorization):
                raise
        await self.refresh()
        return self.identify(authorization)

    async def watch(self, authorization: str) -> None:
        """Wait for as long as a key stays good, then raise."""
        while self.identify(authorization):
            await self._changed.wait()

    async def refresh(self) -> None:
        asked = time.monotonic()
        async with self._refreshing:
            if self._refreshed_from > asked:  # So a flood of wrong keys shares one query.
                return
            started = time.monotonic()
            if found := await self._threads.read.run(self._store.keys, self._change_sequence):
                self._keys = await self._threads.read.run(with_tenants, found[1])
                self._change_sequence = found[0]
                self.required |= bool(self._keys)
                self._changed.set()
                self._changed.clear()
            self._refreshed_from = started

    async def create(self, wanted: Key, caller: Key) -> tuple[Key, str]:
        _check(wanted)
        key = replace(
            wanted,
            id=secrets.token_hex(6),
            created_at=time.time(),
            rate_limit=min(filter(None, (wanted.rate_limit, caller.rate_limit)), default=None),
            max_bots=min(
                (n for n in (wanted.max_bots, caller.max_bots) if n is not None), default=None
            ),
        )
        if not caller.is_operators:
            key = replace(key, made_by=caller.id, makers=(caller, *caller.makers))
        if not caller.includes(key):
            raise PermissionDeniedError("bots: a new key cannot reach further than your own.")
        secret = f"intentd_{key.id}_{secrets.token_hex(24)}"
        await self._write(self._store.add, key, _digest(secret))
        return key, secret

    async def listed(self, caller: Key) -> list[Key]:
        await self.refresh()
        return [key for key in self._keys.values() if caller.includes(key)]

    async def revoke(self, key_id: str, caller: Key) -> None:
        if key_id not in (key.id for key in await self.listed(caller)):
            raise NotFoundError(f"id: there is no key {quoted(key_id)}. ListKeys shows the ids.")
        await self._write(self._store.revoke, key_id)

    async def _write(self, write: Callable[..., None], *arguments: object) -> None:
        async def job() -> None:
            await self._threads.write.run(write, *arguments)
            await self.refresh()

        # A caller that hangs up must not leave a revoked key working.
        await asyncio.shield(self._threads.detach(job()))


def _digest(secret: str) -> bytes:
    # Our secrets are 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _check(key: Key) -> None:
    limits.check_text(key.name, _NAME_CHARACTERS, "name")
    if key.role not in ROLES:
        raise InvalidInputError(f"role {quoted(key.role)} is not one of {', '.join(ROLES)}.")
    limits.check_range(len(key.bots), _MOST_BOTS, "bots: their count")
    for name in key.bots:
        if name != ALL_BOTS and not limits.BOT_ID.fullmatch(name):
            raise InvalidInputError(
                f"bots: {quoted(name)} is not valid. Give a bot's id, a prefix that ends in a dot "
                "such as 'acme.', or '*' for all bots."
            )
    if key.rate_limit is not None and not 0 < key.rate_limit < float("inf"):
        raise InvalidInputError(f"rate_limit is {key.rate_limit}. Give a number above 0.")
