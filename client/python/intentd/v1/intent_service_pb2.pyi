from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class UpsertMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    UPSERT_MODE_UNSPECIFIED: _ClassVar[UpsertMode]
    UPSERT_MODE_REPLACE: _ClassVar[UpsertMode]
    UPSERT_MODE_APPEND: _ClassVar[UpsertMode]
    UPSERT_MODE_REPLACE_ALL: _ClassVar[UpsertMode]
UPSERT_MODE_UNSPECIFIED: UpsertMode
UPSERT_MODE_REPLACE: UpsertMode
UPSERT_MODE_APPEND: UpsertMode
UPSERT_MODE_REPLACE_ALL: UpsertMode

class Intent(_message.Message):
    __slots__ = ("name", "examples")
    NAME_FIELD_NUMBER: _ClassVar[int]
    EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    name: str
    examples: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., examples: _Optional[_Iterable[str]] = ...) -> None: ...

class TextList(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, values: _Optional[_Iterable[str]] = ...) -> None: ...

class UpsertIntentsRequest(_message.Message):
    __slots__ = ("bot_id", "intents", "out_of_domain", "mode", "language", "encoder", "method", "confidence_threshold", "automatic_threshold", "expected_revision", "dry_run", "request_id", "remove_examples", "remove_out_of_domain", "rename_intents", "metadata", "keep_examples")
    class RenameIntentsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Metadata
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Metadata, _Mapping]] = ...) -> None: ...
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    INTENTS_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    ENCODER_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    AUTOMATIC_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    REMOVE_EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    REMOVE_OUT_OF_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    RENAME_INTENTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    KEEP_EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    intents: _containers.RepeatedCompositeFieldContainer[Intent]
    out_of_domain: TextList
    mode: UpsertMode
    language: str
    encoder: str
    method: str
    confidence_threshold: float
    automatic_threshold: bool
    expected_revision: int
    dry_run: bool
    request_id: str
    remove_examples: _containers.RepeatedCompositeFieldContainer[Intent]
    remove_out_of_domain: _containers.RepeatedScalarFieldContainer[str]
    rename_intents: _containers.ScalarMap[str, str]
    metadata: _containers.MessageMap[str, Metadata]
    keep_examples: bool
    def __init__(self, bot_id: _Optional[str] = ..., intents: _Optional[_Iterable[_Union[Intent, _Mapping]]] = ..., out_of_domain: _Optional[_Union[TextList, _Mapping]] = ..., mode: _Optional[_Union[UpsertMode, str]] = ..., language: _Optional[str] = ..., encoder: _Optional[str] = ..., method: _Optional[str] = ..., confidence_threshold: _Optional[float] = ..., automatic_threshold: bool = ..., expected_revision: _Optional[int] = ..., dry_run: bool = ..., request_id: _Optional[str] = ..., remove_examples: _Optional[_Iterable[_Union[Intent, _Mapping]]] = ..., remove_out_of_domain: _Optional[_Iterable[str]] = ..., rename_intents: _Optional[_Mapping[str, str]] = ..., metadata: _Optional[_Mapping[str, Metadata]] = ..., keep_examples: bool = ...) -> None: ...

class Metadata(_message.Message):
    __slots__ = ("entries",)
    class EntriesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.ScalarMap[str, str]
    def __init__(self, entries: _Optional[_Mapping[str, str]] = ...) -> None: ...

class WriteResult(_message.Message):
    __slots__ = ("revision", "created", "changed", "intents_added", "intents_removed", "examples_added", "examples_removed", "warnings")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    INTENTS_ADDED_FIELD_NUMBER: _ClassVar[int]
    INTENTS_REMOVED_FIELD_NUMBER: _ClassVar[int]
    EXAMPLES_ADDED_FIELD_NUMBER: _ClassVar[int]
    EXAMPLES_REMOVED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    revision: int
    created: bool
    changed: bool
    intents_added: _containers.RepeatedScalarFieldContainer[str]
    intents_removed: _containers.RepeatedScalarFieldContainer[str]
    examples_added: int
    examples_removed: int
    warnings: _containers.RepeatedCompositeFieldContainer[BotWarning]
    def __init__(self, revision: _Optional[int] = ..., created: bool = ..., changed: bool = ..., intents_added: _Optional[_Iterable[str]] = ..., intents_removed: _Optional[_Iterable[str]] = ..., examples_added: _Optional[int] = ..., examples_removed: _Optional[int] = ..., warnings: _Optional[_Iterable[_Union[BotWarning, _Mapping]]] = ...) -> None: ...

class BotWarning(_message.Message):
    __slots__ = ("kind", "message", "intents")
    KIND_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    INTENTS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    message: str
    intents: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, kind: _Optional[str] = ..., message: _Optional[str] = ..., intents: _Optional[_Iterable[str]] = ...) -> None: ...

class UpsertIntentsResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: WriteResult
    def __init__(self, result: _Optional[_Union[WriteResult, _Mapping]] = ...) -> None: ...

class ClassifyRequest(_message.Message):
    __slots__ = ("bot_id", "text", "allowed_intents", "top_k", "explain", "confidence_threshold")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_INTENTS_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    text: str
    allowed_intents: TextList
    top_k: int
    explain: bool
    confidence_threshold: float
    def __init__(self, bot_id: _Optional[str] = ..., text: _Optional[str] = ..., allowed_intents: _Optional[_Union[TextList, _Mapping]] = ..., top_k: _Optional[int] = ..., explain: bool = ..., confidence_threshold: _Optional[float] = ...) -> None: ...

class ClassifyResponse(_message.Message):
    __slots__ = ("intent", "confidence", "out_of_domain", "psi", "revision", "ranking", "close_call", "truncated", "nearest_examples", "unknown_intents", "method")
    INTENT_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    PSI_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    RANKING_FIELD_NUMBER: _ClassVar[int]
    CLOSE_CALL_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    NEAREST_EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_INTENTS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    intent: str
    confidence: float
    out_of_domain: bool
    psi: float
    revision: int
    ranking: _containers.RepeatedCompositeFieldContainer[Candidate]
    close_call: bool
    truncated: bool
    nearest_examples: _containers.RepeatedCompositeFieldContainer[Neighbor]
    unknown_intents: _containers.RepeatedScalarFieldContainer[str]
    method: str
    def __init__(self, intent: _Optional[str] = ..., confidence: _Optional[float] = ..., out_of_domain: bool = ..., psi: _Optional[float] = ..., revision: _Optional[int] = ..., ranking: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., close_call: bool = ..., truncated: bool = ..., nearest_examples: _Optional[_Iterable[_Union[Neighbor, _Mapping]]] = ..., unknown_intents: _Optional[_Iterable[str]] = ..., method: _Optional[str] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ("intent", "confidence")
    INTENT_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    intent: str
    confidence: float
    def __init__(self, intent: _Optional[str] = ..., confidence: _Optional[float] = ...) -> None: ...

class Neighbor(_message.Message):
    __slots__ = ("text", "intent", "similarity")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    INTENT_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    text: str
    intent: str
    similarity: float
    def __init__(self, text: _Optional[str] = ..., intent: _Optional[str] = ..., similarity: _Optional[float] = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("answer", "error")
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    answer: ClassifyResponse
    error: Error
    def __init__(self, answer: _Optional[_Union[ClassifyResponse, _Mapping]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class StreamClassifyRequest(_message.Message):
    __slots__ = ("id", "message")
    ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    id: str
    message: ClassifyRequest
    def __init__(self, id: _Optional[str] = ..., message: _Optional[_Union[ClassifyRequest, _Mapping]] = ...) -> None: ...

class StreamClassifyResponse(_message.Message):
    __slots__ = ("id", "bot_id", "outcome")
    ID_FIELD_NUMBER: _ClassVar[int]
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    id: str
    bot_id: str
    outcome: Outcome
    def __init__(self, id: _Optional[str] = ..., bot_id: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, _Mapping]] = ...) -> None: ...

class BatchClassifyRequest(_message.Message):
    __slots__ = ("messages",)
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedCompositeFieldContainer[ClassifyRequest]
    def __init__(self, messages: _Optional[_Iterable[_Union[ClassifyRequest, _Mapping]]] = ...) -> None: ...

class BatchClassifyResponse(_message.Message):
    __slots__ = ("outcomes",)
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[Outcome]
    def __init__(self, outcomes: _Optional[_Iterable[_Union[Outcome, _Mapping]]] = ...) -> None: ...

class BotSummary(_message.Message):
    __slots__ = ("bot_id", "revision", "language", "encoder", "method", "confidence_threshold", "intent_count", "example_count")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    ENCODER_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    INTENT_COUNT_FIELD_NUMBER: _ClassVar[int]
    EXAMPLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    revision: int
    language: str
    encoder: str
    method: str
    confidence_threshold: float
    intent_count: int
    example_count: int
    def __init__(self, bot_id: _Optional[str] = ..., revision: _Optional[int] = ..., language: _Optional[str] = ..., encoder: _Optional[str] = ..., method: _Optional[str] = ..., confidence_threshold: _Optional[float] = ..., intent_count: _Optional[int] = ..., example_count: _Optional[int] = ...) -> None: ...

class GetBotRequest(_message.Message):
    __slots__ = ("bot_id", "omit_examples")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    OMIT_EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    omit_examples: bool
    def __init__(self, bot_id: _Optional[str] = ..., omit_examples: bool = ...) -> None: ...

class GetBotResponse(_message.Message):
    __slots__ = ("summary", "intents", "out_of_domain", "metadata")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Metadata
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Metadata, _Mapping]] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    INTENTS_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    summary: BotSummary
    intents: _containers.RepeatedCompositeFieldContainer[Intent]
    out_of_domain: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.MessageMap[str, Metadata]
    def __init__(self, summary: _Optional[_Union[BotSummary, _Mapping]] = ..., intents: _Optional[_Iterable[_Union[Intent, _Mapping]]] = ..., out_of_domain: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, Metadata]] = ...) -> None: ...

