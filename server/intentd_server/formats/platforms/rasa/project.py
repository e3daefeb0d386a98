"""Which files of a Rasa project hold its NLU data, and what its configuration adds."""

import re
from collections.abc import Sequence

from intentd_server.formats.draft import Draft
from intentd_server.formats.errors import UnknownFileError
from intentd_server.formats.platforms.rasa import syntaxes
from intentd_server.formats.platforms.rasa.training_data import TrainingData
from intentd_server.formats.source import DELIMITED, PROSE, YAML, Source

_NLU = re.compile(r"""(?:^|\r)["']?nlu["']?[ \t]*:""", re.MULTILINE)
_SECTION = re.compile(r"(?:^|\r)[ \t]*##++[ \t]*(intent|synonym|regex|lookup)[ \t]*:", re.MULTILINE)
_JSON = re.compile(r'"rasa_nlu_data"\s*:')
_SETUP = re.compile(
    r"(?:^|\r)(pipeline|policies|recipe|stories|rules|responses|templates|slots|actions|forms"
    r"|session_config|action_endpoint)[ \t]*:",
    re.MULTILINE,
)
# As in a bot file. A domain lists its intents.
_BY_NAME = re.compile(r"^intents:(\s*\{|\s*\n +[^-#\s])", re.MULTILINE)
_NO_DATA = ("endpoints", "credentials", "readme")
_TEST_FOLDERS = {"tests", "test", "train_test_split", "results"}
_LOCALE = re.compile(r"(?:^|[/_.-])([a-z]{2}(?:[-_][A-Z]{2})?)(?=[/.])")

# A configuration may use anchors, which our YAML reader refuses, and little of it is needed.
_COMMENT = re.compile(r"(^|[ \t])#.*", re.MULTILINE)
_LANGUAGE = re.compile(r"""^ ?["']?language["']?[ \t]*:[ \t]*["']?([\w-]+)""", re.MULTILINE)
_COMPONENT = re.compile(r"-[ \t]*name[ \t]*:")
_DIMENSIONS = re.compile(r"dimensions[ \t]*:\s*+(\[[^\[\]]*\]|(?:-[ \t]*+\S++\s*+)+)")
_TIME_ZONE = re.compile(r"""timezone[ \t]*:[ \t]*["']?([\w/+-]+)""")
_DUCKLING = "amount-of-money duration email number ordinal phone-number time url"


def is_data(source: Source) -> bool:
    if source.suffix in DELIMITED or source.path.name.lower().startswith(_NO_DATA):
        return False
    if source.is_json:
        return source.holds(_JSON)
    return _is_markdown(source) or (source.suffix not in (".md", ".py") and source.holds(_NLU))


def _is_markdown(source: Source) -> bool:
    return source.suffix in (*PROSE, "") and source.holds(_SECTION)


def is_setup(source: Source) -> bool:
    """Its configuration, domain, stories or rules."""
    is_domain = source.path.stem == "domain"
    if source.suffix not in YAML or (not is_domain and _BY_NAME.search(source.head)):
        return False
    lists_names = is_domain and re.search(r"intents:\s*-", source.head)
    return bool(lists_names) or source.holds(_SETUP)


def refuse_setup(source: Source, draft: Draft) -> None:
    raise UnknownFileError(
        f"{source.name} is a part of a Rasa project that has no examples. Give the project's "
        "folder, or its NLU data."
    )


def accompanies(source: Source) -> bool:
    is_named = source.path.name.lower().startswith(_NO_DATA) or _is_config(source)
    # A .txt may be a lookup table, with one value on each line.
    is_table = source.suffix == ".txt" and re.match(r"[^\n]*[,;|\t]", source.head)
    return is_named or (source.suffix in PROSE and not is_table) or is_setup(source)


def _is_config(source: Source) -> bool:
    return source.suffix in (*YAML, ".json") and "config" in re.split("[-_.]", source.path.stem)


def read(files: Sequence[Source], draft: Draft) -> None:
    """Only NLU data has examples. Stories and the domain also say `intent:`."""
    sources = list(filter(is_data, files))
    # A project keeps its test sets beside its data, in the same format.
    sources = [source for source in sources if not _is_test(source)] or sources
    data = TrainingData(draft, files)
    for source in (sources := _in_language(sources, draft)):
        if source.is_json:
            syntaxes.read_json(source, data)
        elif _is_markdown(source):
            syntaxes.read_markdown(source, data)
        else:
            syntaxes.read_yaml_data(source, data)
    configs = [source for source in files if _is_config(source) and not is_data(source)]
    # Of several, the others are experiments.
    configs = (
        configs if len(configs) == 1 else [one for one in configs if one.path.stem == "config"]
    )
    for source in configs:
        _read_config(source, data)
    used = {*sources, *configs}
    others = [source for source in files if source not in used]
    unread = (s.name for s in others if s.suffix not in PROSE or "stories" in s.name or is_data(s))
    draft.leave_out("other files (responses, stories, rules, tests)", unread)
    data.finish()


def _is_test(source: Source) -> bool:
    return source.path.parent.name in _TEST_FOLDERS or source.path.stem == "test_data"


def _in_language(sources: list[Source], draft: Draft) -> list[Source]:
    """A folder such as `it` may be no language, so paths count only if one was asked for."""
    tags = {source: (_LOCALE.findall(source.name) or [""])[-1] for source in sources}
    wanted, found = (draft.options.language or "")[:2].lower(), {*filter(None, tags.values())}
    if len(found) < 2 or not any(tag[:2] == wanted for tag in found):
        return sources
    chosen = draft.choose_language("", found, sources[0].name)
    return [source for source in sources if tags[source] in chosen]


def _read_config(source: Source, data: TrainingData) -> None:
    draft, text = data.draft, _COMMENT.sub("", re.sub("\r\n?", "\n", source.head))
    if source.is_json:
        text = re.sub(r"[{,]\s*", "\n", text)
    if found := _LANGUAGE.search(text):
        draft.set("language", found[1], source.name)
    for component in _COMPONENT.split(text)[1:]:
        name = component.partition("\n")[0].lower()
        if "regexentityextractor" in name:
            data.ignores_case = not re.search(r"(?i)case_sensitive\W*true", component)
        elif "duckling" in name:
            listed = _DIMENSIONS.search(component)
            for dimension in re.findall(r"\w[\w-]*", listed[1] if listed else _DUCKLING):
                # Duckling's `time` has the date too.
                draft.entities.add_system(dimension, "datetime" * (dimension == "time"))
            draft.suggest_time_zone(zone[1] if (zone := _TIME_ZONE.search(component)) else None)
