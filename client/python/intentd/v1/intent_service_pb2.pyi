from google.protobuf import struct_pb2 as _struct_pb2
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
    __slots__ = ("name", "examples", "annotations")
    NAME_FIELD_NUMBER: _ClassVar[int]
    EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    name: str
    examples: _containers.RepeatedScalarFieldContainer[str]
    annotations: _containers.RepeatedCompositeFieldContainer[Annotation]
    def __init__(self, name: _Optional[str] = ..., examples: _Optional[_Iterable[str]] = ..., annotations: _Optional[_Iterable[_Union[Annotation, _Mapping]]] = ...) -> None: ...

class Annotation(_message.Message):
    __slots__ = ("example", "spans")
    EXAMPLE_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    example: int
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, example: _Optional[int] = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class Span(_message.Message):
    __slots__ = ("start", "end", "type", "role", "value")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    start: int
    end: int
    type: str
    role: str
    value: str
    def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ..., type: _Optional[str] = ..., role: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class EntityType(_message.Message):
    __slots__ = ("values", "pattern", "builtin", "closed")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    BUILTIN_FIELD_NUMBER: _ClassVar[int]
    CLOSED_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[EntityValue]
    pattern: str
    builtin: str
    closed: bool
    def __init__(self, values: _Optional[_Iterable[_Union[EntityValue, _Mapping]]] = ..., pattern: _Optional[str] = ..., builtin: _Optional[str] = ..., closed: bool = ...) -> None: ...

class EntityValue(_message.Message):
    __slots__ = ("value", "synonyms")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    SYNONYMS_FIELD_NUMBER: _ClassVar[int]
    value: str
    synonyms: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, value: _Optional[str] = ..., synonyms: _Optional[_Iterable[str]] = ...) -> None: ...

class EntityTypes(_message.Message):
    __slots__ = ("types",)
    class TypesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: EntityType
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[EntityType, _Mapping]] = ...) -> None: ...
    TYPES_FIELD_NUMBER: _ClassVar[int]
    types: _containers.MessageMap[str, EntityType]
    def __init__(self, types: _Optional[_Mapping[str, EntityType]] = ...) -> None: ...

class TextList(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, values: _Optional[_Iterable[str]] = ...) -> None: ...

class UpsertIntentsRequest(_message.Message):
    __slots__ = ("bot_id", "intents", "out_of_domain", "mode", "language", "encoder", "method", "confidence_threshold", "automatic_threshold", "expected_revision", "dry_run", "request_id", "remove_examples", "remove_out_of_domain", "rename_intents", "metadata", "keep_examples", "capture", "note", "descriptions", "entities", "remove_entities", "time_zone", "delete_intents")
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
    class DescriptionsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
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
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTIONS_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    REMOVE_ENTITIES_FIELD_NUMBER: _ClassVar[int]
    TIME_ZONE_FIELD_NUMBER: _ClassVar[int]
    DELETE_INTENTS_FIELD_NUMBER: _ClassVar[int]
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
    capture: Capture
    note: str
    descriptions: _containers.ScalarMap[str, str]
    entities: EntityTypes
    remove_entities: _containers.RepeatedScalarFieldContainer[str]
    time_zone: str
    delete_intents: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, bot_id: _Optional[str] = ..., intents: _Optional[_Iterable[_Union[Intent, _Mapping]]] = ..., out_of_domain: _Optional[_Union[TextList, _Mapping]] = ..., mode: _Optional[_Union[UpsertMode, str]] = ..., language: _Optional[str] = ..., encoder: _Optional[str] = ..., method: _Optional[str] = ..., confidence_threshold: _Optional[float] = ..., automatic_threshold: bool = ..., expected_revision: _Optional[int] = ..., dry_run: bool = ..., request_id: _Optional[str] = ..., remove_examples: _Optional[_Iterable[_Union[Intent, _Mapping]]] = ..., remove_out_of_domain: _Optional[_Iterable[str]] = ..., rename_intents: _Optional[_Mapping[str, str]] = ..., metadata: _Optional[_Mapping[str, Metadata]] = ..., keep_examples: bool = ..., capture: _Optional[_Union[Capture, _Mapping]] = ..., note: _Optional[str] = ..., descriptions: _Optional[_Mapping[str, str]] = ..., entities: _Optional[_Union[EntityTypes, _Mapping]] = ..., remove_entities: _Optional[_Iterable[str]] = ..., time_zone: _Optional[str] = ..., delete_intents: _Optional[_Iterable[str]] = ...) -> None: ...

