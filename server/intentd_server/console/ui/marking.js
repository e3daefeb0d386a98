// A text with its entities highlighted, and marking one by selecting its words.

import { covered, pieces, selectedRange, typesInUse, withSpan } from "../state/spans.js";
import { quoted } from "../words/format.js";
import { bound, button, field, suggestions } from "./controls.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";

export const spanName = ({ type, role }) => (role ? `${type}: ${role}` : type);

export function highlighted(text, spans) {
  const piece = ([words, span]) => (span ? h("mark", { title: spanName(span) }, words) : words);
  return pieces(text, spans).map(piece);
}

/** A field with the highlights drawn behind it. Its selection is kept in `holder.range`. */
export function markedField(holder, { text, spans }, attributes) {
  const onselect = ({ target }) => {
    holder.range = selectedRange(target);
  };
  // A field would turn CR LF into one character, and so shift every offset.
  const value = text.replaceAll("\r", " ");
  const own = { value, rows: 1, dir: "auto", onselect, onkeyup: onselect, onclick: onselect };
  return h(
    ".marked",
    h("div", { "aria-hidden": "true", dir: "auto" }, highlighted(value, spans), "\u200b"),
    h("textarea", { ...own, ...attributes }),
  );
}

/** Shown while words of the field beside it are selected. */
export function markButton(bot, holder, example, setSpans) {
  const mark = ({ currentTarget }) => {
    // Or the selection, and so this button, would be back when the dialog closes.
    const input = currentTarget.parentNode.querySelector("textarea");
    input.selectionStart = input.selectionEnd;
    markEntity(bot, example, holder.range, setSpans);
    holder.range = undefined;
  };
  // Safari gives a clicked button no focus, so the row would lose it and hide the button.
  const onmousedown = (event) => event.preventDefault();
  return holder.range && button("Mark entity…", mark, ".mark", { onmousedown });
}

/** Each span, with a button that takes it out if there is a `setSpans`. */
export function spanChips({ text, spans }, setSpans) {
  const chip = (span) => {
    const words = covered(text, span);
    const unmark = () => setSpans(spans.filter((other) => other !== span));
    const label = { "aria-label": `Unmark ${words} as ${span.type}`, title: "Unmark" };
    const cross = button("×", unmark, "", { ...label, disabled: !setSpans });
    return h("span.chip", h("bdi", words), h("b", spanName(span)), cross);
  };
  return spans.length > 0 && h(".chips", spans.map(chip));
}

/** Asks what the words in `range` are, and gives `setSpans` the example's new spans. */
function markEntity(bot, { text, spans }, range, setSpans) {
  const known = typesInUse(bot.content);
  const old = spans.find(({ start, end }) => start === range.start && end === range.end);
  const draft = { type: old?.type ?? "", role: old?.role ?? "", value: old?.value ?? "" };
  const input = (name, more) =>
    h("input", { ...bound(draft, name), maxlength: 200, autocomplete: "off", ...more });
  const view = () => [
    field("Entity", input("type", { list: "types" }), "One that the bot has, or a new name."),
    h(
      ".pairs",
      field("Role", input("role", { list: "roles" }), "Optional, such as origin or destination."),
      field("Stands for", input("value"), "Optional, such as New York for NYC."),
    ),
    suggestions("types", known.keys()),
    suggestions("roles", known.get(draft.type.trim())?.roles ?? []),
  ];
  const submit = () => {
    const given = Object.entries(draft).map(([name, value]) => [name, value.trim()]);
    const span = { ...range, ...Object.fromEntries(given.filter(([, value]) => value)) };
    setSpans(withSpan(spans, span));
  };
  const title = `Mark ${quoted(covered(text, range))} as an entity`;
  openDialog({ title, action: "Mark", view, submit, ready: () => Boolean(draft.type.trim()) });
}
