/** What calls take and return. The generated types carry the proto's documentation. */

import type * as pb from "./generated/intentd/v1/intent_service.js";

export type {
  Candidate,
  CapturedMessage,
  EncoderInfo,
  EntityScore,
  EvaluateBotResponse as Evaluation,
  ExportBotResponse as Export,
  Key,
  ListMessagesResponse as Inbox,
  Neighbor,
  Revision,
  SettingChange,
  Suggestion,
  TrafficHour,
  Training,
} from "./generated/intentd/v1/intent_service.js";

export type ByName<T> = Readonly<Record<string, T>> | Map<string, T>;
export type Mode = "replace" | "append" | "replace_all";

/** An entity in an example: `text.slice(start, end)`. */
export interface Span {
  start: number;
  end: number;
  /** One that the bot does not declare is learned from the examples alone. */
  type: string;
  role?: string | undefined;
  /** What the text stands for, if that is not the text itself. */
  value?: string | undefined;
}

export interface ExampleInput {
  text: string;
  spans?: Iterable<Span>;
}

export interface Example {
  text: string;
  spans: Span[];
}

export type Intents = ByName<Iterable<string | ExampleInput>>;

/** A list, a pattern or a built-in type. With none of them, it is learned from spans alone. */
export interface EntityTypeInput {
  /** Each canonical value with its synonyms, or just the values. */
  values?: ByName<Iterable<string>> | Iterable<string>;
  pattern?: string | undefined;
  builtin?: string | undefined;
  /** Accept only `values`, whatever the examples' context suggests. */
  closed?: boolean;
}

export interface EntityType extends EntityTypeInput {
  values: Record<string, string[]>;
  closed: boolean;
}

/** PEM files' contents. With none, the usual public authorities are trusted. */
export interface Tls {
  rootCertificates?: Buffer;
  privateKey?: Buffer;
  certificateChain?: Buffer;
}

export interface ClientOptions {
  apiKey?: string;
  tls?: boolean | Tls;
  /** For each call, retries included. By default reads get a minute, and writes an hour. */
  timeoutMs?: number;
  /** Further tries while the server is unavailable or overloaded. Default: 6. */
  retries?: number;
  /** They go with every call. A function is asked for them at each. */
  headers?: ByName<string> | (() => ByName<string>);
}

export interface CallOptions {
  timeoutMs?: number;
  /** Aborting rejects the call with the signal's reason. A write may still be applied. */
  signal?: AbortSignal;
  /** For this call, such as `traceparent`. */
  headers?: ByName<string>;
}

export interface WriteOptions extends CallOptions {
  /** Fail with a `ConflictError` unless the bot is at this revision. 0 means "create only". */
  expectedRevision?: number;
  /** For 24 hours, a repeat returns the first result. Default: a new one. */
  requestId?: string;
}

interface Settings {
  mode?: Mode;
  language?: string;
  /** An alias, which then stays, or "auto" to follow the language and the examples. */
  encoder?: string;
  method?: string;
  /** Kept with the revision that this makes, such as a commit id. */
  note?: string;
  dryRun?: boolean;
}

/** A setting that is left out stays as it is. */
export interface UpsertOptions extends WriteOptions, Settings {
  /** What intents are for. One that has a description needs no example. */
  descriptions?: ByName<string>;
  /** Each replaces the type of its name; the mode "append" adds to its values instead. */
  entities?: ByName<EntityTypeInput>;
  removeEntities?: Iterable<string>;
  /** An IANA name such as "Europe/Rome", in which dates and times are resolved. */
  timeZone?: string;
  outOfDomain?: Iterable<string>;
  confidenceThreshold?: number | "auto";
  removeExamples?: Intents;
  removeOutOfDomain?: Iterable<string>;
  deleteIntents?: Iterable<string>;
  renameIntents?: ByName<string>;
  metadata?: ByName<ByName<string>>;
  keepExamples?: boolean;
  /** Whether the bot keeps its traffic for review. */
  capture?: boolean;
  retentionDays?: number;
  maxMessages?: number;
  /** Whether card numbers are masked in captured messages. At first true. */
  maskCards?: boolean;
}

export interface ImportOptions extends WriteOptions, Settings {
  encoding?: string;
  textColumn?: string;
  intentColumn?: string;
  blankIntent?: "above" | "skip" | "out-of-domain";
  outOfDomainLabels?: Iterable<string>;
}

/** A test message, and the context in which it is asked. */
export interface LabeledText extends ExampleInput {
  /** None means out of domain. */
  intent: string | null | undefined;
  allowedIntents?: Iterable<string>;
  expectedEntities?: Iterable<string>;
}

export type Test = LabeledText | readonly [string | ExampleInput, LabeledText["intent"]];

