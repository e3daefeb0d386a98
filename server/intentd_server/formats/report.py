"""The account of what an import left out or changed, with one line for each kind of thing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from intentd_server.domain.errors import quoted

_NAMES_SHOWN = 30
_NOTES_OF_A_KIND = 3
_LINE_CHARACTERS = 4_096


class Report:
    """Every interface shows its lines as they are, so they name no flag or keyword."""

    def __init__(self) -> None:
        self._listed: dict[str, dict[str, None]] = defaultdict(dict)
        self._notes: dict[str, dict[str, None]] = defaultdict(dict)

    def leave_out(self, what: str, names: Iterable[object]) -> None:
        self.list_under(f"Left out {what}", names)

    def list_under(self, heading: str, names: Iterable[object]) -> None:
        self._listed[heading].update(dict.fromkeys(map(str, names)))

    def note(self, kind: str, message: str) -> None:
        """Past the first few, the notes of a kind are only counted: "And 7 more <kind>."."""
        self._notes[kind][message] = None

    def lines(self) -> list[str]:
        lines = [f"{head}: {listing([*names])}." for head, names in self._listed.items() if names]
        for kind, notes in self._notes.items():
            lines += [*notes][:_NOTES_OF_A_KIND]
            if len(notes) > _NOTES_OF_A_KIND:
                lines[-1] += f" And {len(notes) - _NOTES_OF_A_KIND:,} more {kind}."
        return [line[:_LINE_CHARACTERS] for line in lines]


def listing(names: Sequence[str]) -> str:
    """Give the count, and the first few."""
    shown = ", ".join(map(quoted, names[:_NAMES_SHOWN]))
    return f"{len(names):,} ({shown}{', …' * (len(names) > _NAMES_SHOWN)})"