class ListBotsRequest(_message.Message):
    __slots__ = ("prefix", "page_size", "page_token")
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    prefix: str
    page_size: int
    page_token: str
    def __init__(self, prefix: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListBotsResponse(_message.Message):
    __slots__ = ("bots", "next_page_token")
    BOTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    bots: _containers.RepeatedCompositeFieldContainer[BotSummary]
    next_page_token: str
    def __init__(self, bots: _Optional[_Iterable[_Union[BotSummary, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DeleteIntentsRequest(_message.Message):
    __slots__ = ("bot_id", "names", "expected_revision", "request_id")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    names: _containers.RepeatedScalarFieldContainer[str]
    expected_revision: int
    request_id: str
    def __init__(self, bot_id: _Optional[str] = ..., names: _Optional[_Iterable[str]] = ..., expected_revision: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeleteIntentsResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: WriteResult
    def __init__(self, result: _Optional[_Union[WriteResult, _Mapping]] = ...) -> None: ...

class DeleteBotRequest(_message.Message):
    __slots__ = ("bot_id", "expected_revision", "request_id")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    expected_revision: int
    request_id: str
    def __init__(self, bot_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeleteBotResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ImportInput(_message.Message):
    __slots__ = ("files",)
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    FILES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.ScalarMap[str, bytes]
    def __init__(self, files: _Optional[_Mapping[str, bytes]] = ...) -> None: ...

class ImportBotRequest(_message.Message):
    __slots__ = ("bot_id", "inputs", "mode", "language", "encoder", "method", "encoding", "text_column", "intent_column", "blank_intent", "out_of_domain_labels", "expected_revision", "dry_run", "request_id")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    ENCODER_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    TEXT_COLUMN_FIELD_NUMBER: _ClassVar[int]
    INTENT_COLUMN_FIELD_NUMBER: _ClassVar[int]
    BLANK_INTENT_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_DOMAIN_LABELS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    inputs: _containers.RepeatedCompositeFieldContainer[ImportInput]
    mode: UpsertMode
    language: str
    encoder: str
    method: str
    encoding: str
    text_column: str
    intent_column: str
    blank_intent: str
    out_of_domain_labels: _containers.RepeatedScalarFieldContainer[str]
    expected_revision: int
    dry_run: bool
    request_id: str
    def __init__(self, bot_id: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[ImportInput, _Mapping]]] = ..., mode: _Optional[_Union[UpsertMode, str]] = ..., language: _Optional[str] = ..., encoder: _Optional[str] = ..., method: _Optional[str] = ..., encoding: _Optional[str] = ..., text_column: _Optional[str] = ..., intent_column: _Optional[str] = ..., blank_intent: _Optional[str] = ..., out_of_domain_labels: _Optional[_Iterable[str]] = ..., expected_revision: _Optional[int] = ..., dry_run: bool = ..., request_id: _Optional[str] = ...) -> None: ...

class ImportBotResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: WriteResult
    def __init__(self, result: _Optional[_Union[WriteResult, _Mapping]] = ...) -> None: ...

class LabeledText(_message.Message):
    __slots__ = ("text", "intent")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    INTENT_FIELD_NUMBER: _ClassVar[int]
    text: str
    intent: str
    def __init__(self, text: _Optional[str] = ..., intent: _Optional[str] = ...) -> None: ...

class EvaluateBotRequest(_message.Message):
    __slots__ = ("bot_id", "tests", "candidate", "precision")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    tests: _containers.RepeatedCompositeFieldContainer[LabeledText]
    candidate: UpsertIntentsRequest
    precision: float
    def __init__(self, bot_id: _Optional[str] = ..., tests: _Optional[_Iterable[_Union[LabeledText, _Mapping]]] = ..., candidate: _Optional[_Union[UpsertIntentsRequest, _Mapping]] = ..., precision: _Optional[float] = ...) -> None: ...

class EvaluateBotResponse(_message.Message):
    __slots__ = ("revision", "cross_validated", "accuracy", "in_scope_accuracy", "out_of_domain_recall", "macro_f1", "calibration_error", "intents", "confusions", "messages", "curve", "recommended", "changes", "notes")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CROSS_VALIDATED_FIELD_NUMBER: _ClassVar[int]
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    IN_SCOPE_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_DOMAIN_RECALL_FIELD_NUMBER: _ClassVar[int]
    MACRO_F1_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_ERROR_FIELD_NUMBER: _ClassVar[int]
    INTENTS_FIELD_NUMBER: _ClassVar[int]
    CONFUSIONS_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    CURVE_FIELD_NUMBER: _ClassVar[int]
    RECOMMENDED_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    revision: int
    cross_validated: bool
    accuracy: float
    in_scope_accuracy: float
    out_of_domain_recall: float
    macro_f1: float
    calibration_error: float
    intents: _containers.RepeatedCompositeFieldContainer[IntentScore]
    confusions: _containers.RepeatedCompositeFieldContainer[Confusion]
    messages: _containers.RepeatedCompositeFieldContainer[ScoredMessage]
    curve: _containers.RepeatedCompositeFieldContainer[OperatingPoint]
    recommended: OperatingPoint
    changes: _containers.RepeatedCompositeFieldContainer[ChangedAnswer]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, revision: _Optional[int] = ..., cross_validated: bool = ..., accuracy: _Optional[float] = ..., in_scope_accuracy: _Optional[float] = ..., out_of_domain_recall: _Optional[float] = ..., macro_f1: _Optional[float] = ..., calibration_error: _Optional[float] = ..., intents: _Optional[_Iterable[_Union[IntentScore, _Mapping]]] = ..., confusions: _Optional[_Iterable[_Union[Confusion, _Mapping]]] = ..., messages: _Optional[_Iterable[_Union[ScoredMessage, _Mapping]]] = ..., curve: _Optional[_Iterable[_Union[OperatingPoint, _Mapping]]] = ..., recommended: _Optional[_Union[OperatingPoint, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[ChangedAnswer, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class IntentScore(_message.Message):
    __slots__ = ("intent", "precision", "recall", "f1", "support")
    INTENT_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    F1_FIELD_NUMBER: _ClassVar[int]
    SUPPORT_FIELD_NUMBER: _ClassVar[int]
    intent: str
    precision: float
    recall: float
    f1: float
    support: int
    def __init__(self, intent: _Optional[str] = ..., precision: _Optional[float] = ..., recall: _Optional[float] = ..., f1: _Optional[float] = ..., support: _Optional[int] = ...) -> None: ...

class Confusion(_message.Message):
    __slots__ = ("expected", "answered", "count")
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    ANSWERED_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    expected: str
    answered: str
    count: int
    def __init__(self, expected: _Optional[str] = ..., answered: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class ScoredMessage(_message.Message):
    __slots__ = ("text", "expected", "answered", "best", "confidence", "suspect")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    ANSWERED_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    SUSPECT_FIELD_NUMBER: _ClassVar[int]
    text: str
    expected: str
    answered: str
    best: str
    confidence: float
    suspect: bool
    def __init__(self, text: _Optional[str] = ..., expected: _Optional[str] = ..., answered: _Optional[str] = ..., best: _Optional[str] = ..., confidence: _Optional[float] = ..., suspect: bool = ...) -> None: ...

class OperatingPoint(_message.Message):
    __slots__ = ("threshold", "precision", "coverage")
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    threshold: float
    precision: float
    coverage: float
    def __init__(self, threshold: _Optional[float] = ..., precision: _Optional[float] = ..., coverage: _Optional[float] = ...) -> None: ...

class ChangedAnswer(_message.Message):
    __slots__ = ("text", "before", "after")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    text: str
    before: str
    after: str
    def __init__(self, text: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ...) -> None: ...

class GetServerInfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetServerInfoResponse(_message.Message):
    __slots__ = ("version", "encoders", "methods", "default_method", "limits")
    class LimitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    ENCODERS_FIELD_NUMBER: _ClassVar[int]
    METHODS_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_METHOD_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    version: str
    encoders: _containers.RepeatedCompositeFieldContainer[EncoderInfo]
    methods: _containers.RepeatedScalarFieldContainer[str]
    default_method: str
    limits: _containers.ScalarMap[str, int]
    def __init__(self, version: _Optional[str] = ..., encoders: _Optional[_Iterable[_Union[EncoderInfo, _Mapping]]] = ..., methods: _Optional[_Iterable[str]] = ..., default_method: _Optional[str] = ..., limits: _Optional[_Mapping[str, int]] = ...) -> None: ...

class EncoderInfo(_message.Message):
    __slots__ = ("alias", "model", "loaded", "precision", "fingerprint", "trained")
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    LOADED_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    TRAINED_FIELD_NUMBER: _ClassVar[int]
    alias: str
    model: str
    loaded: bool
    precision: str
    fingerprint: str
    trained: bool
    def __init__(self, alias: _Optional[str] = ..., model: _Optional[str] = ..., loaded: bool = ..., precision: _Optional[str] = ..., fingerprint: _Optional[str] = ..., trained: bool = ...) -> None: ...
