import { clipped, counted, fill, form, h } from "../dom.js";

const SHOWN = 6;

function suggestion(bot, { name, typicalMessages, count }, accepted) {
  const input = h("input", {
    value: name,
    required: true,
    maxlength: 200,
    "aria-label": "Name of the new intent",
  });
  const boxes = typicalMessages.map(() => h("input", { type: "checkbox", checked: true }));
  const accept = async () => {
    const intent = input.value.trim();
    const kept = typicalMessages.filter((_, index) => boxes[index].checked);
    if (!kept.length) throw new Error("Tick at least one message to teach.");
    const done = `Taught ${clipped(intent)} ${counted(kept.length, "example")}.`;
    await bot.label(
      kept.map(({ id }) => ({ messageId: id, intent })),
      done,
    );
    await accepted();
  };
  return form(
    "form.card.suggestion",
    accept,
    h(".row", input, h("button.primary", "Create")),
    typicalMessages.map(({ text }, index) =>
      h("label", boxes[index], h("span", { dir: "auto" }, text)),
    ),
    h("small.muted", `Asked ${counted(count, "time")}`),
  );
}

/** Gives the panel, and a function that fills it afresh. */
export function suggestionsPanel(bot, accepted) {
  const list = h(".stack", h("p.muted", "Looking for patterns…"));
  async function load() {
    const { suggestions } = await bot.call("SuggestIntents", { limit: SHOWN });
    const none = "When several users ask for something that the bot lacks, it shows up here.";
    fill(
      list,
      suggestions.length
        ? suggestions.map((one) => suggestion(bot, one, accepted))
        : h("p.card.muted", none),
    );
  }
  return [h("aside.stack", h("h2", "Suggested intents"), list), load];
}
