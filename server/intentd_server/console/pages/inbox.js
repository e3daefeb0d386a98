// Reviewing users' messages, by keyboard or mouse. A key acts on the selected messages, or else on
// the one at the cursor.

import { newRequestId } from "../api.js";
import { OUT_OF_DOMAIN } from "../state/content.js";
import { setSetting } from "../state/edits.js";
import { queue } from "../state/queue.js";
import { Review } from "../state/review.js";
import { bound, button, empty, heading, searchBox } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h, redraw } from "../ui/dom.js";
import { pickIntent } from "../ui/picker.js";
import { undoButton, whenRead } from "../ui/status.js";
import { counted, someTexts } from "../words/format.js";
import { candidateButtons, candidatesOf, messageRow, REASONS } from "./message.js";
import { suggestionsPanel } from "./suggestions.js";

const TABS = [
  ["All", {}],
  ...Object.entries(REASONS).map(([reason, [label]]) => [label, { reason }]),
  ["Dismissed", { state: "dismissed" }],
  ["Taught", { state: "taught" }],
];
const LEGEND = { "↑ ↓": "move", "1 2 3": "teach", X: "select", U: "undo" };

const cursorElement = () => document.querySelector(".message[aria-current]");

function isInSight(element) {
  const { top, bottom } = element.querySelector(".marked").getBoundingClientRect();
  const edge = (selector) => document.querySelector(selector).getBoundingClientRect();
  const middle = (top + bottom) / 2;
  return middle > edge(".inbox .toolbar").bottom && middle < edge("footer").top;
}

