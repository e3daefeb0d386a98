// One message in the inbox.

import { queue } from "../state/queue.js";
import { button, selector, tag } from "../ui/controls.js";
import { h, remembered } from "../ui/dom.js";
import { markButton, markedField, spanChips } from "../ui/marking.js";
import { writeState } from "../ui/status.js";
import { number, percent, time } from "../words/format.js";

export const REASONS = {
  out_of_domain: ["Out of domain", ".bad"],
  close_call: ["Close call", ".warn"],
  low_confidence: ["Unsure", ""],
  confident: ["Confident", ".good"],
};
const CANDIDATES = 3;

/** The best intents for some messages together, by their mean confidence. */
export function candidatesOf(messages) {
  const means = new Map();
  for (const { intent, confidence } of messages.flatMap(({ ranking }) => ranking)) {
    means.set(intent, (means.get(intent) ?? 0) + confidence / messages.length);
  }
  const all = [...means].map(([intent, confidence]) => ({ intent, confidence }));
  return all.sort((a, b) => b.confidence - a.confidence).slice(0, CANDIDATES);
}

/** A candidate follows its intent's rename, and cannot bring a deleted intent back. */
export function candidateButtons(bot, messages, teach) {
  const candidate = ({ intent, confidence }, rank) => {
    const name = bot.nameNow(intent);
    const label = [
      h("kbd", { "aria-hidden": "true" }, `${rank + 1}`),
      h("bdi.name", name ?? intent),
      h("span.muted", percent(confidence)),
    ];
    const attributes = { disabled: name === undefined, title: `Teach as ${name ?? intent}` };
    return button(label, () => teach(bot.existing(intent)), ".candidate", attributes);
  };
  return candidatesOf(messages).map(candidate);
}

function outcomeView({ bot, review }, row) {
  const { outcome = "taught", write } = review.standing(row) ?? {};
  return h(
    ".outcome",
    h("span.name", outcome),
    write && bot.mayUndo(write) && button("Undo", () => bot.undo(write), ".link"),
  );
}

function rowView(inbox, row, current) {
  const { bot, review, selected } = inbox;
  const open = review.isOpen(row);
  const dismissed = open && review.stateOf(row) === "dismissed";
  const setSpans = (spans) => {
    row.spans = spans;
  };
  const point = () => inbox.point(row);
  const teach = (intent) => {
    point();
    inbox.teach([row], intent, false); // The page must not scroll under the pointer.
  };
  const attributes = { key: row.id, tabindex: -1, "aria-current": current, onfocusin: point };
  return h(
    "li.message",
    { ...attributes, class: !open && "decided" },
    selector(selected, row, `Select ${row.text}`, !open),
    h(
      ".words",
      markedField(row, row, { readonly: true, "aria-label": "Message" }),
      spanChips(row, open && setSpans),
      open && markButton(bot, row, row, setSpans),
    ),
    h(
      ".facts",
      { title: `Last sent ${time(row.lastSeen)}` },
      row.count > 1 && h("span.muted", `×${number(row.count)}`),
      writeState(review.writeOf(row)) ?? tag(...(dismissed ? ["Dismissed"] : REASONS[row.reason])),
    ),
    // The candidates keep their room when they are hidden, so that a decision moves no other row.
    h(
      ".decision",
      h(".candidates", candidateButtons(bot, [row], teach)),
      !open && outcomeView(inbox, row),
    ),
  );
}

export function messageRow(inbox, row, current) {
  const { bot, review, selected } = inbox;
  const write = review.writeOf(row);
  const inputs = [
    ...[
      current,
      selected.has(row),
      row.spans,
      row.range,
      review.standing(row),
      review.stateOf(row),
    ],
    ...[write, write?.state, write?.undone?.state, Boolean(queue.stalled)],
    ...row.ranking.map(({ intent }) => bot.nameNow(intent)),
  ];
  return remembered(row, inputs, () => rowView(inbox, row, current));
}
