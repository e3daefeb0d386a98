// The entities that are marked in a text. Offsets count code points, as the API's do.

export const covered = (text, { start, end }) => [...text].slice(start, end).join("");

/** The part of a field's text that is selected, without the spaces around it. */
export function selectedRange({ value, selectionStart, selectionEnd }) {
  const selected = value.slice(selectionStart, selectionEnd);
  const start = [...value.slice(0, selectionEnd - selected.trimStart().length)].length;
  const length = [...selected.trim()].length;
  return length ? { start, end: start + length } : undefined;
}

/** Adds a span, in place of those that it overlaps. */
export function withSpan(spans, span) {
  const apart = spans.filter(({ start, end }) => end <= span.start || start >= span.end);
  return [...apart, span].sort((a, b) => a.start - b.start);
}

/** The spans after one stretch of the text was changed. One that was cut across is dropped. */
export function afterEdit({ text, spans }, edited) {
  const [old, now] = [[...text], [...edited]];
  const shared = Math.min(old.length, now.length);
  let [from, tail] = [0, 0];
  while (from < shared && old[from] === now[from]) from++;
  while (from + tail < shared && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const [to, growth] = [old.length - tail, now.length - old.length];
  const moved = spans.flatMap((span) => {
    const { start, end, value: _ofTheOldWords, ...rest } = span;
    if (end <= from) return [span];
    if (start >= to) return [{ ...span, start: start + growth, end: end + growth }];
    const within = start <= from && to <= end && start < end + growth;
    return within ? [{ start, end: end + growth, ...rest }] : [];
  });
  return { text: edited, spans: moved };
}

export function trimmed(example) {
  const { text, spans } = afterEdit(example, example.text.trimEnd());
  return afterEdit({ text, spans }, text.trimStart());
}

/** The text in pieces, each with the span that covers it, if any. */
export function pieces(text, spans) {
  const [characters, found] = [[...text], []];
  let position = 0;
  for (const span of spans) {
    found.push([characters.slice(position, span.start).join("")]);
    found.push([characters.slice(span.start, span.end).join(""), span]);
    position = span.end;
  }
  return [...found, [characters.slice(position).join("")]];
}

const typesOfContents = new WeakMap();

/** The entity types that a bot declares or marks, each with its roles and its marked examples. */
export function typesInUse(content) {
  if (!typesOfContents.has(content)) typesOfContents.set(content, findTypes(content));
  return typesOfContents.get(content);
}

function findTypes({ intents, types }) {
  const unused = () => ({ roles: new Set(), uses: [] });
  const found = new Map([...types.keys()].map((name) => [name, unused()]));
  for (const [intent, { items }] of intents) {
    for (const [text, spans] of items) {
      for (const type of new Set(spans.map((span) => span.type))) {
        if (!found.has(type)) found.set(type, unused());
        found.get(type).uses.push({ intent, text, spans });
      }
      for (const { type, role } of spans) if (role) found.get(type).roles.add(role);
    }
  }
  return new Map([...found].sort(([a], [b]) => a.localeCompare(b)));
}
