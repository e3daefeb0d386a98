"""An API key as a value: what it may do, and to which bots."""

from dataclasses import dataclass, field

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
    made_by: str = ""
    """The id of the tenant's key that made it; empty if the operator did."""
    makers: tuple["Key", ...] = field(default=(), repr=False, compare=False)
    """That key, its maker and so on. Their limits bind this key too."""
    tenant: frozenset[str] = frozenset()
    """Equal for the keys that have one share of the server between them."""

    @property
    def root(self) -> "Key":
        """The key that the operator made, from which this one descends."""
        return self.makers[-1] if self.makers else self

    @property
    def is_operators(self) -> bool:
        """Whether nothing bounds it, so that the keys it makes stand on their own."""
        unlimited = self.rate_limit is None and self.max_bots is None
        return ALL_BOTS in self.bots and unlimited and not self.made_by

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
