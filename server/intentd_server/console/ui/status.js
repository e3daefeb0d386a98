// What is saved, what is on its way and what went wrong; and what a read has brought.

import { queue } from "../state/queue.js";
import { explained } from "../words/errors.js";
import { counted } from "../words/format.js";
import { button } from "./controls.js";
import { h } from "./dom.js";

const described = ({ summary, undoes }) => (undoes ? `Undo: ${summary}` : summary);

function failure(entry) {
  const { error, write } = entry;
  const close = () => queue.failed.splice(queue.failed.indexOf(entry), 1);
  return h(
    ".notice.bad",
    h(
      "div",
      write && h("strong", `Not saved: ${described(write)}. `),
      explained(error),
      write?.typed && h("blockquote", { dir: "auto" }, write.typed),
    ),
    button("OK", close),
  );
}

function stalled(signIn) {
  const { stalled: error, pending, running } = queue;
  const idle = { disabled: Boolean(running) };
  return h(
    ".notice.bad",
    h(
      "div",
      h("strong", `${counted(pending.length, "change")} not saved yet. `),
      `${explained(error)} Keep this tab open: it goes on trying.`,
    ),
    error.code === "unauthenticated"
      ? button("Sign in…", signIn)
      : button("Try again", () => queue.run(), "", idle),
    button("Discard", () => queue.discard(), "", idle),
  );
}

function progress() {
  const { pending, latest } = queue;
  if (queue.stalled) return h("span", "Not saved yet");
  if (pending.length) return h("span", `Saving ${counted(pending.length, "change")}…`);
  if (!latest) return h("span.muted", queue.failed.length ? "" : "Nothing is waiting to be saved");
  if (latest.remark) return [h("span", latest.remark), latest.offer?.()];
  const { bot, summary, undoes } = latest;
  return [
    h("span", h("strong.good", undoes ? "Undone: " : "Saved: "), summary),
    bot.mayUndo(latest) && button("Undo", () => bot.undo(latest), ".link"),
  ];
}

/** `outdated` is the error that keeps the page from following the server, if one does. */
export function statusBar(outdated, signIn) {
  return h(
    "footer",
    h(
      ".notices",
      { role: "alert" },
      queue.failed.map(failure),
      queue.stalled && stalled(signIn),
      outdated &&
        !queue.stalled &&
        h(
          ".notice",
          h("div", h("strong", "This page may be out of date. "), explained(outdated)),
          outdated.code === "unauthenticated" && button("Sign in…", signIn),
        ),
    ),
    h(".progress", { role: "status" }, progress()),
  );
}

/** Beside the thing that a write changes. */
export function writeState(original) {
  const write = original?.undone?.state === "pending" ? original.undone : original;
  if (write?.state === "failed") return h("span.state.problem", "Not saved");
  if (write?.state !== "pending") return;
  return queue.stalled
    ? h("span.state.problem", "Not saved yet")
    : h("span.state.muted", "Saving…");
}

export function undoButton(bot, page) {
  const write = bot.undoable(page);
  const title = write ? `Undo: ${write.summary}` : "Nothing on this page to undo";
  return button("Undo", () => bot.undo(write), "", { disabled: !write, title });
}

export function whenRead(reading, view, waiting = "Loading…") {
  if (reading.error) {
    return h(
      ".notice.bad",
      { role: "alert" },
      h("div", explained(reading.error)),
      reading.error.passing && button("Try again", () => reading.retry()),
    );
  }
  return reading.value ? view(reading.value) : h("p.waiting.muted", waiting);
}

/** As `whenRead`, for what must not be seen once it is out of date. */
export function whenFresh(reading, view, waiting) {
  return whenRead(reading.busy ? {} : reading, view, waiting);
}
