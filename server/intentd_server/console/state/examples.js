// One intent's examples while it is open. A row keeps its place when its text is edited, and
// stays when it is removed, so that nothing moves under the hand.

import { folded, lines, quoted, some, someTexts } from "../words/format.js";
import { changesNothing, OUT_OF_DOMAIN, Refusal, titleOf } from "./content.js";
import { moveExamples, removeExample, setExample, unknownTexts } from "./edits.js";
import { queue } from "./queue.js";
import { trimmed } from "./spans.js";

let rowCount = 0;

/** `texts` are all that the row has had, since a failure or an undo brings an earlier one back. */
const newRow = (text) => ({ id: ++rowCount, texts: [text], text, spans: [] });

export class Examples {
  /** What is in the box for new examples. */
  typed = "";
  selected = new Set();
  #rows = [];
  #items;

  constructor(bot, intent) {
    this.bot = bot;
    this.intent = intent;
  }

  /** The newest first. A row has `gone` once it is no example, and `draft` while it is edited. */
  get rows() {
    const items = this.bot.content.intents.get(this.intent)?.items;
    if (items === this.#items) return this.#rows;
    const unclaimed = new Set(items?.keys());
    // The rows that still have their newest text choose first.
    const others = this.#rows.filter((row) => !claim(row, row.texts.slice(-1), unclaimed));
    for (const row of others) claim(row, row.texts, unclaimed);
    this.#rows = [...this.#rows, ...[...unclaimed].reverse().map(newRow)];
    for (const row of this.#rows) {
      if (row.gone) this.selected.delete(row);
      else row.spans = items.get(row.text);
    }
    this.#items = items;
    return this.#rows;
  }

  /** Drops the removed rows, once the owner is looking elsewhere. */
  tidy() {
    this.#rows = this.rows.filter((row) => !row.gone || row.draft);
    this.selected.clear();
  }

  add() {
    const { content } = this.bot;
    const typed = lines(this.typed);
    const texts = unknownTexts(content, this.intent, typed);
    const repeats = typed.length - texts.length;
    if (texts.length) {
      const steps = texts.map((text) => setExample(content, this.intent, text, []));
      const skipped = repeats ? `, and skipped ${repeats} that it had` : "";
      const summary = `added ${some(texts, "example")} to ${titleOf(this.intent)}${skipped}`;
      const others = this.rows.filter((row) => !texts.includes(row.text));
      const write = this.bot.change("intents", summary, steps, { typed: texts.join("\n") });
      this.#rows = [...texts.map((text) => ({ ...newRow(text), write })).reverse(), ...others];
    } else if (repeats) {
      queue.remark(
        `Nothing was added: ${titleOf(this.intent)} has ${some(typed, "example")} already.`,
      );
    }
    this.typed = "";
  }

  /** Saves `example` in the row's place. Further lines that were pasted in become examples too. */
  replace(row, example) {
    const { content } = this.bot;
    const [first, ...more] = /\n/.test(row.text) ? [example.text] : lines(example.text);
    const { text, spans } = more.length ? { text: first, spans: [] } : trimmed(example);
    if (!text) throw new Refusal("An example needs some text. To take it away, press Remove.");
    if (row.gone) throw new Refusal("Someone has changed or removed this example meanwhile.");
    const others = this.rows.filter((other) => other !== row && !other.gone);
    if (text !== row.text && others.some((other) => folded(other.text) === folded(text))) {
      throw new Refusal("This intent has that example already.");
    }
    const pasted = unknownTexts(content, this.intent, [text, ...more]).filter(
      (one) => one !== text,
    );
    const steps = [
      ...(text === row.text ? [] : [removeExample(content, this.intent, row.text)]),
      setExample(content, this.intent, text, this.intent === OUT_OF_DOMAIN ? [] : spans),
      ...pasted.map((one) => setExample(content, this.intent, one, [])),
    ];
    if (changesNothing(steps)) return;
    const what = text === row.text ? "the entities in" : `${quoted(row.text)} to`;
    const typed = text === row.text ? undefined : example.text;
    row.write = this.bot.change("intents", `changed ${what} ${quoted(text)}`, steps, { typed });
    row.texts.push(text);
  }

  remove(rows) {
    const steps = rows.map(({ text }) => removeExample(this.bot.content, this.intent, text));
    this.#takeAway(rows, "Removed", `removed ${named(rows)} from ${titleOf(this.intent)}`, steps);
  }

  move(rows, target) {
    if (rows.some(({ gone }) => gone)) throw new Refusal("Someone has removed one of them.");
    const texts = rows.map(({ text }) => text);
    const steps = moveExamples(this.bot.content, this.intent, texts, target);
    this.#takeAway(rows, "Moved", `moved ${named(rows)} to ${titleOf(target)}`, steps);
  }

  #takeAway(rows, fate, summary, steps) {
    const write = Object.assign(this.bot.change("intents", summary, steps), { fate });
    for (const row of rows) Object.assign(row, { write, draft: undefined, problem: undefined });
  }
}

export const named = (rows) => someTexts(rows, "example");

function claim(row, texts, unclaimed) {
  const text = texts.findLast((one) => unclaimed.has(one));
  row.gone = !unclaimed.delete(text);
  row.text = text ?? row.text;
  return !row.gone;
}