class Capture(_message.Message):
    __slots__ = ("enabled", "retention_days", "max_messages", "mask_cards")
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    RETENTION_DAYS_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    MASK_CARDS_FIELD_NUMBER: _ClassVar[int]
    enabled: bool
    retention_days: int
    max_messages: int
    mask_cards: bool
    def __init__(self, enabled: bool = ..., retention_days: _Optional[int] = ..., max_messages: _Optional[int] = ..., mask_cards: bool = ...) -> None: ...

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
    __slots__ = ("revision", "created", "changed", "intents_added", "intents_removed", "examples_added", "examples_removed", "warnings", "settings_changed", "metadata_changed", "diff", "descriptions_changed", "examples_changed", "entities_changed")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    INTENTS_ADDED_FIELD_NUMBER: _ClassVar[int]
    INTENTS_REMOVED_FIELD_NUMBER: _ClassVar[int]
    EXAMPLES_ADDED_FIELD_NUMBER: _ClassVar[int]
    EXAMPLES_REMOVED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_CHANGED_FIELD_NUMBER: _ClassVar[int]
    METADATA_CHANGED_FIELD_NUMBER: _ClassVar[int]
    DIFF_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTIONS_CHANGED_FIELD_NUMBER: _ClassVar[int]
    EXAMPLES_CHANGED_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_CHANGED_FIELD_NUMBER: _ClassVar[int]
    revision: int
    created: bool
    changed: bool
    intents_added: _containers.RepeatedScalarFieldContainer[str]
    intents_removed: _containers.RepeatedScalarFieldContainer[str]
    examples_added: int
    examples_removed: int
    warnings: _containers.RepeatedCompositeFieldContainer[BotWarning]
    settings_changed: _containers.RepeatedCompositeFieldContainer[SettingChange]
    metadata_changed: _containers.RepeatedScalarFieldContainer[str]
    diff: Diff
    descriptions_changed: _containers.RepeatedScalarFieldContainer[str]
    examples_changed: int
    entities_changed: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, revision: _Optional[int] = ..., created: bool = ..., changed: bool = ..., intents_added: _Optional[_Iterable[str]] = ..., intents_removed: _Optional[_Iterable[str]] = ..., examples_added: _Optional[int] = ..., examples_removed: _Optional[int] = ..., warnings: _Optional[_Iterable[_Union[BotWarning, _Mapping]]] = ..., settings_changed: _Optional[_Iterable[_Union[SettingChange, _Mapping]]] = ..., metadata_changed: _Optional[_Iterable[str]] = ..., diff: _Optional[_Union[Diff, _Mapping]] = ..., descriptions_changed: _Optional[_Iterable[str]] = ..., examples_changed: _Optional[int] = ..., entities_changed: _Optional[_Iterable[str]] = ...) -> None: ...

class Diff(_message.Message):
    __slots__ = ("intents_added", "intents_removed", "intents_renamed", "intents", "settings", "entities")
    class IntentsRenamedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    INTENTS_ADDED_FIELD_NUMBER: _ClassVar[int]
    INTENTS_REMOVED_FIELD_NUMBER: _ClassVar[int]
    INTENTS_RENAMED_FIELD_NUMBER: _ClassVar[int]
    INTENTS_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    intents_added: _containers.RepeatedScalarFieldContainer[str]
    intents_removed: _containers.RepeatedScalarFieldContainer[str]
    intents_renamed: _containers.ScalarMap[str, str]
    intents: _containers.RepeatedCompositeFieldContainer[IntentDiff]
    settings: _containers.RepeatedCompositeFieldContainer[SettingChange]
    entities: _containers.RepeatedCompositeFieldContainer[EntityTypeChange]
    def __init__(self, intents_added: _Optional[_Iterable[str]] = ..., intents_removed: _Optional[_Iterable[str]] = ..., intents_renamed: _Optional[_Mapping[str, str]] = ..., intents: _Optional[_Iterable[_Union[IntentDiff, _Mapping]]] = ..., settings: _Optional[_Iterable[_Union[SettingChange, _Mapping]]] = ..., entities: _Optional[_Iterable[_Union[EntityTypeChange, _Mapping]]] = ...) -> None: ...

class EntityTypeChange(_message.Message):
    __slots__ = ("name", "before", "after")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    name: str
    before: EntityType
    after: EntityType
    def __init__(self, name: _Optional[str] = ..., before: _Optional[_Union[EntityType, _Mapping]] = ..., after: _Optional[_Union[EntityType, _Mapping]] = ...) -> None: ...

