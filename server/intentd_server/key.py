"""An API key as a value: what it may do, and to which bots."""

from dataclasses import dataclass

ROLES = ("classify", "edit", "admin")
"""Each may do all that the ones before it may."""
ALL_BOTS = "*"


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    role: str
    bots: tuple[str, ...]
    """Bot ids, prefixes that end in a dot, or `ALL_BOTS`."""
    rate_limit: float | None = None
    max_bots: int | None = None
    created_at: float = 0.0
    revoked: bool = False

    def may(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def covers(self, name: str) -> bool:
        """Whether a bot id, or all that a prefix stands for, is within reach."""
        return any(
            own in (name, ALL_BOTS) or (own.endswith(".") and name.startswith(own))
            for own in self.bots
        )

    def includes(self, other: "Key") -> bool:
        return self.may(other.role) and all(map(self.covers, other.bots))


OPERATOR = Key("", "", "admin", (ALL_BOTS,))
"""Whoever has the server's own --api-key, or calls a server that has no keys."""
