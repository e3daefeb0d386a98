// The dialogs that add, rename, describe, merge and delete an intent.

import { correctAddress } from "../route.js";
import { Refusal, titleOf } from "../state/content.js";
import * as edits from "../state/edits.js";
import { bound, field } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { pickIntent } from "../ui/picker.js";
import { counted, lines, quoted } from "../words/format.js";

const DESCRIPTION_HINT = "What it is for, in a sentence. The bot learns from this too.";

const nameInput = (draft) =>
  h("input", { ...bound(draft, "name"), required: true, maxlength: 200 });
const descriptionInput = (draft) =>
  h("textarea", { ...bound(draft, "description"), rows: 2, maxlength: 4096, dir: "auto" });

export function create(bot) {
  const draft = { name: "", description: "", examples: "" };
  const view = () => [
    field("Name", nameInput(draft), "What your chatbot is told, such as track_order."),
    field(
      "Examples",
      h("textarea", { ...bound(draft, "examples"), rows: 5, dir: "auto" }),
      "One on each line. Five in different words are a good start.",
    ),
    field("Description", descriptionInput(draft), `Optional. ${DESCRIPTION_HINT}`),
  ];
  const submit = () => {
    const [name, { content }] = [draft.name.trim(), bot];
    if (content.intents.has(name)) throw new Refusal(`There is an intent ${quoted(name)} already.`);
    const texts = edits.unknownTexts(content, name, lines(draft.examples));
    const steps = [
      edits.createIntent(name, draft.description.trim()),
      ...texts.map((text) => edits.setExample(content, name, text, [])),
    ];
    bot.change("intents", `added the intent ${quoted(name)}`, steps, { typed: draft.examples });
    correctAddress(bot.id, "intents", { intent: name });
  };
  const ready = () => Boolean(draft.name.trim());
  openDialog({ title: "New intent", action: "Add", view, submit, ready });
}

export function rename(bot, name) {
  const draft = { name };
  const hint = "Your chatbot's code may know the intent by its old name.";
  const submit = () => {
    const [from, to] = [bot.existing(name), draft.name.trim()];
    bot.change("intents", `renamed ${quoted(from)} to ${quoted(to)}`, [
      edits.renameIntent(from, to),
    ]);
  };
  const ready = () => ![name, ""].includes(draft.name.trim());
  const view = () => field("Name", nameInput(draft), hint);
  openDialog({ title: `Rename ${quoted(name)}`, action: "Rename", view, submit, ready });
}

export function describe(bot, name) {
  const { details } = bot.content.intents.get(name);
  const draft = { description: details.description };
  const submit = () => {
    const typed = draft.description.trim();
    const step = edits.describeIntent(bot.existing(name), details, typed);
    bot.change("intents", `described ${quoted(name)}`, [step], { typed });
  };
  const ready = () => draft.description.trim() !== details.description;
  const view = () => field("Description", descriptionInput(draft), DESCRIPTION_HINT);
  openDialog({ title: `Describe ${quoted(name)}`, action: "Save", view, submit, ready });
}

export function merge(bot, name) {
  const about = `Its examples go to the one that you choose, and ${quoted(name)} is deleted.`;
  const title = `Merge ${quoted(name)} into…`;
  pickIntent(bot, { title, about, action: "Merge", without: name, mayBeNew: false }, (target) => {
    const steps = edits.mergeIntents(bot.content, bot.existing(name), target);
    bot.change("intents", `merged ${quoted(name)} into ${titleOf(target)}`, steps);
    correctAddress(bot.id, "intents", { intent: target });
  });
}

export function remove(bot, name) {
  const size = () => bot.content.intents.get(name)?.items.size ?? 0;
  const view = () => h("p", `Its ${counted(size(), "example")} will go too. You can undo this.`);
  const submit = () => {
    const steps = edits.deleteIntent(bot.content, bot.existing(name));
    bot.change("intents", `deleted the intent ${quoted(name)}`, steps);
  };
  openDialog({ title: `Delete ${quoted(name)}?`, action: "Delete", danger: true, view, submit });
}
