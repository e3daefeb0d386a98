// The inbox's messages, and the decisions on them. Rows are only ever added at the end, and one
// that is decided stays in its place, so that nothing moves while the owner works down the list.

import { someTexts } from "../words/format.js";
import { OUT_OF_DOMAIN, titleOf } from "./content.js";
import { teach } from "./edits.js";
import { stands } from "./queue.js";
import { Reading } from "./reading.js";

const PAGE = 50;
const TYPING_MS = 200;

const isSettled = ({ write }) => ![write.state, write.undone?.state].includes("pending");

export class Review {
  /** Each is a captured message, with the `spans` that the owner has marked in it. */
  rows = [];
  /** Its value has the `total` of matching messages, and the token of a search's next page. */
  listing = new Reading();
  further = new Reading();
  #filter = {};
  #decisions = new Map();

  /** `onUndo` is given the first row that an undo brings back. */
  constructor(bot, onUndo) {
    this.bot = bot;
    this.onUndo = onUndo;
  }

  get searching() {
    return Boolean(this.#filter.query || this.#filter.state);
  }

  /** The decision on a message that is saved or on its way. */
  standing({ id }) {
    let decision = this.#decisions.get(id);
    while (decision && !stands(decision.write)) decision = decision.previous;
    return decision;
  }

  /** The last write about a message, whatever became of it. */
  writeOf({ id }) {
    return this.#decisions.get(id)?.write;
  }

  stateOf(message) {
    let first = this.#decisions.get(message.id);
    while (first?.previous) first = first.previous;
    return this.standing(message)?.state ?? first?.before ?? message.state;
  }

  isOpen(message) {
    const state = this.stateOf(message);
    return state === "waiting" || (state === "dismissed" && !this.standing(message));
  }

  get hasMore() {
    return this.searching ? Boolean(this.listing.value.nextPageToken) : this.total > this.#waiting;
  }

  get #waiting() {
    return this.rows.filter((row) => this.stateOf(row) === "waiting").length;
  }

  /** Of the inbox: how many wait, counting the decisions made since the server last said. */
  get total() {
    const { total, waiting } = this.listing.value;
    return this.searching ? total : Math.max(total + this.#waiting - waiting, this.#waiting);
  }

  load(filter) {
    const typed = filter.query && filter.query !== this.#filter.query;
    [this.#filter, this.rows] = [filter, []];
    this.listing.clear();
    this.further.clear();
    const read = async (options) => {
      // The server knows of these, and of what others have decided since.
      const settled = [...this.#decisions].filter(([, decision]) => isSettled(decision));
      const page = await this.bot.call("ListMessages", filter, options);
      for (const [id, decision] of settled) {
        const same = this.#decisions.get(id) === decision && isSettled(decision);
        if (same) this.#decisions.delete(id);
      }
      return this.#added(page);
    };
    return this.listing.load(read, typed ? TYPING_MS : 0);
  }

  loadMore() {
    const { nextPageToken: pageToken } = this.listing.value;
    const place = this.searching ? { pageToken } : { offset: this.#waiting };
    return this.further.load(async (options) => {
      const page = await this.bot.call("ListMessages", { ...this.#filter, ...place }, options);
      this.listing.value = this.#added(page);
      return page;
    });
  }

  /** Keeps about a page of waiting messages in the inbox, and its total true. */
  async topUp() {
    const { value } = this.listing;
    const settled = () => [...this.#decisions.values()].every(isSettled);
    if (!value || this.searching || !settled()) return;
    const waiting = this.#waiting;
    const page = await this.bot.call("ListMessages", this.#filter);
    if (this.listing.value !== value || this.#waiting !== waiting || !settled()) return;
    this.listing.value = this.#added(waiting < PAGE ? page : { ...page, messages: [] });
  }

  /** For messages that have been erased. */
  forget(rows) {
    this.rows = this.rows.filter((row) => !rows.includes(row));
    if (this.searching) this.listing.value.total -= rows.length;
  }

  #added({ messages, total, nextPageToken }) {
    const known = new Set(this.rows.map(({ id }) => id));
    const added = messages.filter(({ id }) => !known.has(id));
    this.rows.push(...added.map((message) => ({ ...message, spans: [] })));
    return { total, nextPageToken, waiting: this.#waiting };
  }

  teach(messages, intent) {
    const isIntent = intent !== OUT_OF_DOMAIN;
    const examples = messages.map(({ text, spans = [] }) => ({ text, spans }));
    const lessons = messages.map(({ id, spans }) => ({
      messageId: id,
      ...(isIntent ? { intent, spans } : { outOfDomain: true }),
    }));
    const steps = teach(this.bot.content, intent, examples);
    return this.#decide(messages, "taught", `taught as ${titleOf(intent)}`, steps, { lessons });
  }

  /** With `dismissed` false, it reopens them. */
  dismiss(messages, dismissed) {
    const marks = messages.map(({ id }) => ({ messageId: id, dismissed }));
    const [state, outcome] = dismissed ? ["dismissed", "dismissed"] : ["waiting", "reopened"];
    return this.#decide(messages, state, outcome, [], { marks });
  }

  #decide(messages, state, outcome, steps, request) {
    const decisions = messages.map((message) => {
      const [before, previous] = [this.stateOf(message), this.#decisions.get(message.id)];
      return { id: message.id, state, outcome, before, previous };
    });
    const remember = () => {
      for (const decision of decisions) this.#decisions.set(decision.id, decision);
    };
    const unmarks = decisions.map(({ id, before }) => ({
      messageId: id,
      dismissed: before === "dismissed",
    }));
    const onUndo = () => {
      remember();
      this.#added({ messages });
      this.onUndo(this.rows.find(({ id }) => id === messages[0].id));
    };
    const summary = `${someTexts(messages, "message")} ${outcome}`;
    const write = this.bot.change("inbox", summary, steps, { ...request, unmarks, onUndo });
    for (const decision of decisions) decision.write = write;
    remember();
    return write;
  }
}
