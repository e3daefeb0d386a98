// Groups of similar out-of-domain messages, offered as new intents.

import { Refusal } from "../state/content.js";
import { stands } from "../state/queue.js";
import { Reading } from "../state/reading.js";
import { bound, button, checkbox, form, said } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { whenRead, writeState } from "../ui/status.js";
import { counted, folded, quoted } from "../words/format.js";

const SHOWN = 6;

function accept(bot, review, suggestion) {
  const name = suggestion.name.trim();
  const teach = (intent) => {
    const kept = suggestion.typicalMessages.filter((one) => one.ticked && review.isOpen(one));
    if (!kept.length) throw new Refusal("Tick at least one message to teach.");
    suggestion.write = review.teach(kept, intent);
  };
  const existing = bot.content.intents.keys().find((other) => folded(other) === folded(name));
  if (existing === undefined) return teach(name);
  openDialog({
    title: `Add to ${quoted(existing)}?`,
    action: "Add to it",
    view: () => h("p", "The bot has that intent already. For a new one, choose another name."),
    submit: () => teach(bot.existing(existing)),
  });
}

function suggestionCard(bot, review, suggestion) {
  const { typicalMessages, count, write } = suggestion;
  const accepted = stands(write);
  const message = (one) => {
    const open = review.isOpen(one);
    const state = { checked: one.ticked && (open || accepted), disabled: accepted || !open };
    return checkbox(said(one.text), { ...bound(one, "ticked"), ...state });
  };
  const rules = { required: true, pattern: ".*\\S.*", maxlength: 200, disabled: accepted };
  return form(
    "form.card.suggestion",
    () => accept(bot, review, suggestion),
    h(
      ".row",
      h("input", {
        ...bound(suggestion, "name"),
        ...rules,
        "aria-label": "Name of the new intent",
      }),
      accepted
        ? button("Undo", () => bot.undo(write), "", { key: "undo", disabled: !bot.mayUndo(write) })
        : h("button.primary", "Create"),
    ),
    typicalMessages.map(message),
    h("small", `Asked ${counted(count, "time")}. `, writeState(write) ?? (accepted && "Taught.")),
  );
}

/** The cards are read once and then stay, with their edits, until the owner refreshes. */
export function suggestionsPanel(bot, review) {
  const found = new Reading();

  async function read(options) {
    const { suggestions } = await bot.call("SuggestIntents", { limit: SHOWN }, options);
    for (const message of suggestions.flatMap((one) => one.typicalMessages)) message.ticked = true;
    return suggestions;
  }

  function cards(suggestions) {
    const none = "When several users ask for something that the bot lacks, it shows up here.";
    if (!suggestions.length) return h("p.card.muted", none);
    return suggestions.map((one) => suggestionCard(bot, review, one));
  }

  return {
    load() {
      if (found.value?.length) found.clear();
      return found.load(read);
    },
    isEmpty: () => found.fresh?.length === 0,
    view: () =>
      h(
        "aside.stack",
        h("h2", "Suggested intents"),
        whenRead(found, cards, "Looking for patterns…"),
      ),
  };
}
