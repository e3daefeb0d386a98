"""The tables of docs/accuracy.md, each written between a pair of comments that name it."""

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.conversation import KINDS
from benchmarks.datasets import HINT3_BOTS, HOME_LANGUAGES, XSID_LANGUAGES, Task
from benchmarks.running import percent, table
from intentd_server.encoders.catalog import BUILT_IN
from intentd_server.nlu.intents.methods import CLOSED_FORMS
from intentd_server.text.folding import canonical

Record = dict[str, Any]
System = tuple[str, str]

PAGE = Path(__file__).parents[1] / "docs/accuracy.md"
SPACES_SOURCES = ("BANKING77", "HINT3")
CONVERSATION_ENCODERS = {"english": "Default encoders", "accurate": "`accurate` for English"}
HOME_ENCODERS = {"english": ["en"], "accurate": ["en"], "multilingual": HOME_LANGUAGES}

_EMPTY = re.compile(r"\|[^|]*\|[ –/→|]*")
_FEW_SHOT = ("BANKING77", "CLINC150", "HWU64")
_SHOTS = {name: [f"{name} {shots}-shot" for shots in (5, 10)] for name in _FEW_SHOT}
_HINT3 = [f"HINT3 {name}" for name in HINT3_BOTS.values()]
_XSID = [f"xSID {language}" for language in XSID_LANGUAGES]
_OOS = "BANKING77-OOS 5-shot"
_OURS = [(method, encoder) for method in CLOSED_FORMS for encoder in BUILT_IN]
# From the leaderboard in the README of github.com/jianguoz/Few-Shot-Intent-Detection.
_PUBLISHED = {
    "CPFT, fine-tuned per bot": ("80.9 / 87.2", "92.3 / 94.2", "82.0 / 87.1"),
    "ICDA, fine-tuned on generated data": ("84.0 / 89.8", "92.6 / 94.8", "82.5 / 87.4"),
}
_PLATFORMS = {"dialogflow": "Dialogflow", "luis": "LUIS", "rasa": "Rasa", "haptik": "Haptik"}
_PLATFORMS["bert"] = "BERT"


