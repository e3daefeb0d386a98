// A bot's content, and changes to it. Pure functions: a content is never modified.
//
//   intents:  name → { details: { description, metadata }, items: example's text → its spans }
//   types:    name → { details: { pattern, builtin, closed }, items: listed value → its synonyms }
//   settings: name → value
//
// A change is a list of steps, `{ kind, owner, name, before, after }`, in which `undefined` means
// absent. The same steps show a change before it is saved, make its request, tell whether someone
// else's work is in its way, and undo it.

import { quoted } from "../words/format.js";

/** No intent can have an empty name, so here that stands for the out-of-domain examples. */
export const OUT_OF_DOMAIN = "";

const TABLES = { intent: "intents", example: "intents", type: "types", value: "types" };
const NOUNS = { intent: "intent", example: "example", type: "entity", value: "value" };

export const titleOf = (intent) => (intent === OUT_OF_DOMAIN ? "out of domain" : quoted(intent));
export const intentNames = ({ intents }) => [...intents.keys()].filter(Boolean);
export const exampleCount = ({ intents }) =>
  [...intents.values()].reduce((sum, { items }) => sum + items.size, 0);

/** A change that the console itself refuses. Its message is worded for the owner. */
export class Refusal extends Error {}

export function current(content, { kind, owner, name }) {
  if (kind === "setting") return content.settings[name];
  const table = content[TABLES[kind]];
  return owner === undefined ? table.get(name)?.details : table.get(owner)?.items.get(name);
}

/** The step that gives one thing the value `after`. */
export function step(content, kind, [name, owner], after) {
  return { kind, owner, name, before: current(content, { kind, owner, name }), after };
}

export function inverted(steps) {
  return steps.toReversed().map((one) => ({ ...one, before: one.after, after: one.before }));
}

function same(a, b) {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  return [...Object.keys(a), ...Object.keys(b)].every((name) => same(a[name], b[name]));
}

export const changesNothing = (steps) => steps.every(({ before, after }) => same(before, after));

/** A step whose owner is gone is skipped. `inspect` sees the content before each step. */
export function applied(content, steps, inspect) {
  const { intents, types, settings } = content;
  const result = { intents: new Map(intents), types: new Map(types), settings: { ...settings } };
  const copied = new Set();
  for (const one of steps) {
    inspect?.(result, one);
    const { kind, owner, name, before, after } = one;
    const table = result[TABLES[kind]];
    if (kind === "setting") result.settings[name] = after;
    else if (kind === "rename") rename(result.intents, before, after);
    else if (owner === undefined) {
      put(table, name, after && { details: after, items: table.get(name)?.items ?? new Map() });
    } else if (table.has(owner)) {
      const { details, items } = table.get(owner);
      if (!copied.has(items)) table.set(owner, { details, items: new Map(items) });
      copied.add(table.get(owner).items);
      put(table.get(owner).items, name, after);
    }
  }
  return result;
}

function put(map, name, value) {
  if (value === undefined) map.delete(name);
  else map.set(name, value);
}

function rename(intents, from, to) {
  if (!intents.has(from) || intents.has(to)) return;
  intents.set(to, intents.get(from));
  intents.delete(from);
}

/** As `applied`, but refuses steps that were worked out from other content than this. */
export function checked(content, steps) {
  const result = applied(content, steps, (now, one) => {
    const why = obstacle(now, one);
    if (why) throw new Refusal(why);
  });
  for (const { kind, name, owner = name } of steps) {
    const intent = TABLES[kind] === "intents" && owner && result.intents.get(owner);
    if (intent && !intent.items.size && !intent.details.description) {
      const remedy = "Add one first, or delete or merge the intent.";
      throw new Refusal(`${quoted(owner)} needs an example or a description. ${remedy}`);
    }
  }
  return result;
}

/** Whether someone else has made this very change. */
export function alreadyMade(content, steps) {
  const made = (one) =>
    one.kind !== "rename" && !lacksOwner(content, one) && same(current(content, one), one.after);
  return steps.every(made);
}

const lacksOwner = (content, { kind, owner }) =>
  owner !== undefined && !content[TABLES[kind]].has(owner);

function obstacle(content, one) {
  const { kind, owner, name, before, after } = one;
  if (kind === "rename") {
    if (content.intents.has(after)) return `There is an intent ${quoted(after)} already.`;
    return !content.intents.has(before) && `${quoted(before)} was renamed or deleted meanwhile.`;
  }
  if (lacksOwner(content, one)) return `${quoted(owner)} was renamed or deleted meanwhile.`;
  const now = current(content, one);
  const what = kind === "setting" ? "That setting" : `The ${NOUNS[kind]} ${quoted(name)}`;
  if (!same(now, before)) {
    return `${what} was ${before === undefined ? "added" : "changed or removed"} meanwhile.`;
  }
  const goes = kind !== "setting" && owner === undefined && after === undefined;
  return goes && content[TABLES[kind]].get(name)?.items.size && `${what} has grown meanwhile.`;
}
