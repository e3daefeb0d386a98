// The one queue of writes. They are sent one at a time, in the order in which they were made.
//
// A write is "pending" until it is "saved", has "failed" or is "discarded". One that fails stays
// listed until the owner has seen it. While the server is out of reach, the whole queue waits.

import { redraw } from "../ui/dom.js";
import { Refusal } from "./content.js";

const FIRST_RETRY_MS = 2_000;
const LAST_RETRY_MS = 30_000;

const counts = (write) => write?.state === "pending" || write?.state === "saved";

/** Whether a write is saved or on its way, and has not been undone. */
export const stands = (write) => counts(write) && !counts(write.undone);

class Queue {
  pending = [];
  failed = [];
  /** The write that was saved last, or a remark that took its place. */
  latest;
  /** The error that holds the queue up, if one does. */
  stalled;
  /** While a write is on its way, the promise that the queue will stop. */
  running;
  #timer;
  #delay = FIRST_RETRY_MS;

  add(write) {
    write.state = "pending";
    this.pending.push(write);
    if (!this.stalled) this.run();
  }

  run() {
    clearTimeout(this.#timer);
    if (this.pending.length) this.running ??= this.#sendAll();
    return this.running;
  }

  async #sendAll() {
    while (this.pending.length) {
      const [write] = this.pending;
      const error = await this.#send(write).catch((thrown) => thrown);
      redraw();
      if (error?.passing) {
        this.#stall(error);
        break;
      }
      if (error) this.fail(write, error);
      this.pending.shift();
      [this.stalled, this.#delay] = [undefined, FIRST_RETRY_MS];
    }
    this.running = undefined;
  }

  async #send(write) {
    if (write.undoes && write.undoes.state !== "saved") {
      write.state = "discarded"; // There is nothing to undo in a write that failed.
      return;
    }
    await write.bot.save(write);
    write.state = "saved";
    this.latest = write;
  }

  #stall(error) {
    this.stalled = error;
    this.#timer = setTimeout(() => this.run(), this.#delay);
    this.#delay = Math.min(2 * this.#delay, LAST_RETRY_MS);
  }

  /** Gives up on all that waits. Only while the queue is stalled, and not running. */
  discard() {
    for (const write of this.pending.splice(0)) write.state = "discarded";
    this.stalled = undefined;
    this.remark("Discarded. If a change had reached the server after all, it will show up here.");
  }

  /** Waits until everything is saved, for what must come after it. */
  async finish() {
    await this.run();
    if (this.stalled) throw new Refusal("Your earlier changes are not saved yet. Try again then.");
  }

  fail(write, error) {
    Object.assign(write, { state: "failed", error });
    this.report(error, write);
  }

  report(error, write) {
    this.failed.push({ error, write });
    this.latest = undefined;
  }

  /** `offer` draws a button that goes with it. */
  remark(text, offer) {
    this.latest = { remark: text, offer };
  }
}

export const queue = new Queue();
