/** Annotated examples, entity types and diffs, to protobuf messages and back. */

import { count, listed, mapped, text, texts } from "./arguments.js";
import { InvalidArgumentError } from "./errors.js";
import type * as pb from "./generated/intentd/v1/intent_service.js";
import { toCodePoints, toStringIndexes } from "./offsets.js";
import type * as v from "./values.js";

export function exampleMessage(given: string | v.ExampleInput, place: string): pb.Example {
  if (typeof given !== "object" || !given) return { text: text(given, place), spans: [] };
  const own = text(given.text, `${place}.text`);
  const spans = listed(given.spans ?? [], `${place}.spans`).map((one) => span(one, place));
  const converted = toCodePoints(own, spans);
  const bad = spans[converted.findIndex(({ start, end }) => start < 0 || end < 0)];
  if (bad) {
    const fault = "cuts a character in two, or lies outside the text";
    throw new InvalidArgumentError(`${place}: the span from ${bad.start} to ${bad.end} ${fault}.`);
  }
  return { text: own, spans: converted };
}

function span(given: v.Span, place: string): pb.Span {
  const where = `${place}: a span's`;
  const optional = (name: "role" | "value") =>
    given[name] == null ? undefined : text(given[name], `${where} ${name}`);
  return {
    type: text(given?.type, `${where} type`),
    start: count(given.start ?? Number.NaN, `${where} start`),
    end: count(given.end ?? Number.NaN, `${where} end`),
    role: optional("role"),
    value: optional("value"),
  };
}

export function intentMessages(given: v.Intents | undefined, name: string): pb.Intent[] {
  const all = mapped(given, name, (own, where) =>
    listed(own, where).map((one, index) => exampleMessage(one, `${where}[${index}]`)),
  );
  return [...all].map(([name, own]) => ({
    name,
    examples: own.map(({ text }) => text),
    annotations: own.flatMap(({ spans }, example) => (spans.length ? { example, spans } : [])),
  }));
}

export function entityTypeMessage(given: v.EntityTypeInput, place: string): pb.EntityType {
  if (typeof given !== "object" || !given || Symbol.iterator in given) {
    throw new InvalidArgumentError(`${place} must be an object, such as { values: ["Rome"] }.`);
  }
  const { values = [], pattern = "", builtin = "", closed = false } = given;
  const where = `${place}.values`;
  const hasSynonyms = values instanceof Map || !(Symbol.iterator in Object(values));
  const entries = hasSynonyms
    ? [...mapped(values as v.ByName<Iterable<string>>, where, texts)]
    : texts(values as Iterable<string>, where).map((value): [string, string[]] => [value, []]);
  return {
    values: entries.map(([value, synonyms]) => ({ value, synonyms })),
    pattern: text(pattern, `${place}.pattern`),
    builtin: text(builtin, `${place}.builtin`),
    closed,
  };
}

function example({ text, spans }: pb.Example): v.Example {
  return { text, spans: toStringIndexes(text, spans) };
}

export function examples(intent: pb.Intent): v.Example[] {
  const spans = new Map(intent.annotations.map((one) => [one.example, one.spans]));
  return intent.examples.map((text, index) => example({ text, spans: spans.get(index) ?? [] }));
}

export function entityType({ values, pattern, builtin, closed }: pb.EntityType): v.EntityType {
  return {
    values: Object.fromEntries(values.map(({ value, synonyms }) => [value, synonyms])),
    pattern: pattern || undefined,
    builtin: builtin || undefined,
    closed,
  };
}

export function diff(message: pb.Diff): v.Diff {
  return {
    ...message,
    intentsRenamed: Object.fromEntries(message.intentsRenamed),
    intents: message.intents.map((one) => ({
      name: one.name,
      added: one.added.map(example),
      removed: one.removed.map(example),
      changed: one.changed.map(({ before, after }) => ({
        before: example(before as pb.Example),
        after: example(after as pb.Example),
      })),
      metadata: one.metadata && Object.fromEntries(one.metadata.entries),
      description: one.description,
    })),
    entities: message.entities.map(({ name, before, after }) => ({
      name,
      before: before && entityType(before),
      after: after && entityType(after),
    })),
  };
}
