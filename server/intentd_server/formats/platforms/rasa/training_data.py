"""What Rasa's three syntaxes have in common."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from intentd_server.domain.content import Example
from intentd_server.formats import markup
from intentd_server.formats.annotations import Part, substituted
from intentd_server.formats.draft import Draft
from intentd_server.formats.source import Source

# Of one synonym. It is copied to each, so a file could otherwise multiply it without bound.
_MAX_OWNERS = 10


class TrainingData:
    """Gathers synonyms, lookup tables and regexes: only the examples say whose they are."""

    def __init__(self, draft: Draft, files: Sequence[Source]) -> None:
        self.draft = draft
        self.ignores_case = False
        """In regexes. The featurizer minds case by default, and the extractor does not."""
        self.entries: dict[str, dict[str, list[str]]] = {
            kind: defaultdict(list) for kind in ("synonym", "regex", "lookup")
        }
        self._lookup_files = {one.path.name: one for one in files if one.suffix == ".txt"}
        self._intents: set[str] = set()
        self._annotated: dict[str, dict[str, None]] = defaultdict(dict)
        """For each folded text or value, the types that it has had."""

    def add_example(self, intent: str, example: Example, where: object) -> None:
        self._intents.add(intent)
        self.draft.add(intent, example, where)
        for span in example.spans:
            for text in (example.text[span.start : span.end], span.value or ""):
                self._annotated[text.strip().casefold()][span.type] = None

    def add_marked_up(self, intent: str, text: str, where: object) -> None:
        def read(match: re.Match[str]) -> Part:
            entities = markup.attributes(match)
            if not entities:
                self.draft.leave_out("annotations that are not well formed", [match[0]])
                return match["text"], None
            self.draft.leave_out("second types of one span", (e["entity"] for e in entities[1:]))
            self.draft.leave_out(
                "the groups of entities", [entities[0]["entity"]] * ("group" in entities[0])
            )
            return match["text"], markup.label(entities[0])

        self.add_example(intent, substituted(text, markup.MARKUP, read), where)

    def add_lookup_file(self, name: str, path: str) -> None:
        # Taken out, so that naming one file over and over cannot multiply it.
        if source := self._lookup_files.pop(re.split(r"[/\\]", path)[-1], None):
            self.entries["lookup"][name] += (line.strip() for _, line in source.numbered_lines())
        else:
            self.draft.leave_out("lookup files that were not given", [path])

    def finish(self) -> None:
        types, synonyms = self.draft.entities, self.entries["synonym"]
        annotated = {name for names in self._annotated.values() for name in names}
        self.draft.list_under(
            "Duckling's types find only dates, amounts and the like, whatever else is annotated",
            sorted(name for name in annotated if types.is_system(name)),
        )
        lookups, regexes = (
            self._of_entities(self.entries[kind], annotated) for kind in ("lookup", "regex")
        )
        for name, patterns in regexes.items():
            types.add_patterns(name, patterns, ignore_case=self.ignores_case)
        canonical = {text.casefold(): value for value, own in synonyms.items() for text in own}
        spellings = {*canonical, *map(str.casefold, synonyms)}
        for name, texts in lookups.items():
            values = (
                text if text in synonyms else canonical.get(text.casefold(), text) for text in texts
            )
            types.add_list(name, ((value, ()) for value in values))
            for text in spellings.intersection(map(str.casefold, texts)):
                self._annotated[text][name] = None
        self._annotated.pop("", None)
        for value, own in synonyms.items():
            found = (self._annotated.get(text.casefold(), ()) for text in (value, *own))
            having = (name for names in found for name in islice(names, _MAX_OWNERS))
            # A type is a list or a pattern, and a few synonyms are not worth its pattern.
            owners = [*dict.fromkeys(n for n in having if n in lookups or n not in regexes)]
            for name in owners[:_MAX_OWNERS]:
                types.add_list(name, [(value, own)])
            self.draft.leave_out(
                "synonyms that belong to no list or annotation", [value] * (not owners)
            )

    def _of_entities(
        self, entries: dict[str, list[str]], annotated: Iterable[str]
    ) -> dict[str, list[str]]:
        """One that is named after an intent only helped Rasa to tell that intent."""
        features = self._intents.difference(annotated)
        self.draft.leave_out(
            "the regexes and lookup tables of intents", (n for n in entries if n in features)
        )
        return {name: own for name, own in entries.items() if name not in features}