class Tables:
    def __init__(self, records: Sequence[Record], data: Path) -> None:
        self._records = records
        self._data = data
        systems = dict.fromkeys((r["system"], r["encoder"]) for r in records)
        self._peers = [s for s in systems if s[0] not in (*CLOSED_FORMS, "raw", "cases")]
        self._ours = [system for system in _OURS if system in systems]

    def _mean(self, system: System, metric: str, *tasks: str) -> float:
        """The mean over draws, then over tasks; NaN if one was not run."""
        own = [r for r in self._records if (r["system"], r["encoder"]) == system]
        return mean(mean([r[metric] for r in own if r["task"] == t] or [math.nan]) for t in tasks)

    def _each(self, system: System, metric: str, tasks: Sequence[str]) -> str:
        return " / ".join(percent(self._mean(system, metric, task)) for task in tasks)

    def _study(self, platform: str, column: str) -> list[float]:
        """A HINT3 system's figure on each bot, at the threshold that suits it best."""
        files = (self._data / f"HINT3/results/{platform}_{bot}.csv" for bot in HINT3_BOTS)
        tables = (csv.DictReader(file.read_text(encoding="utf-8").splitlines()) for file in files)
        return [max(float(row[column]) for row in rows) for rows in tables]

    def accuracy(self) -> str:
        rows = [
            [
                _label(system),
                *(self._each(system, "accuracy", tasks) for tasks in (*_SHOTS.values(), _HINT3)),
                percent(self._mean(system, "accuracy", *_HINT3)),
                self._each(system, "accuracy", [_OOS]),
            ]
            for system in (*self._ours, *self._peers)
        ]
        rows += [[f"{name} (published)", *cells, *"–––"] for name, cells in _PUBLISHED.items()]
        for platform, name in _PLATFORMS.items():
            own = self._study(platform, "Inscope Accuracy")
            cells = " / ".join(map(percent, own)), percent(mean(own))
            rows.append([f"{name} (published)", *"–––", *cells, "–"])
        return table(("System", *_FEW_SHOT, "HINT3", "HINT3 mean", "BANKING77-OOS"), rows)

    def languages(self) -> str:
        rows = (
            [
                _label(system),
                *(self._each(system, "accuracy", [task]) for task in _XSID),
                percent(self._mean(system, "accuracy", *_XSID)),
            ]
            for system in (*self._ours, *self._peers)
        )
        return table(("System", "German", "Arabic", "Chinese", "Turkish", "Mean"), rows)

    def conversation(self) -> str:
        runs = {
            (r["encoder"], r["task"]): r["counts"] for r in self._records if r["system"] == "cases"
        }
        encoders = [one for one in CONVERSATION_ENCODERS if (one, "conversation") in runs]

        def cells(cases: str, kind: str | None = None) -> list[str]:
            totals = [
                sum(
                    (Counter(n) for own, n in runs[one, cases].items() if kind in (None, own)),
                    Counter(),
                )
                for one in encoders
            ]
            shares = ([percent(n[key] / n.total()) for key in ("right", "harmful")] for n in totals)
            return [str(totals[0].total()), *map(" / ".join, shares)]

        rows = [[description, *cells("conversation", kind)] for kind, description in KINDS.items()]
        rows += [["All", *cells("conversation")], ["The tiny bots", *cells("reports")]]
        return table(
            ("The message", "Cases", *map(CONVERSATION_ENCODERS.__getitem__, encoders)), rows
        )

    def turns(self) -> str:
        def row(system: System) -> list[str]:
            right, accepted = (
                self._mean(system, metric, "sgd-yes-no")
                for metric in ("accuracy_with_rejection", "in_scope_accepted")
            )
            metrics = "accuracy", "accuracy_with_rejection", "out_of_domain_recall"
            routed = (self._mean(system, metric, "ToolE") for metric in metrics)
            return [f"`{system[1]}`", *map(percent, (right, accepted - right, *routed))]

        header = "Yes or no: right", "Reversed", "Tools: top-1", "Routed right", "Others rejected"
        return table(("Encoder", *header), (row(("adaptive", encoder)) for encoder in BUILT_IN))

    def home(self) -> str:
        tasks = [f"Home {language}" for language in HOME_LANGUAGES]
        rows = (
            [f"`{encoder}`"]
            + [self._each(("adaptive", encoder), "accuracy", [task]) for task in tasks]
            + [percent(self._mean(("adaptive", encoder), "accuracy", *tasks[1:]))]
            for encoder in HOME_ENCODERS
        )
        return table(("Encoder", *HOME_LANGUAGES, "Mean without en"), rows)

    def refusals(self) -> str:
        rows = (
            [f"`{encoder}`"]
            + [self._each(("adaptive", encoder), "refused", g) for g in (*_SHOTS.values(), _HINT3)]
            for encoder in HOME_ENCODERS
        )
        return table(("Encoder", *_FEW_SHOT, "HINT3"), rows)

    def rejection(self) -> str:
        metrics = "accuracy_with_rejection", "out_of_domain_recall"
        groups = [[task] for task in _SHOTS["CLINC150"]] + [[_OOS], _HINT3]
        closed = "BANKING77 10-shot", "HWU64 10-shot"
        rows = (
            [_label(system)]
            + [" / ".join(percent(self._mean(system, m, *g)) for m in metrics) for g in groups]
            + [self._each(system, metrics[0], [task]) for task in closed]
            for system in self._ours
        )
        return table(("System", *_SHOTS["CLINC150"], "BANKING77-OOS", "HINT3 mean", *closed), rows)

    def mcc(self) -> str:
        values = {_label(s): [self._mean(s, "mcc", task) for task in _HINT3] for s in self._ours}
        for platform, name in _PLATFORMS.items():
            values[f"{name} at its best threshold (published)"] = self._study(platform, "MCC")
        rows = ([name, *(f"{v:.3f}" for v in (*own, mean(own)))] for name, own in values.items())
        return table(("System", *HINT3_BOTS.values(), "Mean"), rows)

    def auroc(self) -> str:
        groups = _SHOTS["CLINC150"], [_OOS], _HINT3
        rows = (
            [_label(system), *(self._each(system, "out_of_domain_auroc", g) for g in groups)]
            for system in (*self._ours, *self._peers)
        )
        return table(("System", "CLINC150", "BANKING77-OOS", "HINT3"), rows)

    def calibration(self) -> str:
        tasks = ["BANKING77 10-shot", "CLINC150 10-shot", *_HINT3]
        metrics = "calibration_error", "confidence_auroc"
        rows = (
            [_label(system)]
            + [" / ".join(f"{self._mean(system, m, t):.3f}" for m in metrics) for t in tasks]
            for system in self._ours
        )
        return table(("System", *(task.removeprefix("HINT3 ") for task in tasks)), rows)

    def spaces(self) -> str:
        def change(encoder: str, metric: str, *tasks: str) -> str:
            values = (self._mean((s, encoder), metric, *tasks) for s in ("raw", "prototype"))
            return " → ".join(f"{100 * value:.2f}" for value in values)

        rows = (
            [
                f"`{encoder}`",
                change(encoder, "accuracy", *_SHOTS["BANKING77"], *_HINT3),
                change(encoder, "out_of_domain_auroc", *_HINT3),
                *(
                    percent(self._mean(("prototype", encoder), metric, *_HINT3))
                    for metric in ("in_scope_accepted", "out_of_domain_recall")
                ),
            ]
            for encoder in BUILT_IN
        )
        header = "Encoder", "Accuracy", "AUROC of ψ", "In-scope accepted", "Out-of-domain recall"
        return table(header, rows)


