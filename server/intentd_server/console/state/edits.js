// What an owner can do to a bot, as steps.

import { folded } from "../words/format.js";
import { OUT_OF_DOMAIN, step } from "./content.js";

export const setExample = (content, intent, text, spans) =>
  step(content, "example", [text, intent], spans);

export const removeExample = (content, intent, text) =>
  setExample(content, intent, text, undefined);

export const createIntent = (name, description = "") => ({
  kind: "intent",
  name,
  after: { description, metadata: {} },
});

export const renameIntent = (before, after) => ({ kind: "rename", before, after });

export function describeIntent(name, details, description) {
  return { kind: "intent", name, before: details, after: { ...details, description } };
}

export const setSetting = (content, name, value) => step(content, "setting", [name], value);

export const WORDS = { pattern: "", builtin: "", closed: false };

/** Only a type of words has a list, so one that becomes a pattern or built in loses its values. */
export function setType(content, name, details) {
  const values = details.pattern || details.builtin ? content.types.get(name)?.items.keys() : [];
  const emptying = [...(values ?? [])].map((value) => step(content, "value", [value, name]));
  return [...emptying, step(content, "type", [name], details)];
}

/** Each entry is a value with its synonyms, or with `undefined` to take it off the list. */
export function setValues(content, name, entries) {
  const steps = entries.map(([value, synonyms]) => step(content, "value", [value, name], synonyms));
  const type = content.types.get(name);
  if (!type) return [...setType(content, name, WORDS), ...steps];
  const emptied = entries.length === type.items.size && entries.every(([, synonyms]) => !synonyms);
  return emptied && type.details.closed ? [...steps, ...setType(content, name, WORDS)] : steps;
}

/** Of the texts, those that the intent does not have in some spelling, each once. */
export function unknownTexts(content, intent, texts) {
  const known = new Set([...(content.intents.get(intent)?.items.keys() ?? [])].map(folded));
  return texts.filter((text) => !known.has(folded(text)) && known.add(folded(text)));
}

function removeWhole(content, table, kind, itemKind, name) {
  const items = [...content[table].get(name).items.keys()];
  const emptying = items.map((item) => step(content, itemKind, [item, name], undefined));
  return [...emptying, step(content, kind, [name], undefined)];
}

export const deleteIntent = (content, name) =>
  removeWhole(content, "intents", "intent", "example", name);

/** `uses` are the examples that mark it, from which it would otherwise still be learned. */
export function deleteType(content, name, uses) {
  const others = (spans) => spans.filter(({ type }) => type !== name);
  return [
    ...uses.map(({ intent, text, spans }) => setExample(content, intent, text, others(spans))),
    ...(content.types.has(name) ? removeWhole(content, "types", "type", "value", name) : []),
  ];
}

/** Puts examples under an intent, which is made if it is new. Each is `{ text, spans }`. */
function adding(content, target, examples) {
  const there = content.intents.get(target)?.items;
  const adds = ({ text, spans }) => !there?.has(text) || spans.length > 0;
  const add = ({ text, spans }) =>
    setExample(content, target, text, target === OUT_OF_DOMAIN ? [] : spans);
  return [...(there ? [] : [createIntent(target)]), ...examples.filter(adds).map(add)];
}

export function moveExamples(content, source, texts, target) {
  const { items } = content.intents.get(source);
  const examples = texts.map((text) => ({ text, spans: items.get(text) }));
  const removals = texts.map((text) => removeExample(content, source, text));
  return [...removals, ...adding(content, target, examples)];
}

/** The target keeps its own description, or else takes the source's. */
export function mergeIntents(content, source, target) {
  const { details, items } = content.intents.get(source);
  const own = content.intents.get(target).details;
  const examples = [...items].map(([text, spans]) => ({ text, spans }));
  const inherits = target !== OUT_OF_DOMAIN && details.description && !own.description;
  return [
    ...deleteIntent(content, source),
    ...adding(content, target, examples),
    ...(inherits ? [describeIntent(target, own, details.description)] : []),
  ];
}

const foldedTexts = new WeakMap();

/** An intent's texts by their folded form. Kept, so that a large bot is not folded at each key. */
export function spellings(items) {
  if (!foldedTexts.has(items)) foldedTexts.set(items, Map.groupBy(items.keys(), folded));
  return foldedTexts.get(items);
}

/** Teaches examples under one intent, and takes them away from any other. */
export function teach(content, target, examples) {
  const forms = new Set(examples.map(({ text }) => folded(text)));
  const others = [...content.intents].filter(([name]) => name !== target);
  const removals = others.flatMap(([name, { items }]) =>
    [...forms]
      .flatMap((form) => spellings(items).get(form) ?? [])
      .map((text) => removeExample(content, name, text)),
  );
  return [...removals, ...adding(content, target, examples)];
}