class IntentDiff(_message.Message):
    __slots__ = ("name", "added", "removed", "changed", "metadata", "description")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    added: _containers.RepeatedCompositeFieldContainer[Example]
    removed: _containers.RepeatedCompositeFieldContainer[Example]
    changed: _containers.RepeatedCompositeFieldContainer[ExampleChange]
    metadata: Metadata
    description: str
    def __init__(self, name: _Optional[str] = ..., added: _Optional[_Iterable[_Union[Example, _Mapping]]] = ..., removed: _Optional[_Iterable[_Union[Example, _Mapping]]] = ..., changed: _Optional[_Iterable[_Union[ExampleChange, _Mapping]]] = ..., metadata: _Optional[_Union[Metadata, _Mapping]] = ..., description: _Optional[str] = ...) -> None: ...

class Example(_message.Message):
    __slots__ = ("text", "spans")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    text: str
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, text: _Optional[str] = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class ExampleChange(_message.Message):
    __slots__ = ("before", "after")
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    before: Example
    after: Example
    def __init__(self, before: _Optional[_Union[Example, _Mapping]] = ..., after: _Optional[_Union[Example, _Mapping]] = ...) -> None: ...

class SettingChange(_message.Message):
    __slots__ = ("name", "before", "after")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    name: str
    before: str
    after: str
    def __init__(self, name: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ...) -> None: ...

class BotWarning(_message.Message):
    __slots__ = ("kind", "message", "intents", "fields")
    class FieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    KIND_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    INTENTS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    message: str
    intents: _containers.RepeatedScalarFieldContainer[str]
    fields: _containers.ScalarMap[str, str]
    def __init__(self, kind: _Optional[str] = ..., message: _Optional[str] = ..., intents: _Optional[_Iterable[str]] = ..., fields: _Optional[_Mapping[str, str]] = ...) -> None: ...

class UpsertIntentsResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: WriteResult
    def __init__(self, result: _Optional[_Union[WriteResult, _Mapping]] = ...) -> None: ...

class ClassifyRequest(_message.Message):
    __slots__ = ("bot_id", "text", "allowed_intents", "top_k", "explain", "confidence_threshold", "min_revision", "skip_capture", "now", "time_zone", "expected_entities")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_INTENTS_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    MIN_REVISION_FIELD_NUMBER: _ClassVar[int]
    SKIP_CAPTURE_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    TIME_ZONE_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_ENTITIES_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    text: str
    allowed_intents: TextList
    top_k: int
    explain: bool
    confidence_threshold: float
    min_revision: int
    skip_capture: bool
    now: str
    time_zone: str
    expected_entities: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, bot_id: _Optional[str] = ..., text: _Optional[str] = ..., allowed_intents: _Optional[_Union[TextList, _Mapping]] = ..., top_k: _Optional[int] = ..., explain: bool = ..., confidence_threshold: _Optional[float] = ..., min_revision: _Optional[int] = ..., skip_capture: bool = ..., now: _Optional[str] = ..., time_zone: _Optional[str] = ..., expected_entities: _Optional[_Iterable[str]] = ...) -> None: ...

class ClassifyResponse(_message.Message):
    __slots__ = ("intent", "confidence", "out_of_domain", "psi", "revision", "ranking", "close_call", "truncated", "nearest_examples", "unknown_intents", "method", "refused_intent", "requests", "entities")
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
    REFUSED_INTENT_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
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
    refused_intent: str
    requests: _containers.RepeatedCompositeFieldContainer[Request]
    entities: _containers.RepeatedCompositeFieldContainer[Entity]
    def __init__(self, intent: _Optional[str] = ..., confidence: _Optional[float] = ..., out_of_domain: bool = ..., psi: _Optional[float] = ..., revision: _Optional[int] = ..., ranking: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., close_call: bool = ..., truncated: bool = ..., nearest_examples: _Optional[_Iterable[_Union[Neighbor, _Mapping]]] = ..., unknown_intents: _Optional[_Iterable[str]] = ..., method: _Optional[str] = ..., refused_intent: _Optional[str] = ..., requests: _Optional[_Iterable[_Union[Request, _Mapping]]] = ..., entities: _Optional[_Iterable[_Union[Entity, _Mapping]]] = ...) -> None: ...