export interface EvaluateOptions extends CallOptions {
  /** Score the bot as this upsert would leave it. */
  candidate?: UpsertOptions & { intents?: Intents };
  precision?: number;
  /** Intents in the tests that mean out of domain. Any other that the bot lacks is a failure. */
  outOfDomainLabels?: Iterable<string>;
}

/** With `query`, `state` or `pageToken`, all captured messages are searched, newest first. */
export interface ListMessagesOptions extends CallOptions {
  limit?: number;
  offset?: number;
  reason?: string;
  /** A part of the text. */
  query?: string;
  state?: "waiting" | "dismissed" | "taught" | "all";
  /** The previous page's `nextPageToken`. */
  pageToken?: string;
}

/** Each list holds ids of captured messages. `reopen` undoes `dismiss`. */
export interface LabelOptions extends WriteOptions {
  outOfDomain?: Iterable<string>;
  dismiss?: Iterable<string>;
  reopen?: Iterable<string>;
  /** By id, the entities in some of the messages that are taught, each with the message's text. */
  examples?: ByName<ExampleInput>;
}

export interface KeyOptions extends CallOptions {
  role: "classify" | "edit" | "admin";
  /** Bot ids, prefixes such as "acme.", or "*". */
  bots: Iterable<string>;
  rateLimit?: number;
  maxBots?: number;
}

/** What a dialogue knows about a message. */
export interface Context {
  allowedIntents?: Iterable<string>;
  /** When it was written: a `Date`, or ISO 8601 with an offset. Default: the server's clock. */
  now?: Date | string;
  /** The writer's IANA zone. Default: the bot's. */
  timeZone?: string;
  /** The types or roles that the bot has just asked for. They settle a bare "7". */
  expectedEntities?: Iterable<string>;
}

export interface ClassifyOptions extends CallOptions, Context {
  topK?: number;
  explain?: boolean;
  confidenceThreshold?: number;
  /** False keeps the message out of the traffic that its bot may be capturing. */
  capture?: boolean;
}

/** A message of a batch or stream. What it leaves out comes from the call. */
export interface Message extends Context {
  text: string;
  /** Your own label, which comes back on the result. */
  id?: string;
  bot?: string;
}

/** A value in a message. `text` is the message's `slice(start, end)`. */
export interface Entity {
  type: string;
  text: string;
  /** A list's canonical value, a built-in type's text, number or object, or else the text. */
  value: string | number | Record<string, string | number | null>;
  start: number;
  end: number;
  role?: string | undefined;
  confidence: number;
}

/** One thing that a message asks for: its `slice(start, end)`. */
export interface Request {
  intent: string;
  confidence: number;
  start: number;
  end: number;
  /** Those of the message's entities that start in this request. */
  entities: Entity[];
}

export interface Result extends pb.ClassifyResponse {
  requests: Request[];
  entities: Entity[];
  bot: string;
  id: string;
}

/** How one intent differs. Its `metadata` and `description` are the new ones, if they differ. */
export interface IntentDiff {
  /** Undefined for the out-of-domain examples. */
  name: string | undefined;
  added: Example[];
  removed: Example[];
  /** Those that keep their text, with other spans. */
  changed: { before: Example; after: Example }[];
  metadata: Record<string, string> | undefined;
  description: string | undefined;
}

/** Of a list's values, only those that differ are here. */
export interface EntityTypeChange {
  name: string;
  before: EntityType | undefined;
  after: EntityType | undefined;
}

export interface Diff extends Omit<pb.Diff, "intentsRenamed" | "intents" | "entities"> {
  /** Old name to new name. */
  intentsRenamed: Record<string, string>;
  intents: IntentDiff[];
  entities: EntityTypeChange[];
}

export interface RevisionDiff extends Diff {
  /** 0 for an empty bot. */
  beforeRevision: number;
  afterRevision: number;
}

export type LabelMove = Omit<pb.SetLabelResponse, "minRevision">;

export interface BotWarning extends Omit<pb.BotWarning, "fields"> {
  /** The facts in `message`, by name. */
  fields: Record<string, string>;
}

export interface WriteResult extends Omit<pb.WriteResult, "warnings" | "diff"> {
  warnings: BotWarning[];
  /** Only in a dry run. */
  diff: Diff | undefined;
}

export interface BotSummary extends Omit<pb.BotSummary, "botId" | "language" | "timeZone"> {
  id: string;
  timeZone: string | undefined;
  language: string | undefined;
  capture: Required<pb.Capture>;
}

export interface Bot extends BotSummary {
  intents: Record<string, string[]>;
  /** As `intents`, with the spans. Teach from these, or the spans are lost. */
  examples: Record<string, Example[]>;
  descriptions: Record<string, string>;
  entities: Record<string, EntityType>;
  outOfDomain: string[];
  metadata: Record<string, Record<string, string>>;
  training: pb.Training | undefined;
  warnings: BotWarning[];
}

export interface ServerInfo extends Omit<pb.GetServerInfoResponse, "limits"> {
  limits: Record<string, number>;
}
