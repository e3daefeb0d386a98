// Choosing one of a bot's intents by typing, or naming a new one.

import { intentNames, OUT_OF_DOMAIN } from "../state/content.js";
import { alphabetical, counted, folded, quoted } from "../words/format.js";
import { bound } from "./controls.js";
import { openDialog, submitDialog } from "./dialog.js";
import { h, redraw } from "./dom.js";

const SHOWN = 50;

/** Calls `choose` with a name. Enter takes only an option that was named in full or moved to. */
export function pickIntent(bot, { title, action, about, without, mayBeNew = true }, choose) {
  // As they were when it opened, so that no option moves under the hand.
  const names = alphabetical(intentNames(bot.content));
  const state = { typed: "", cursor: -1 };
  let options;
  let hidden;

  function filter() {
    const typed = state.typed.trim();
    const words = folded(typed).split(/[\s_]+/);
    const fits = ({ name, label }) =>
      name !== without && words.every((word) => folded(label).includes(word));
    const all = names.map((name) => ({ name, label: name }));
    const found = [...all, { name: OUT_OF_DOMAIN, label: "Out of domain" }].filter(fits);
    const exact =
      found.find(({ name }) => typed && name === typed) ??
      found.find(({ label }) => label.toLowerCase() === typed.toLowerCase());
    options = [...new Set([exact, ...found])].filter(Boolean).slice(0, SHOWN);
    hidden = found.length - options.length;
    if (mayBeNew && typed && !names.includes(typed)) {
      options.push({ name: typed, label: `New intent ${quoted(typed)}`, isNew: true });
    }
    state.cursor = found.length ? options.indexOf(exact) : options.length - 1;
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !options.length) return;
    event.preventDefault();
    const from = state.cursor < 0 && step < 0 ? 0 : state.cursor;
    state.cursor = (from + step + options.length) % options.length;
    redraw(() => document.getElementById("chosen-option").scrollIntoView({ block: "nearest" }));
  }

  function option({ label, isNew, name }, index) {
    const onclick = () => {
      state.cursor = index;
      return submitDialog();
    };
    const chosen = index === state.cursor;
    const own = { id: chosen && "chosen-option", "aria-selected": `${chosen}`, onclick };
    const attributes = { type: "button", role: "option", tabindex: -1, ...own };
    return h("button", attributes, h(isNew || !name ? "em.name" : "span.name", label));
  }

  const view = () => [
    about && h("p.muted", about),
    h("input", {
      ...bound(state, "typed", filter),
      maxlength: 200,
      placeholder: mayBeNew ? "Find an intent, or name a new one" : "Find an intent",
      role: "combobox",
      autocomplete: "off",
      "aria-label": "Intent",
      "aria-expanded": "true",
      "aria-controls": "options",
      "aria-activedescendant": state.cursor >= 0 && "chosen-option",
      onkeydown,
    }),
    h(
      ".choices.options",
      { id: "options", role: "listbox", "aria-label": "Intents" },
      options.map(option),
    ),
    h(
      "small",
      "Choose with ↑ and ↓, then press Enter.",
      hidden > 0 && ` Type to find ${counted(hidden, "other")}.`,
    ),
  ];

  function submit() {
    const { name, isNew } = options[state.cursor];
    return choose(isNew ? name : bot.existing(name));
  }

  filter();
  openDialog({ title, action, view, submit, ready: () => state.cursor >= 0 });
}