class Entity(_message.Message):
    __slots__ = ("type", "text", "value", "start", "end", "role", "confidence")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    type: str
    text: str
    value: _struct_pb2.Value
    start: int
    end: int
    role: str
    confidence: float
    def __init__(self, type: _Optional[str] = ..., text: _Optional[str] = ..., value: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., role: _Optional[str] = ..., confidence: _Optional[float] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ("intent", "confidence", "start", "end")
    INTENT_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    intent: str
    confidence: float
    start: int
    end: int
    def __init__(self, intent: _Optional[str] = ..., confidence: _Optional[float] = ..., start: _Optional[int] = ..., end: _Optional[int] = ...) -> None: ...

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
    __slots__ = ("code", "message", "retry_after", "reason", "fields")
    class FieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    retry_after: float
    reason: str
    fields: _containers.ScalarMap[str, str]
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ..., retry_after: _Optional[float] = ..., reason: _Optional[str] = ..., fields: _Optional[_Mapping[str, str]] = ...) -> None: ...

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
    __slots__ = ("bot_id", "revision", "language", "encoder", "method", "confidence_threshold", "intent_count", "example_count", "capture", "encoder_named", "time_zone")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    ENCODER_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    INTENT_COUNT_FIELD_NUMBER: _ClassVar[int]
    EXAMPLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    ENCODER_NAMED_FIELD_NUMBER: _ClassVar[int]
    TIME_ZONE_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    revision: int
    language: str
    encoder: str
    method: str
    confidence_threshold: float
    intent_count: int
    example_count: int
    capture: Capture
    encoder_named: bool
    time_zone: str
    def __init__(self, bot_id: _Optional[str] = ..., revision: _Optional[int] = ..., language: _Optional[str] = ..., encoder: _Optional[str] = ..., method: _Optional[str] = ..., confidence_threshold: _Optional[float] = ..., intent_count: _Optional[int] = ..., example_count: _Optional[int] = ..., capture: _Optional[_Union[Capture, _Mapping]] = ..., encoder_named: bool = ..., time_zone: _Optional[str] = ...) -> None: ...

class GetBotRequest(_message.Message):
    __slots__ = ("bot_id", "omit_examples", "with_warnings")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    OMIT_EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    WITH_WARNINGS_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    omit_examples: bool
    with_warnings: bool
    def __init__(self, bot_id: _Optional[str] = ..., omit_examples: bool = ..., with_warnings: bool = ...) -> None: ...

class GetBotResponse(_message.Message):
    __slots__ = ("summary", "intents", "out_of_domain", "metadata", "training", "warnings", "descriptions", "entities")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Metadata
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Metadata, _Mapping]] = ...) -> None: ...
    class DescriptionsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class EntitiesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: EntityType
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[EntityType, _Mapping]] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    INTENTS_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TRAINING_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTIONS_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    summary: BotSummary
    intents: _containers.RepeatedCompositeFieldContainer[Intent]
    out_of_domain: _containers.RepeatedScalarFieldContainer[str]
    metadata: _containers.MessageMap[str, Metadata]
    training: Training
    warnings: _containers.RepeatedCompositeFieldContainer[BotWarning]
    descriptions: _containers.ScalarMap[str, str]
    entities: _containers.MessageMap[str, EntityType]
    def __init__(self, summary: _Optional[_Union[BotSummary, _Mapping]] = ..., intents: _Optional[_Iterable[_Union[Intent, _Mapping]]] = ..., out_of_domain: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Mapping[str, Metadata]] = ..., training: _Optional[_Union[Training, _Mapping]] = ..., warnings: _Optional[_Iterable[_Union[BotWarning, _Mapping]]] = ..., descriptions: _Optional[_Mapping[str, str]] = ..., entities: _Optional[_Mapping[str, EntityType]] = ...) -> None: ...

class Training(_message.Message):
    __slots__ = ("state", "progress", "error")
    STATE_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    state: str
    progress: float
    error: str
    def __init__(self, state: _Optional[str] = ..., progress: _Optional[float] = ..., error: _Optional[str] = ...) -> None: ...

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
    __slots__ = ("next_revision",)
    NEXT_REVISION_FIELD_NUMBER: _ClassVar[int]
    next_revision: int
    def __init__(self, next_revision: _Optional[int] = ...) -> None: ...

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
    __slots__ = ("bot_id", "inputs", "mode", "language", "encoder", "method", "encoding", "text_column", "intent_column", "blank_intent", "out_of_domain_labels", "expected_revision", "dry_run", "request_id", "note")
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
    NOTE_FIELD_NUMBER: _ClassVar[int]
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
    note: str
    def __init__(self, bot_id: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[ImportInput, _Mapping]]] = ..., mode: _Optional[_Union[UpsertMode, str]] = ..., language: _Optional[str] = ..., encoder: _Optional[str] = ..., method: _Optional[str] = ..., encoding: _Optional[str] = ..., text_column: _Optional[str] = ..., intent_column: _Optional[str] = ..., blank_intent: _Optional[str] = ..., out_of_domain_labels: _Optional[_Iterable[str]] = ..., expected_revision: _Optional[int] = ..., dry_run: bool = ..., request_id: _Optional[str] = ..., note: _Optional[str] = ...) -> None: ...

class ImportBotResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: WriteResult
    def __init__(self, result: _Optional[_Union[WriteResult, _Mapping]] = ...) -> None: ...

class LabeledText(_message.Message):
    __slots__ = ("text", "intent", "spans", "allowed_intents", "expected_entities")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    INTENT_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_INTENTS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_ENTITIES_FIELD_NUMBER: _ClassVar[int]
    text: str
    intent: str
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    allowed_intents: TextList
    expected_entities: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, text: _Optional[str] = ..., intent: _Optional[str] = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ..., allowed_intents: _Optional[_Union[TextList, _Mapping]] = ..., expected_entities: _Optional[_Iterable[str]] = ...) -> None: ...

class TestFiles(_message.Message):
    __slots__ = ("inputs", "language", "encoding", "text_column", "intent_column", "blank_intent")
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    TEXT_COLUMN_FIELD_NUMBER: _ClassVar[int]
    INTENT_COLUMN_FIELD_NUMBER: _ClassVar[int]
    BLANK_INTENT_FIELD_NUMBER: _ClassVar[int]
    inputs: _containers.RepeatedCompositeFieldContainer[ImportInput]
    language: str
    encoding: str
    text_column: str
    intent_column: str
    blank_intent: str
    def __init__(self, inputs: _Optional[_Iterable[_Union[ImportInput, _Mapping]]] = ..., language: _Optional[str] = ..., encoding: _Optional[str] = ..., text_column: _Optional[str] = ..., intent_column: _Optional[str] = ..., blank_intent: _Optional[str] = ...) -> None: ...

class EvaluateBotRequest(_message.Message):
    __slots__ = ("bot_id", "tests", "candidate", "precision", "out_of_domain_labels", "test_files")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_DOMAIN_LABELS_FIELD_NUMBER: _ClassVar[int]
    TEST_FILES_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    tests: _containers.RepeatedCompositeFieldContainer[LabeledText]
    candidate: UpsertIntentsRequest
    precision: float
    out_of_domain_labels: _containers.RepeatedScalarFieldContainer[str]
    test_files: TestFiles
    def __init__(self, bot_id: _Optional[str] = ..., tests: _Optional[_Iterable[_Union[LabeledText, _Mapping]]] = ..., candidate: _Optional[_Union[UpsertIntentsRequest, _Mapping]] = ..., precision: _Optional[float] = ..., out_of_domain_labels: _Optional[_Iterable[str]] = ..., test_files: _Optional[_Union[TestFiles, _Mapping]] = ...) -> None: ...

