// The list of one intent's examples: adding, editing, marking, moving and removing them.

import { OUT_OF_DOMAIN, Refusal } from "../state/content.js";
import { named } from "../state/examples.js";
import { queue, stands } from "../state/queue.js";
import { afterEdit } from "../state/spans.js";
import { bound, button, form, isEnter, linesBox, selector, someOf } from "../ui/controls.js";
import { h, remembered } from "../ui/dom.js";
import { markButton, markedField, spanChips } from "../ui/marking.js";
import { pickIntent } from "../ui/picker.js";
import { writeState } from "../ui/status.js";
import { counted } from "../words/format.js";

/** A text that cannot be saved stays in its field, with the reason under it. */
function save(examples, row, example) {
  try {
    examples.replace(row, example);
    [row.draft, row.problem] = [undefined, undefined];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    row.problem = `Not saved. ${error.message}`;
  }
}

function textField(examples, row, shown) {
  const commit = () => row.draft && save(examples, row, row.draft);
  const oninput = ({ target }) => {
    [row.draft, row.range] = [afterEdit(shown, target.value), undefined];
  };
  const onkeydown = (event) => {
    if (event.key === "Escape") [row.draft, row.problem] = [undefined, undefined];
    if (!isEnter(event)) return;
    event.preventDefault();
    commit();
  };
  // Switching to another window is no sign that the text is finished.
  const onblur = () => document.hasFocus() && commit();
  const readonly = row.gone && !row.draft;
  const own = { "aria-label": "Example", enterkeyhint: "done", readonly };
  return markedField(row, shown, { ...own, oninput, onkeydown, onblur });
}

function rowAction(examples, row) {
  const { bot } = examples;
  const { gone, write } = row;
  if (!gone) return button("Remove", () => examples.remove([row]), ".link.quiet");
  return write?.fate && bot.mayUndo(write) && button("Undo", () => bot.undo(write), ".link");
}

function rowView(examples, row) {
  const { id, text, spans, draft, gone, write, problem } = row;
  const shown = draft ?? { text, spans };
  const setSpans = (marked) => save(examples, row, { text: shown.text, spans: marked });
  const fate = gone && h("span.state.muted", (stands(write) && write.fate) || "Removed");
  const markable = !gone && examples.intent !== OUT_OF_DOMAIN;
  return h(
    "li.example",
    { key: id, class: gone && !draft && "gone" },
    selector(examples.selected, row, `Select ${text}`, Boolean(gone)),
    h(
      ".words",
      textField(examples, row, shown),
      spanChips(shown, !gone && setSpans),
      problem && h("p.problem", { role: "alert" }, problem),
      markable && markButton(examples.bot, row, shown, setSpans),
    ),
    h(".fate", draft ? h("span.state.muted", "Enter saves") : writeState(write) || fate),
    h(".action", rowAction(examples, row)),
  );
}

function toolbar(examples, rows, extra) {
  const { bot, intent, selected } = examples;
  const present = rows.filter(({ gone }) => !gone);
  const chosen = present.filter((row) => selected.has(row));
  const all = chosen.length > 0 && chosen.length === present.length;
  const oninput = () => {
    selected.clear();
    if (!all) for (const row of present) selected.add(row);
  };
  const move = () => {
    const options = { title: `Move ${named(chosen)} to…`, action: "Move", without: intent };
    pickIntent(bot, options, (target) => examples.move(chosen, target));
  };
  const filtered = rows !== examples.rows;
  const idle = { disabled: !chosen.length };
  return h(
    ".toolbar",
    h(
      "label.selector",
      h("input", { type: "checkbox", checked: all, "aria-label": "Select all", oninput }),
    ),
    h(
      "span.muted.grow",
      chosen.length
        ? `${chosen.length} selected`
        : `${counted(present.length, "example")}${filtered ? " found" : ""}`,
    ),
    extra,
    button("Move…", move, "", idle),
    button("Remove", () => examples.remove(chosen), "", {
      ...idle,
      "aria-label": "Remove selected",
    }),
  );
}

/** `paging.shown` is how many of the `rows` are drawn. `extra` goes in the toolbar. */
export function examplesView(examples, rows, paging, extra) {
  const drawn = (row) => {
    const { text, spans, draft, gone, range, problem, write } = row;
    const saving = [write, write?.state, write?.undone?.state, Boolean(queue.stalled)];
    const undoable = gone && examples.bot.mayUndo(write);
    const inputs = [text, spans, draft, gone, range, problem, examples.selected.has(row)];
    return remembered(row, [...inputs, ...saving, undoable], () => rowView(examples, row));
  };
  const placeholder = "Add an example, or paste several lines";
  return [
    form(
      "form.row",
      () => examples.add(),
      linesBox("New example", { ...bound(examples, "typed"), placeholder }),
      h("button", "Add"),
    ),
    h(
      ".examples",
      toolbar(examples, rows, extra),
      someOf(rows, paging, (first) => h("ul", first.map(drawn))),
    ),
  ];
}
