// What differs between two states of a bot: of an import, a revision or a label's move.

import { counted, listed, quoted } from "../words/format.js";
import { settingChange } from "../words/settings.js";
import { SHOWN_AT_ONCE, scrolling, someOf } from "./controls.js";
import { h, remembered } from "./dom.js";
import { highlighted, spanName } from "./marking.js";

const SIGNS = { added: "+", removed: "−", changed: "~" };

// A line is its kind and a function for its content, since a large diff is drawn only in part.
const example = (kind, { text, spans }) => [
  kind,
  () => [h("bdi", highlighted(text, spans)), h("small", spans.map(spanName).join(", "))],
];
const plain = (kind, text) => [kind, () => h("bdi", text)];

function intentLines(diff, { name, added, removed, changed, description, metadata }) {
  const old = Object.keys(diff.intentsRenamed).find((one) => diff.intentsRenamed[one] === name);
  const fate =
    (diff.intentsAdded.includes(name) && " (new)") ||
    (diff.intentsRemoved.includes(name) && " (deleted)") ||
    (old ? ` (was ${old})` : "");
  return [
    plain("title", `${name ?? "Out of domain"}${fate}`),
    description !== undefined && plain("changed", `Description: ${description || "none"}`),
    metadata && plain("changed", "Its metadata"),
    ...removed.map((one) => example("removed", one)),
    ...changed.flatMap(({ before, after }) => [
      example("removed", before),
      example("added", after),
    ]),
    ...added.map((one) => example("added", one)),
  ].filter(Boolean);
}

function typeLines({ name, before, after }) {
  const facts = (type) => [
    type?.pattern && `Pattern: ${type.pattern}`,
    type?.builtin && `Built in: ${type.builtin}`,
    type?.closed && "Only the listed values",
    ...(type?.values ?? []).map(({ value, synonyms }) => [value, ...synonyms].join(", ")),
  ];
  const only = (kind, own, other) => {
    const shared = new Set(facts(other));
    return facts(own).flatMap((fact) => (fact && !shared.has(fact) ? [plain(kind, fact)] : []));
  };
  const fate = (!before && " (new)") || (after ? "" : " (deleted)");
  return [
    plain("title", `Entity ${name}${fate}`),
    ...only("removed", before, after),
    ...only("added", after, before),
  ];
}

function allLines(diff) {
  const changed = new Set(diff.intents.map(({ name }) => name));
  const renamed = Object.entries(diff.intentsRenamed).filter(([, name]) => !changed.has(name));
  // Losses first, where they will be seen.
  const intents = diff.intents.toSorted((a, b) => !a.removed.length - !b.removed.length);
  return [
    ...(diff.settings.length ? [plain("title", "Settings")] : []),
    ...diff.settings.map((change) => plain("changed", settingChange(change))),
    ...renamed.map(([old, name]) => plain("title", `${quoted(old)} becomes ${quoted(name)}`)),
    ...intents.flatMap((one) => intentLines(diff, one)),
    ...diff.entities.flatMap(typeLines),
  ];
}

function totals({ intents, intentsAdded, intentsRemoved }) {
  const sum = (name) => intents.reduce((total, one) => total + one[name].length, 0);
  const part = (verb, intentCount, examples) => {
    const counts = Object.entries({ intent: intentCount, example: examples });
    const some = counts.flatMap(([noun, count]) => (count ? [counted(count, noun)] : []));
    return some.length > 0 && `${verb} ${listed(some)}. `;
  };
  return h(
    "p.strong",
    part("Adds", intentsAdded.length, sum("added")),
    h("span.problem", part("Removes", intentsRemoved.length, sum("removed"))),
  );
}

export function diffView(diff) {
  const state = remembered(diff, [], () => ({ lines: allLines(diff), shown: SHOWN_AT_ONCE }));
  if (!state.lines.length) return h("p.strong", "There is no difference.");
  const line = ([kind, content]) =>
    kind === "title"
      ? h("h3", content())
      : h(`p.${kind}`, h("span", { role: "img", "aria-label": kind }, SIGNS[kind]), content());
  const lines = someOf(state.lines, state, (first) => h(".diff", first.map(line)));
  return [totals(diff), scrolling("Changes", lines)];
}