export function inboxPage(bot) {
  const review = new Review(bot, moveTo);
  const suggestions = suggestionsPanel(bot, review);
  const search = { query: "", tab: TABS[0] };
  const selected = new Set();
  let cursor;

  function load() {
    cursor = undefined;
    selected.clear();
    return review.load({ ...search.tab[1], query: search.query.trim() });
  }

  function moveTo(row, scrolls = true) {
    cursor = row;
    redraw(() => {
      // By its place, since a dialog that closes meanwhile puts the focus and the cursor back.
      const element = document.querySelectorAll(".message")[review.rows.indexOf(row)];
      element?.focus({ preventScroll: true });
      if (!element || !scrolls) return;
      element.scrollIntoView({ block: "nearest" });
      if (!isInSight(element)) element.scrollIntoView({ block: "center" }); // Behind a notice.
    });
  }

  function move(step) {
    const next = review.rows[review.rows.indexOf(cursor) + step];
    moveTo(next ?? cursor);
  }

  const targets = () => (selected.size ? [...selected] : [cursor].filter(Boolean));
  const openTargets = () => targets().filter((row) => review.isOpen(row));

  /** Runs `decision` on the rows, and goes on to the next open one below the cursor. */
  function decide(rows, decision, scrolls) {
    if (!rows.length) return;
    decision(rows);
    for (const row of rows) selected.delete(row);
    const below = review.rows.slice(review.rows.indexOf(cursor));
    moveTo(below.find((row) => review.isOpen(row)) ?? cursor, scrolls);
  }

  /** Nothing is decided unseen: for a row that is out of sight, this only scrolls to it. */
  const ifInSight = (action) =>
    selected.size || isInSight(cursorElement()) ? action() : moveTo(cursor);

  const teach = (rows, intent, scrolls) => decide(rows, () => review.teach(rows, intent), scrolls);
  const isDismissed = (row) => review.stateOf(row) === "dismissed";
  const reopens = () => openTargets().length > 0 && openTargets().every(isDismissed);
  const dismiss = () => decide(openTargets(), (rows) => review.dismiss(rows, !reopens()));
  const reject = () => teach(openTargets(), OUT_OF_DOMAIN);

  function teachRanked(rank) {
    const candidate = candidatesOf(openTargets())[rank];
    if (candidate) teach(openTargets(), bot.existing(candidate.intent));
  }

  function pick() {
    const rows = openTargets();
    if (!rows.length) return;
    const options = { title: `Teach ${someTexts(rows, "message")} as…`, action: "Teach" };
    pickIntent(bot, options, (intent) => teach(rows, intent));
  }

  function erase() {
    const rows = targets();
    const request = { texts: rows.map(({ text }) => text), requestId: newRequestId() };
    const submit = async () => {
      await bot.command("EraseTexts", request);
      bot.forgetChanges(); // Or an undo could bring the text back.
      queue.remark(`Erased ${counted(rows.length, "message")} for good.`);
      const below = review.rows.slice(review.rows.indexOf(cursor));
      review.forget(rows);
      selected.clear();
      moveTo(below.find((row) => !rows.includes(row)) ?? review.rows.at(-1));
      suggestions.load();
    };
    const view = () =>
      h("p", "It leaves the bot's traffic, examples and history. This cannot be undone.");
    openDialog({
      title: `Erase ${someTexts(rows, "message")}?`,
      action: "Erase",
      danger: true,
      view,
      submit,
    });
  }

  const moves = {
    arrowdown: () => move(1),
    arrowup: () => move(-1),
    j: () => move(1),
    k: () => move(-1),
  };
  const decisions = {
    1: () => teachRanked(0),
    2: () => teachRanked(1),
    3: () => teachRanked(2),
    enter: pick,
    o: reject,
    d: dismiss,
    x: () => selected.delete(cursor) || (review.isOpen(cursor) && selected.add(cursor)),
  };

  function undo() {
    const write = bot.undoable("inbox");
    if (write) bot.undo(write);
    else queue.remark("There is nothing in the inbox to undo.");
  }

  function onKey(event) {
    const name = event.key.toLowerCase();
    const action = moves[name] ?? decisions[name] ?? (name === "u" && undo);
    const owners = `aside, [type=search]${name === "enter" ? ", a, button" : ""}`;
    const modified =
      event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && moves[name]);
    if (!action || modified || event.target.closest(owners)) return;
    event.preventDefault();
    // A key that is held down may move, but must not decide a whole page.
    if ((event.repeat && !moves[name]) || (!cursor && action !== undo)) return;
    return decisions[name] ? ifInSight(action) : action();
  }

  function toolbar() {
    const rows = openTargets();
    const keyed = (label, key, run) =>
      button([label, h("kbd", { "aria-hidden": "true" }, key)], () => ifInSight(run), "", {
        disabled: !rows.length,
      });
    const legend = Object.entries(LEGEND).map(([keys, label]) => h("span", h("kbd", keys), label));
    const ofSelection = () => [
      h("b", `${selected.size} selected`),
      candidateButtons(bot, rows, (intent) => teach(rows, intent)),
      button("Clear", () => selected.clear(), ".link"),
    ];
    return h(
      ".toolbar",
      h(
        ".actions",
        keyed("Other intent…", "Enter", pick),
        keyed("Out of domain", "O", reject),
        keyed(reopens() ? "Reopen" : "Dismiss", "D", dismiss),
        button("Erase…", () => ifInSight(erase)),
      ),
      selected.size
        ? h(".selection", ofSelection())
        : h(".legend", legend, h("span", "Select words to mark an entity")),
    );
  }

  function nothing() {
    if (review.searching)
      return empty("Nothing found", "No message that the bot has kept matches.");
    const { enabled, retentionDays } = bot.content.settings;
    if (enabled) return empty("Nothing to review", "New messages show up here within seconds.");
    const steps = [setSetting(bot.content, "enabled", true)];
    const start = () => bot.change("settings", "the bot keeps users' messages", steps);
    const days = counted(retentionDays, "day");
    const what = `Switch it on to review what users ask. Their messages are kept for ${days}.`;
    return empty(
      "This bot keeps no messages",
      what,
      button("Start keeping messages", start, ".primary"),
    );
  }

  function list() {
    if (!review.rows.length) return nothing();
    cursor ??= review.rows[0];
    const point = (row) => {
      cursor = row;
    };
    const inbox = { bot, review, selected, teach, point };
    const { further } = review;
    return [
      toolbar(),
      h(
        "ul.messages",
        { class: selected.size > 0 && "selecting" },
        review.rows.map((row) => messageRow(inbox, row, row === cursor)),
      ),
      further.error && whenRead(further),
      review.hasMore &&
        button("Show more", () => review.loadMore(), ".link.more", { disabled: further.busy }),
    ];
  }

  function tabButton(tab) {
    const open = () => {
      search.tab = tab;
      document.activeElement.blur(); // Or Enter would press this button again.
      return load();
    };
    return button(tab[0], open, "", { "aria-current": tab === search.tab });
  }

  function view() {
    const order = review.searching ? "found, the newest first" : "to review, the most useful first";
    const count = review.listing.value
      ? `${counted(review.total, "message")} ${order}.`
      : "What users have asked.";
    const off = bot.content.settings.enabled ? "" : " New ones are not kept.";
    return [
      heading(
        "Inbox",
        count + off,
        searchBox("Search messages", bound(search, "query", load)),
        undoButton(bot, "inbox"),
        button("Refresh", enter),
      ),
      h(
        ".with-aside",
        h("section.card.inbox", h(".tabs", TABS.map(tabButton)), whenRead(review.listing, list)),
        suggestions.view(),
      ),
    ];
  }

  function enter() {
    load();
    suggestions.load();
  }

  async function poll() {
    const before = review.rows.length;
    await review.topUp();
    if (review.rows.length > before && suggestions.isEmpty()) suggestions.load();
  }

  return { view, enter, poll, onKey };
}
