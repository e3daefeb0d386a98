// Choosing one of a bot's intents by typing, or naming a new one.

import { clipped, dialog, fill, h } from "../dom.js";

const SHOWN = 8;

export function pickIntent(bot, title, chosen) {
  const input = h("input", {
    maxlength: 200,
    placeholder: "Find an intent, or name a new one",
    "aria-label": "Intent",
  });
  const list = h(".intent-list");
  let options = [];
  let cursor = 0;

  function draw() {
    const typed = input.value.trim();
    const words = typed.toLowerCase().split(/[\s_]+/);
    const names = bot.intents.map(({ name }) => name);
    const found = names.filter((name) => words.every((word) => name.toLowerCase().includes(word)));
    const isNew = typed && !names.includes(typed);
    options = found.sort((a, b) => a.length - b.length).slice(0, SHOWN);
    if (isNew) options.push(typed);
    cursor = Math.max(0, Math.min(cursor, options.length - 1));
    const option = (name, index) =>
      h(
        "button",
        {
          type: "button",
          tabindex: -1,
          "aria-current": index === cursor,
          onclick: () => choose(index),
        },
        isNew && name === typed ? `New intent ${clipped(name)}` : name,
      );
    fill(list, options.map(option));
  }

  function choose(index) {
    cursor = index;
    input.form.requestSubmit();
  }

  input.addEventListener("input", () => {
    cursor = 0;
    draw();
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    cursor += event.key === "ArrowDown" ? 1 : -1;
    draw();
  });
  draw();
  dialog(title, "Teach", () => options.length > 0 && chosen(options[cursor]), input, list);
}
