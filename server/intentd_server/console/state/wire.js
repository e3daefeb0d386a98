// Between the API's messages, and content and steps.

import { applied, OUT_OF_DOMAIN, step } from "./content.js";

const PLAIN = { description: "", metadata: {} };
const typeDetails = ({ pattern, builtin, closed }) => ({ pattern, builtin, closed });
const own = (object, name) => (Object.hasOwn(object, name) ? object[name] : undefined);

export function settingsOf(summary) {
  const { language, timeZone, method, encoder, encoderNamed, confidenceThreshold } = summary;
  return {
    ...summary.capture,
    language,
    timeZone,
    method,
    encoder: encoderNamed ? encoder : "auto",
    confidenceThreshold: confidenceThreshold ?? "",
  };
}

export function contentOf({ summary, intents, outOfDomain, descriptions, metadata, entities }) {
  const intent = ({ name, examples, annotations }) => {
    const items = new Map(examples.map((text) => [text, []]));
    for (const { example, spans } of annotations) items.set(examples[example], spans);
    const description = own(descriptions, name) ?? "";
    return [
      name,
      { details: { description, metadata: own(metadata, name)?.entries ?? {} }, items },
    ];
  };
  const type = ([name, given]) => {
    const items = new Map(given.values.map(({ value, synonyms }) => [value, synonyms]));
    return [name, { details: typeDetails(given), items }];
  };
  const rejected = { name: OUT_OF_DOMAIN, examples: outOfDomain, annotations: [] };
  return {
    intents: new Map([...intents, rejected].map(intent)),
    types: new Map(Object.entries(entities).map(type)),
    settings: settingsOf(summary),
  };
}

/** The steps of a `Diff` without renames. Its settings are left to `settingsOf`. */
export function stepsOf(content, diff) {
  const intent = ({ name = OUT_OF_DOMAIN, added, removed, changed, description, metadata }) => {
    if (diff.intentsRemoved.includes(name)) return [];
    const old = content.intents.get(name)?.details ?? PLAIN;
    const details = {
      description: description ?? old.description,
      metadata: metadata?.entries ?? old.metadata,
    };
    const present = [...added, ...changed.map(({ after }) => after)];
    return [
      step(content, "intent", [name], details),
      ...removed.map(({ text }) => step(content, "example", [text, name], undefined)),
      ...present.map(({ text, spans }) => step(content, "example", [text, name], spans)),
    ];
  };
  const type = ({ name, before, after }) => {
    const value = (entry, synonyms) => step(content, "value", [entry.value, name], synonyms);
    return [
      step(content, "type", [name], after && typeDetails(after)),
      ...(before?.values ?? []).map((entry) => value(entry, undefined)),
      ...(after?.values ?? []).map((entry) => value(entry, entry.synonyms)),
    ];
  };
  return [
    ...diff.intentsRemoved.map((name) => step(content, "intent", [name], undefined)),
    ...diff.intents.flatMap(intent),
    ...diff.entities.flatMap(type),
  ];
}

/** The one atomic upsert that makes the steps' changes to `content`, and no others. */
export function upsertOf(content, steps) {
  const of = (...kinds) => steps.filter(({ kind }) => kinds.includes(kind));
  return {
    mode: "UPSERT_MODE_APPEND",
    renameIntents: Object.fromEntries(of("rename").map(({ before, after }) => [before, after])),
    ...intentFields(of("intent"), of("example")),
    ...entityFields(content, of("type", "value")),
    ...settingFields(of("setting")),
  };
}

function intentFields(intents, examples) {
  const deleteIntents = intents.filter(({ after }) => !after).map(({ name }) => name);
  const kept = intents.filter(({ after }) => after);
  const created = kept.filter(({ before }) => !before);
  const byOwner = (steps) => Map.groupBy(steps, ({ owner }) => owner);
  // An example with new spans is removed and added, as appending alone could not clear them.
  const removed = byOwner(
    examples.filter((one) => one.before && !deleteIntents.includes(one.owner)),
  );
  const added = byOwner(examples.filter(({ after }) => after));
  for (const { name } of created) added.set(name, added.get(name) ?? []);

  const texts = (steps = []) => steps.map(({ name }) => name);
  const annotations = (steps) =>
    steps
      .map(({ after }, example) => ({ example, spans: after }))
      .filter((one) => one.spans.length);
  const named = (groups) => [...groups].filter(([name]) => name !== OUT_OF_DOMAIN);
  return {
    deleteIntents,
    descriptions: Object.fromEntries(kept.map(({ name, after }) => [name, after.description])),
    metadata: Object.fromEntries(created.map((one) => [one.name, { entries: one.after.metadata }])),
    removeExamples: named(removed).map(([name, steps]) => ({ name, examples: texts(steps) })),
    removeOutOfDomain: texts(removed.get(OUT_OF_DOMAIN)),
    outOfDomain: { values: texts(added.get(OUT_OF_DOMAIN)) },
    intents: named(added).map(([name, steps]) => ({
      name,
      examples: texts(steps),
      annotations: annotations(steps),
    })),
  };
}

/** Values can be appended to a list. For any other change, the type is removed and sent whole. */
function entityFields(content, steps) {
  if (!steps.length) return {};
  const [{ types }, removeEntities, sent] = [applied(content, steps), [], []];
  for (const [name, its] of Map.groupBy(steps, (one) => one.owner ?? one.name)) {
    const grows = its.every(({ kind, before }) => kind === "value" && !before);
    if (!grows && content.types.has(name)) removeEntities.push(name);
    if (!types.has(name)) continue;
    const { details, items } = types.get(name);
    const entries = grows ? its.map((one) => [one.name, one.after]) : [...items];
    const values = entries.map(([value, synonyms]) => ({ value, synonyms }));
    sent.push([name, { ...details, values }]);
  }
  return { removeEntities, entities: { types: Object.fromEntries(sent) } };
}

function settingFields(steps) {
  const changed = Object.fromEntries(steps.map(({ name, after }) => [name, after]));
  const { language, timeZone, method, encoder, confidenceThreshold, ...capture } = changed;
  const rejection =
    confidenceThreshold === "" ? { automaticThreshold: true } : { confidenceThreshold };
  return { language, timeZone, method, encoder, capture, ...rejection };
}