class EvaluateBotResponse(_message.Message):
    __slots__ = ("revision", "cross_validated", "accuracy", "in_scope_accuracy", "out_of_domain_recall", "macro_f1", "calibration_error", "intents", "confusions", "messages", "curve", "recommended", "changes", "notes", "entities", "entity_f1", "left_out")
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
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    ENTITY_F1_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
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
    entities: _containers.RepeatedCompositeFieldContainer[EntityScore]
    entity_f1: float
    left_out: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, revision: _Optional[int] = ..., cross_validated: bool = ..., accuracy: _Optional[float] = ..., in_scope_accuracy: _Optional[float] = ..., out_of_domain_recall: _Optional[float] = ..., macro_f1: _Optional[float] = ..., calibration_error: _Optional[float] = ..., intents: _Optional[_Iterable[_Union[IntentScore, _Mapping]]] = ..., confusions: _Optional[_Iterable[_Union[Confusion, _Mapping]]] = ..., messages: _Optional[_Iterable[_Union[ScoredMessage, _Mapping]]] = ..., curve: _Optional[_Iterable[_Union[OperatingPoint, _Mapping]]] = ..., recommended: _Optional[_Union[OperatingPoint, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[ChangedAnswer, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., entities: _Optional[_Iterable[_Union[EntityScore, _Mapping]]] = ..., entity_f1: _Optional[float] = ..., left_out: _Optional[_Iterable[str]] = ...) -> None: ...

class EntityScore(_message.Message):
    __slots__ = ("type", "precision", "recall", "f1", "support")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    F1_FIELD_NUMBER: _ClassVar[int]
    SUPPORT_FIELD_NUMBER: _ClassVar[int]
    type: str
    precision: float
    recall: float
    f1: float
    support: int
    def __init__(self, type: _Optional[str] = ..., precision: _Optional[float] = ..., recall: _Optional[float] = ..., f1: _Optional[float] = ..., support: _Optional[int] = ...) -> None: ...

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
    __slots__ = ("text", "expected", "answered", "best", "confidence", "suspect", "missed_entities", "extra_entities")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    ANSWERED_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    SUSPECT_FIELD_NUMBER: _ClassVar[int]
    MISSED_ENTITIES_FIELD_NUMBER: _ClassVar[int]
    EXTRA_ENTITIES_FIELD_NUMBER: _ClassVar[int]
    text: str
    expected: str
    answered: str
    best: str
    confidence: float
    suspect: bool
    missed_entities: _containers.RepeatedCompositeFieldContainer[Span]
    extra_entities: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, text: _Optional[str] = ..., expected: _Optional[str] = ..., answered: _Optional[str] = ..., best: _Optional[str] = ..., confidence: _Optional[float] = ..., suspect: bool = ..., missed_entities: _Optional[_Iterable[_Union[Span, _Mapping]]] = ..., extra_entities: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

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
    __slots__ = ("version", "encoders", "methods", "default_method", "limits", "role")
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
    ROLE_FIELD_NUMBER: _ClassVar[int]
    version: str
    encoders: _containers.RepeatedCompositeFieldContainer[EncoderInfo]
    methods: _containers.RepeatedScalarFieldContainer[str]
    default_method: str
    limits: _containers.ScalarMap[str, int]
    role: str
    def __init__(self, version: _Optional[str] = ..., encoders: _Optional[_Iterable[_Union[EncoderInfo, _Mapping]]] = ..., methods: _Optional[_Iterable[str]] = ..., default_method: _Optional[str] = ..., limits: _Optional[_Mapping[str, int]] = ..., role: _Optional[str] = ...) -> None: ...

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

class ListRevisionsRequest(_message.Message):
    __slots__ = ("bot_id", "page_size", "page_token")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    page_size: int
    page_token: str
    def __init__(self, bot_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListRevisionsResponse(_message.Message):
    __slots__ = ("revisions", "next_page_token", "labels")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    REVISIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    revisions: _containers.RepeatedCompositeFieldContainer[Revision]
    next_page_token: str
    labels: _containers.ScalarMap[str, int]
    def __init__(self, revisions: _Optional[_Iterable[_Union[Revision, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., labels: _Optional[_Mapping[str, int]] = ...) -> None: ...

class Revision(_message.Message):
    __slots__ = ("revision", "written_at", "author", "summary", "note", "labels")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_AT_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    revision: int
    written_at: float
    author: str
    summary: str
    note: str
    labels: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, revision: _Optional[int] = ..., written_at: _Optional[float] = ..., author: _Optional[str] = ..., summary: _Optional[str] = ..., note: _Optional[str] = ..., labels: _Optional[_Iterable[str]] = ...) -> None: ...

class SetLabelRequest(_message.Message):
    __slots__ = ("bot_id", "label", "revision", "from_label", "roll_back", "expected_revision", "request_id")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FROM_LABEL_FIELD_NUMBER: _ClassVar[int]
    ROLL_BACK_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    label: str
    revision: int
    from_label: str
    roll_back: bool
    expected_revision: int
    request_id: str
    def __init__(self, bot_id: _Optional[str] = ..., label: _Optional[str] = ..., revision: _Optional[int] = ..., from_label: _Optional[str] = ..., roll_back: bool = ..., expected_revision: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class SetLabelResponse(_message.Message):
    __slots__ = ("revision", "previous_revision", "min_revision")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_REVISION_FIELD_NUMBER: _ClassVar[int]
    MIN_REVISION_FIELD_NUMBER: _ClassVar[int]
    revision: int
    previous_revision: int
    min_revision: int
    def __init__(self, revision: _Optional[int] = ..., previous_revision: _Optional[int] = ..., min_revision: _Optional[int] = ...) -> None: ...

class DeleteLabelRequest(_message.Message):
    __slots__ = ("bot_id", "label", "request_id")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    label: str
    request_id: str
    def __init__(self, bot_id: _Optional[str] = ..., label: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeleteLabelResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DiffBotRequest(_message.Message):
    __slots__ = ("bot_id", "before", "after")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    before: str
    after: str
    def __init__(self, bot_id: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ...) -> None: ...

class DiffBotResponse(_message.Message):
    __slots__ = ("diff", "before_revision", "after_revision")
    DIFF_FIELD_NUMBER: _ClassVar[int]
    BEFORE_REVISION_FIELD_NUMBER: _ClassVar[int]
    AFTER_REVISION_FIELD_NUMBER: _ClassVar[int]
    diff: Diff
    before_revision: int
    after_revision: int
    def __init__(self, diff: _Optional[_Union[Diff, _Mapping]] = ..., before_revision: _Optional[int] = ..., after_revision: _Optional[int] = ...) -> None: ...

class ExportBotRequest(_message.Message):
    __slots__ = ("bot_id", "format")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    format: str
    def __init__(self, bot_id: _Optional[str] = ..., format: _Optional[str] = ...) -> None: ...

class ExportBotResponse(_message.Message):
    __slots__ = ("text", "notes", "revision")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    text: str
    notes: _containers.RepeatedScalarFieldContainer[str]
    revision: int
    def __init__(self, text: _Optional[str] = ..., notes: _Optional[_Iterable[str]] = ..., revision: _Optional[int] = ...) -> None: ...

class RestoreRevisionRequest(_message.Message):
    __slots__ = ("bot_id", "revision", "expected_revision", "request_id")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    revision: int
    expected_revision: int
    request_id: str
    def __init__(self, bot_id: _Optional[str] = ..., revision: _Optional[int] = ..., expected_revision: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class RestoreRevisionResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: WriteResult
    def __init__(self, result: _Optional[_Union[WriteResult, _Mapping]] = ...) -> None: ...

class CapturedMessage(_message.Message):
    __slots__ = ("id", "text", "count", "last_seen", "reason", "ranking", "state")
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_SEEN_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    RANKING_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    count: int
    last_seen: float
    reason: str
    ranking: _containers.RepeatedCompositeFieldContainer[Candidate]
    state: str
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., count: _Optional[int] = ..., last_seen: _Optional[float] = ..., reason: _Optional[str] = ..., ranking: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., state: _Optional[str] = ...) -> None: ...

class ListMessagesRequest(_message.Message):
    __slots__ = ("bot_id", "limit", "offset", "reason", "query", "state", "page_token")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    limit: int
    offset: int
    reason: str
    query: str
    state: str
    page_token: str
    def __init__(self, bot_id: _Optional[str] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., reason: _Optional[str] = ..., query: _Optional[str] = ..., state: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListMessagesResponse(_message.Message):
    __slots__ = ("messages", "total", "next_page_token")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedCompositeFieldContainer[CapturedMessage]
    total: int
    next_page_token: str
    def __init__(self, messages: _Optional[_Iterable[_Union[CapturedMessage, _Mapping]]] = ..., total: _Optional[int] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Label(_message.Message):
    __slots__ = ("message_id", "intent", "out_of_domain", "dismissed", "spans")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    INTENT_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    DISMISSED_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    intent: str
    out_of_domain: bool
    dismissed: bool
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, message_id: _Optional[str] = ..., intent: _Optional[str] = ..., out_of_domain: bool = ..., dismissed: bool = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class LabelMessagesRequest(_message.Message):
    __slots__ = ("bot_id", "labels", "expected_revision", "request_id")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    labels: _containers.RepeatedCompositeFieldContainer[Label]
    expected_revision: int
    request_id: str
    def __init__(self, bot_id: _Optional[str] = ..., labels: _Optional[_Iterable[_Union[Label, _Mapping]]] = ..., expected_revision: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class LabelMessagesResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: WriteResult
    def __init__(self, result: _Optional[_Union[WriteResult, _Mapping]] = ...) -> None: ...

class PurgeMessagesRequest(_message.Message):
    __slots__ = ("bot_id",)
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    def __init__(self, bot_id: _Optional[str] = ...) -> None: ...

class PurgeMessagesResponse(_message.Message):
    __slots__ = ("deleted",)
    DELETED_FIELD_NUMBER: _ClassVar[int]
    deleted: int
    def __init__(self, deleted: _Optional[int] = ...) -> None: ...

class EraseTextsRequest(_message.Message):
    __slots__ = ("bot_id", "texts", "expected_revision", "request_id")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    texts: _containers.RepeatedScalarFieldContainer[str]
    expected_revision: int
    request_id: str
    def __init__(self, bot_id: _Optional[str] = ..., texts: _Optional[_Iterable[str]] = ..., expected_revision: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class EraseTextsResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: WriteResult
    def __init__(self, result: _Optional[_Union[WriteResult, _Mapping]] = ...) -> None: ...

class SuggestIntentsRequest(_message.Message):
    __slots__ = ("bot_id", "limit")
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    limit: int
    def __init__(self, bot_id: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class SuggestIntentsResponse(_message.Message):
    __slots__ = ("suggestions",)
    SUGGESTIONS_FIELD_NUMBER: _ClassVar[int]
    suggestions: _containers.RepeatedCompositeFieldContainer[Suggestion]
    def __init__(self, suggestions: _Optional[_Iterable[_Union[Suggestion, _Mapping]]] = ...) -> None: ...

class Suggestion(_message.Message):
    __slots__ = ("name", "typical_messages", "message_ids", "count")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPICAL_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_IDS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    name: str
    typical_messages: _containers.RepeatedCompositeFieldContainer[CapturedMessage]
    message_ids: _containers.RepeatedScalarFieldContainer[str]
    count: int
    def __init__(self, name: _Optional[str] = ..., typical_messages: _Optional[_Iterable[_Union[CapturedMessage, _Mapping]]] = ..., message_ids: _Optional[_Iterable[str]] = ..., count: _Optional[int] = ...) -> None: ...

class GetTrafficRequest(_message.Message):
    __slots__ = ("bot_id",)
    BOT_ID_FIELD_NUMBER: _ClassVar[int]
    bot_id: str
    def __init__(self, bot_id: _Optional[str] = ...) -> None: ...

class GetTrafficResponse(_message.Message):
    __slots__ = ("hours",)
    HOURS_FIELD_NUMBER: _ClassVar[int]
    hours: _containers.RepeatedCompositeFieldContainer[TrafficHour]
    def __init__(self, hours: _Optional[_Iterable[_Union[TrafficHour, _Mapping]]] = ...) -> None: ...

class TrafficHour(_message.Message):
    __slots__ = ("start", "messages", "out_of_domain")
    START_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    start: float
    messages: int
    out_of_domain: int
    def __init__(self, start: _Optional[float] = ..., messages: _Optional[int] = ..., out_of_domain: _Optional[int] = ...) -> None: ...

class Key(_message.Message):
    __slots__ = ("id", "name", "role", "bots", "rate_limit", "max_bots", "created_at", "revoked", "made_by")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    BOTS_FIELD_NUMBER: _ClassVar[int]
    RATE_LIMIT_FIELD_NUMBER: _ClassVar[int]
    MAX_BOTS_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    MADE_BY_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    role: str
    bots: _containers.RepeatedScalarFieldContainer[str]
    rate_limit: float
    max_bots: int
    created_at: float
    revoked: bool
    made_by: str
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., role: _Optional[str] = ..., bots: _Optional[_Iterable[str]] = ..., rate_limit: _Optional[float] = ..., max_bots: _Optional[int] = ..., created_at: _Optional[float] = ..., revoked: bool = ..., made_by: _Optional[str] = ...) -> None: ...

class CreateKeyRequest(_message.Message):
    __slots__ = ("name", "role", "bots", "rate_limit", "max_bots")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    BOTS_FIELD_NUMBER: _ClassVar[int]
    RATE_LIMIT_FIELD_NUMBER: _ClassVar[int]
    MAX_BOTS_FIELD_NUMBER: _ClassVar[int]
    name: str
    role: str
    bots: _containers.RepeatedScalarFieldContainer[str]
    rate_limit: float
    max_bots: int
    def __init__(self, name: _Optional[str] = ..., role: _Optional[str] = ..., bots: _Optional[_Iterable[str]] = ..., rate_limit: _Optional[float] = ..., max_bots: _Optional[int] = ...) -> None: ...

class CreateKeyResponse(_message.Message):
    __slots__ = ("key", "secret")
    KEY_FIELD_NUMBER: _ClassVar[int]
    SECRET_FIELD_NUMBER: _ClassVar[int]
    key: Key
    secret: str
    def __init__(self, key: _Optional[_Union[Key, _Mapping]] = ..., secret: _Optional[str] = ...) -> None: ...

class ListKeysRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListKeysResponse(_message.Message):
    __slots__ = ("keys",)
    KEYS_FIELD_NUMBER: _ClassVar[int]
    keys: _containers.RepeatedCompositeFieldContainer[Key]
    def __init__(self, keys: _Optional[_Iterable[_Union[Key, _Mapping]]] = ...) -> None: ...

class RevokeKeyRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class RevokeKeyResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