def exact_matches(tasks: Sequence[Task]) -> str:
    rows = {}
    for task in tasks:
        taught = {canonical(text) for texts in task.intents.values() for text in texts}
        matches = sum(canonical(text) in taught for text, _ in task.messages)
        outside = sum(gold is None for _, gold in task.messages)
        counts = len(task.intents), sum(map(len, task.intents.values())), len(task.messages)
        rows.setdefault(task.name, [task.name, *(f"{n:,}" for n in (*counts, outside, matches))])
    header = "Bot", "Intents", "Examples", "Test messages", "Out of domain", "Exact matches"
    return table(header, rows.values())


def _label(system: System) -> str:
    name, encoder = system
    return f"`{name}`, `{encoder}`" if name in CLOSED_FORMS else f"{name}, `{encoder}` (run here)"


def write(records: Sequence[Record], tasks: Sequence[Task], data: Path) -> None:
    tables = Tables(records, data)

    def filled(match: re.Match[str]) -> str:
        name = match[1]
        text = exact_matches(tasks) if name == "data" else getattr(tables, name)()
        # A row with no figure is of a system that was not measured on these sets.
        rows = [
            row for row in re.sub(r"\bnan\b", "–", text).splitlines() if not _EMPTY.fullmatch(row)
        ]
        # Running a peer takes hours, and its figures do not depend on our code.
        labels = {row.split("|")[1] for row in rows}
        kept = [
            row
            for row in match[0].splitlines()
            if "(run here)" in row and row.split("|")[1] not in labels
        ]
        ours = sum("(published)" not in row for row in rows)
        text = "\n".join(rows[:ours] + kept + rows[ours:])
        return f"<!-- table: {name} -->\n{text}\n<!-- end -->"

    page = PAGE.read_text(encoding="utf-8")
    page = re.sub(r"<!-- table: (\w+) -->.*?<!-- end -->", filled, page, flags=re.DOTALL)
    PAGE.write_text(page, encoding="utf-8")
