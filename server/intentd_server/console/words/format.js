// Numbers, times and users' texts, as they are shown.

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const NUMBER = new Intl.NumberFormat("en");
const LIST = new Intl.ListFormat("en-GB");
const ORDER = new Intl.Collator(undefined, { numeric: true });
const QUOTED_CHARACTERS = 50;

export const number = (value) => NUMBER.format(value);
export const counted = (count, noun) => `${number(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;
export const percent = (share) => (share === undefined ? "–" : `${Math.round(100 * share)}%`);
export const time = (seconds) => TIME.format(1000 * seconds);
export const listed = (items) => LIST.format(items);
export const alphabetical = (texts) => [...texts].sort(ORDER.compare);

export function quoted(text) {
  const characters = [...text];
  const cut = characters.length > QUOTED_CHARACTERS;
  return `“${characters.slice(0, QUOTED_CHARACTERS).join("")}${cut ? "…" : ""}”`;
}

const textOf = ({ text }) => text;

/** One text by its words, and several by their count. */
export const some = (texts, noun) =>
  texts.length === 1 ? quoted(texts[0]) : counted(texts.length, noun);

export const someTexts = (items, noun) => some(items.map(textOf), noun);

export const lines = (text) =>
  text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean);

/** Without case, Latin accents, extra spaces and closing punctuation, much as the bot reads it. */
export function folded(text) {
  const plain = text.normalize("NFKD").replace(/(?<=[a-z])[\u0300-\u036f]+/gi, "");
  const spaced = plain.toLowerCase().replace(/\s+/g, " ").trim();
  return spaced.replace(/[ .!?,]+$/, "") || spaced;
}
