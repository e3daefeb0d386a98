// Adding, changing and deleting entity types and their listed values.

import { correctAddress } from "../route.js";
import { changesNothing, Refusal } from "../state/content.js";
import { deleteType, setType, setValues, WORDS } from "../state/edits.js";
import { queue } from "../state/queue.js";
import { typesInUse } from "../state/spans.js";
import { bound, checkbox, field, select } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { counted, lines, quoted, some } from "../words/format.js";

const KINDS = [
  ["words", "Words: listed, or marked in examples"],
  ["pattern", "A pattern, such as an order number"],
  ["builtin", "Built in, such as a date"],
];
const BUILT_IN =
  "date time datetime period duration number ordinal percentage money email url phone";

export const kindOf = ({ pattern, builtin }) =>
  (pattern && "pattern") || (builtin && "builtin") || "words";

function kindFields(draft, listSize) {
  const builtIn = BUILT_IN.split(" ").map((name) => [name, name]);
  const pattern = h("input.code", { ...bound(draft, "pattern"), required: true, maxlength: 4096 });
  const example = String.raw`A regular expression. [A-Z]{2}\d{6} finds AB123456.`;
  if (draft.kind === "words") {
    return listSize > 0 && checkbox("Accept only the listed values", bound(draft, "closed"));
  }
  return [
    draft.kind === "pattern"
      ? field("Pattern", pattern, example)
      : field("Type", select(builtIn, bound(draft, "builtin"))),
    listSize > 0 && h("p.warning", `Its list of ${counted(listSize, "value")} will be removed.`),
  ];
}

/** Without `name`, it makes a new one. */
export function editType(bot, name) {
  const { details = WORDS, items } = bot.content.types.get(name) ?? {};
  const draft = { ...details, name: "", kind: kindOf(details), builtin: details.builtin || "date" };
  const nameInput = () => h("input", { ...bound(draft, "name"), required: true, maxlength: 200 });
  const view = () => [
    !name && field("Name", nameInput(), "What your chatbot is told, such as city."),
    field("Kind", select(KINDS, bound(draft, "kind"))),
    kindFields(draft, items?.size),
  ];
  const submit = async () => {
    const own = name ?? draft.name.trim();
    const changed = { words: "closed", pattern: "pattern", builtin: "builtin" }[draft.kind];
    const wanted = { ...WORDS, [changed]: draft[changed] };
    if (wanted.pattern) {
      // Only the server can judge a pattern, and this dialog is the place to correct it.
      await bot.call("UpsertIntents", { entities: { types: { [own]: wanted } }, dryRun: true });
    }
    if (!name && bot.content.types.has(own)) {
      throw new Refusal(`There is an entity ${quoted(own)} already.`);
    }
    const steps = setType(bot.content, own, wanted);
    const summary = `${name ? "changed" : "added"} the entity ${quoted(own)}`;
    if (!changesNothing(steps)) bot.change("entities", summary, steps);
    correctAddress(bot.id, "entities", { entity: own });
  };
  const ready = () => Boolean(name ?? draft.name.trim());
  const title = name ? `Change ${quoted(name)}` : "New entity";
  openDialog({ title, action: name ? "Save" : "Add", view, submit, ready });
}

export function removeType(bot, name) {
  const usesOf = () => typesInUse(bot.content).get(name)?.uses ?? [];
  const marks = usesOf().length;
  const view = () =>
    h(
      "p",
      marks > 0 && `It will be unmarked in ${counted(marks, "example")}. `,
      "You can undo this.",
    );
  const submit = () =>
    bot.change(
      "entities",
      `deleted the entity ${quoted(name)}`,
      deleteType(bot.content, name, usesOf()),
    );
  openDialog({ title: `Delete ${quoted(name)}?`, action: "Delete", danger: true, view, submit });
}

/** Each line is a value and then its synonyms. A value that is there already gains them. */
export function addValues(bot, name, typed) {
  const [known, entries] = [bot.content.types.get(name)?.items, new Map()];
  for (const line of lines(typed)) {
    const [value, ...synonyms] = lines(line.replace(/[,\t]/g, "\n"));
    const had = entries.get(value) ?? known?.get(value);
    const all = [...new Set([...(had ?? []), ...synonyms])];
    if (value && all.length !== had?.length) entries.set(value, all);
  }
  if (!entries.size) return queue.remark(`Nothing was added: ${quoted(name)} has it all already.`);
  const summary = `added ${some([...entries.keys()], "value")} to ${quoted(name)}`;
  bot.change("entities", summary, setValues(bot.content, name, [...entries]), { typed });
}

export function editValue(bot, name, value, synonyms) {
  const draft = { value, synonyms: synonyms.join("\n") };
  const view = () => [
    field(
      "Value",
      h("input", { ...bound(draft, "value"), dir: "auto" }),
      "What your chatbot is told.",
    ),
    field(
      "Synonyms",
      h("textarea", { ...bound(draft, "synonyms"), rows: 5, dir: "auto" }),
      "One on each line.",
    ),
  ];
  const submit = () => {
    const [own, items] = [draft.value.trim(), bot.content.types.get(name)?.items];
    if (`${items?.get(value)}` !== `${synonyms}`)
      throw new Refusal("Someone has changed this value meanwhile.");
    if (own !== value && items.has(own)) throw new Refusal(`The list has ${quoted(own)} already.`);
    const entries = new Map([[value], [own, [...new Set(lines(draft.synonyms))]]]);
    const steps = setValues(bot.content, name, [...entries]);
    if (!changesNothing(steps)) bot.change("entities", `changed the value ${quoted(own)}`, steps);
  };
  const ready = () => Boolean(draft.value.trim());
  openDialog({ title: `Change ${quoted(value)}`, action: "Save", view, submit, ready });
}
