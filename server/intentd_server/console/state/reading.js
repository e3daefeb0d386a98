// Something that is read from the server. Only the answer to the newest question counts.

import { redraw } from "../ui/dom.js";

export class Reading {
  value;
  error;
  busy = false;
  #controller;
  #read;
  #question;

  /** The value, unless a newer one is on its way. */
  get fresh() {
    return this.busy ? undefined : this.value;
  }

  /** `read` gets the options for its calls. The old value stays until there is news. */
  async load(read, delayMs = 0) {
    this.#controller?.abort();
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    [this.#read, this.busy] = [read, true];
    redraw();
    if (delayMs) await new Promise((resolve) => setTimeout(resolve, delayMs));
    if (signal.aborted) return;
    const outcome = await read({ signal }).then(
      (value) => ({ value, error: undefined }),
      (error) => ({ value: undefined, error }),
    );
    if (signal.aborted) return;
    Object.assign(this, outcome, { busy: false });
    redraw();
  }

  /** For a view: loads if `question`, which is any JSON, differs from the last. */
  follow(question, read, delayMs) {
    const asked = JSON.stringify(question);
    if (asked === this.#question) return;
    this.#question = asked;
    this.load(read, delayMs);
  }

  retry() {
    return this.load(this.#read);
  }

  clear() {
    this.#controller?.abort();
    Object.assign(this, { value: undefined, error: undefined, busy: false });
    this.#question = undefined;
  }
}
