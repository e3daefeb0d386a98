// An open bot: what the server has, what it will have once the queue is empty, and undo.

import { ApiError, call, newRequestId } from "../api.js";
import { quoted } from "../words/format.js";
import {
  alreadyMade,
  applied,
  checked,
  exampleCount,
  intentNames,
  inverted,
  Refusal,
} from "./content.js";
import { queue, stands } from "./queue.js";
import { contentOf, settingsOf, stepsOf, upsertOf } from "./wire.js";

const WRITE_TIMEOUT_MS = 120_000;
// After this many races lost to other writers, the queue pauses before it tries again.
const ATTEMPTS = 5;

export class Bot {
  revision = 0;
  /** The encoder in use, also when the setting is "auto". */
  encoder;
  warnings = [];
  #saved;
  #shown = {};
  #renames = new Map();
  #writes = [];

  constructor(id) {
    this.id = id;
  }

  call(method, request, options) {
    return call(method, { botId: this.id, ...request }, options);
  }

  /** What the pages show: the saved content, with the changes that are on their way. */
  get content() {
    const ahead = queue.pending.filter((write) => write.bot === this && !write.applied);
    const basis = [this.#saved, ...ahead];
    const known = this.#shown.basis;
    if (known?.length !== basis.length || basis.some((one, index) => one !== known[index])) {
      const steps = ahead.flatMap((write) => write.steps);
      this.#shown = { basis, content: this.#saved && applied(this.#saved, steps) };
    }
    return this.#shown.content;
  }

  /** The name that an intent goes by now, or undefined if it is gone. */
  nameNow(name) {
    const { intents } = this.content;
    const tried = new Set();
    for (let next = name; next !== undefined && !tried.has(next); next = this.#renames.get(next)) {
      if (intents.has(next)) return next;
      tried.add(next);
    }
  }

  /** As `nameNow`, for a change that must not bring a deleted intent back. */
  existing(name) {
    const now = this.nameNow(name);
    if (now === undefined) throw new Refusal(`${quoted(name)} has been deleted.`);
    return now;
  }

  /**
   * Queues a change, and shows it at once. Besides its `steps` it may have `lessons`, the inbox's
   * labels that make those steps, and `marks`, which dismiss or reopen messages.
   */
  change(page, summary, steps, more = {}) {
    checked(this.content, steps);
    for (const { kind, before, after } of steps) {
      if (kind === "rename") this.#renames.set(before, after);
    }
    const write = { bot: this, page, summary, steps, ...more };
    if (!write.undoes) this.#writes.push(write);
    queue.add(write);
    return write;
  }

  /** The page's newest change that still stands. */
  undoable(page) {
    return this.#writes.findLast((write) => write.page === page && this.mayUndo(write));
  }

  /** If later work is in the way of its undo, the next undo moves on to the change before it. */
  mayUndo(write) {
    const blocked = write?.undone?.error instanceof Refusal;
    return stands(write) && !blocked && this.#writes.includes(write);
  }

  /** Takes back just this change, whatever else was changed since. */
  undo(write) {
    const undoing = { undoes: write, marks: write.unmarks };
    const steps = this.#renamed(inverted(write.steps));
    try {
      write.undone = this.change(write.page, write.summary, steps, undoing);
    } catch (error) {
      write.undone = { ...undoing, summary: write.summary };
      return queue.fail(write.undone, error);
    }
    write.onUndo?.();
  }

  /** The steps, with the present names of the intents whose examples they change. */
  #renamed(steps) {
    const own = new Set(steps.filter(({ kind }) => kind === "intent").map(({ name }) => name));
    const follows = ({ kind, owner }) => kind === "example" && !own.has(owner);
    const now = (one) => ({ ...one, owner: this.nameNow(one.owner) ?? one.owner });
    return steps.map((one) => (follows(one) ? now(one) : one));
  }

  forgetChanges() {
    this.#writes = [];
  }

