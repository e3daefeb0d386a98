/** The server counts code points, and JavaScript's strings count UTF-16 units. */

export interface Range {
  start: number;
  end: number;
}

const ASTRAL = /[\u{10000}-\u{10ffff}]/u;

/** The string index of each code point and of the text's end, unless they are all the same. */
function indexes(text: string, most = Infinity): number[] | undefined {
  if (!ASTRAL.test(text)) return undefined;
  const found = [0];
  let index = 0;
  for (const character of text) {
    if (found.length > most) break;
    index += character.length;
    found.push(index);
  }
  return found;
}

export function toStringIndexes<T extends Range>(text: string, ranges: T[]): T[] {
  const at = ranges.length ? indexes(text, Math.max(...ranges.map(({ end }) => end))) : undefined;
  if (!at) return ranges;
  return ranges.map((one) => ({ ...one, start: at[one.start], end: at[one.end] }));
}

/** An index inside a character, or past the text, has no code point, and gives -1. */
export function toCodePoints<T extends Range>(text: string, ranges: T[]): T[] {
  const at = ranges.length ? indexes(text) : undefined;
  if (!at) return ranges;
  return ranges.map((one) => ({ ...one, start: at.indexOf(one.start), end: at.indexOf(one.end) }));
}