  /** For the queue, which calls it again after an error that is passing. */
  async save(write) {
    if (!write.applied && (write.steps.length || write.lessons)) await this.#saveSteps(write);
    write.applied = true;
    if (!write.marks) return;
    await this.#write("LabelMessages", { labels: write.marks }).catch((error) => {
      // A lesson is undone even if its message has expired, and so cannot return to the inbox.
      if (error.code !== "not_found" || !write.steps.length) throw error;
    });
  }

  /** Sends the steps for the revision that they were checked against, catching up if need be. */
  async #saveSteps(write) {
    const { steps, lessons } = write;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      // A request whose answer was lost is repeated as it was, so that it is applied only once.
      if (!write.request) {
        const made = !write.undoes && alreadyMade(this.#saved, steps);
        if (made) write.steps = []; // So that its undo leaves the other person's work alone.
        if (made && !lessons) return;
        checked(this.#saved, write.steps);
        const change = lessons ? { labels: lessons } : upsertOf(this.#saved, steps);
        write.request = { ...change, expectedRevision: this.revision, requestId: newRequestId() };
      }
      const { expectedRevision } = write.request;
      try {
        const method = lessons ? "LabelMessages" : "UpsertIntents";
        const { result } = await this.#write(method, write.request);
        if (this.revision !== expectedRevision) return; // It has been read back already.
        this.#saved = applied(this.#saved, steps);
        [this.revision, this.warnings] = [Number(result.revision), result.warnings];
        return;
      } catch (error) {
        if (error.code !== "aborted") throw error;
        write.request = undefined;
        await this.refresh();
        if (this.revision === expectedRevision) throw error;
      }
    }
    throw new ApiError({ code: "deadline_exceeded" });
  }

  #write(method, request) {
    return this.call(method, request, { signal: AbortSignal.timeout(WRITE_TIMEOUT_MS) });
  }

  /** A write that a dialog waits for, such as an import. It comes after all that is queued. */
  async command(method, request) {
    await queue.finish();
    const response = await this.call(method, request);
    await this.refresh().catch(() => {}); // The write stands, and the next poll reads it.
    return response;
  }

  /** Catches up with the server. The bot is read whole only at first, or if a diff will not do. */
  async refresh() {
    const [saved, from] = [this.#saved, this.revision];
    const found = (saved && (await this.#caughtUp(saved, from))) || (await this.#whole());
    if (this.revision !== from) return; // Another read or a write was quicker.
    const { summary, content, warnings = this.warnings } = found;
    const unchanged = content === saved && Number(summary.revision) === from;
    if (!unchanged) this.#saved = { ...content, settings: settingsOf(summary) };
    this.revision = Number(summary.revision);
    this.encoder = summary.encoder;
    this.warnings = warnings;
  }

  async #whole() {
    const bot = await this.call("GetBot", { withWarnings: true });
    return { summary: bot.summary, warnings: bot.warnings, content: contentOf(bot) };
  }

  async #caughtUp(saved, from) {
    let [summary] = (await call("ListBots", { prefix: this.id, pageSize: 1 })).bots;
    if (summary?.botId !== this.id) throw new Refusal(`The bot ${this.id} has been deleted.`);
    let [content, warnings] = [saved];
    if (Number(summary.revision) !== from) {
      ({ summary, warnings } = await this.call("GetBot", {
        omitExamples: true,
        withWarnings: true,
      }));
      const diff = await this.#diff(from, summary.revision);
      const renames = Object.entries(diff?.intentsRenamed ?? {});
      for (const [before, after] of renames) this.#renames.set(before, after);
      if (!diff || renames.length) return;
      content = applied(saved, stepsOf(saved, diff));
    }
    // A diff cannot show an erased text, since that leaves the older revisions too.
    const agrees =
      exampleCount(content) === summary.exampleCount &&
      intentNames(content).length === summary.intentCount;
    return agrees && { summary, content, warnings };
  }

  async #diff(before, after) {
    try {
      return (await this.call("DiffBot", { before: `${before}`, after })).diff;
    } catch (error) {
      if (error.passing) throw error; // Otherwise that revision is no longer kept.
    }
  }
}

const opened = new Map();

export function botNamed(id) {
  if (!opened.has(id)) opened.set(id, new Bot(id));
  return opened.get(id);
}

export const closeBot = (id) => opened.delete(id);
