// Drawing. A view describes the page, and `redraw` changes only what differs from the last
// description. So an element keeps its focus, caret and selection for as long as it is described.
// Strings only ever become text nodes, so no user's text is read as markup.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked"]);

/**
 * Describes an element, as in `h("p.muted", { title }, "text", children)`. Besides attributes and
 * handlers it takes `key`, which ties the element to one item of a list, and `mounted`.
 */
export function h(description, ...content) {
  const [tag, ...classes] = description.split(".");
  const { key, mounted, ...attributes } = content[0]?.constructor === Object ? content.shift() : {};
  attributes.class = [...classes, attributes.class].filter(Boolean).join(" ") || undefined;
  return new Description(tag || "div", key, mounted, attributes, content);
}

class Description {
  constructor(tag, key, mounted, attributes, content) {
    Object.assign(this, { tag, key, mounted, attributes, content });
  }
}

const memories = new WeakMap();

/** `view()` as it last was for `owner`, unless one of `inputs` differs. It spares long lists. */
export function remembered(owner, inputs, view) {
  const known = memories.get(owner);
  if (known && inputs.every((input, index) => input === known.inputs[index])) return known.result;
  const result = view();
  memories.set(owner, { inputs, result });
  return result;
}

/** By identity: a child's key, or else its place, which an absent sibling does not change. */
function identified(content, path = "", found = new Map()) {
  content.forEach((child, index) => {
    const name = child?.key === undefined ? index : `#${child.key}`;
    if (Array.isArray(child)) identified(child, `${path}${index}.`, found);
    else if (child) found.set(`${path}${name} ${child.tag}`, child);
  });
  return found;
}

const drawn = new WeakMap();
let drawing = false;
let scheduled = false;
let afterwards = [];
let page;

function drawChildren(parent, state, content) {
  const [before, wanted] = [state.children, identified(content)];
  for (const [identity, node] of before) if (!wanted.has(identity)) node.remove();
  state.children = new Map();
  let next = parent.firstChild;
  for (const [identity, child] of wanted) {
    const node = before.get(identity) ?? created(parent, child);
    // Moving an element would take its focus away, so those in its way are moved instead.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
    if (child.tag) draw(node, child);
    else if (node.data !== child) node.data = child;
    state.children.set(identity, node);
  }
}

function created(parent, { tag, mounted }) {
  if (!tag) return document.createTextNode("");
  const element = document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
  if (mounted) afterwards.push(() => mounted(element));
  return element;
}

function draw(element, { attributes, content }) {
  if (!drawn.has(element)) drawn.set(element, { attributes: {}, children: new Map() });
  const state = drawn.get(element);
  if (state.attributes === attributes) return; // It was `remembered`.
  const before = state.attributes;
  state.attributes = attributes;
  drawChildren(element, state, content); // First, since a select needs its options.
  for (const name in { ...before, ...attributes }) {
    const value = attributes[name];
    if (name.startsWith("on")) {
      if (!(name in before)) element.addEventListener(name.slice(2), dispatch);
    } else if (PROPERTIES.has(name) && element.tagName !== "OPTION") {
      if (element[name] !== value) element[name] = value;
    } else if (value !== before[name]) {
      if (value === false || value === undefined) element.removeAttribute(name);
      else element.setAttribute(name, value);
    }
  }
}

function dispatch(event) {
  // Removing a focused field fires its `blur`, which is nobody's wish to save it.
  if (drawing) return;
  const handler = drawn.get(event.currentTarget).attributes[`on${event.type}`];
  if (handler) act(() => handler(event));
}

/** Runs something that the user asked for, and shows its effect: at once, and when it ends. */
export async function act(action) {
  try {
    redraw();
    const running = action();
    if (running instanceof Promise) await running.finally(redraw);
  } catch (error) {
    page.onError(error);
    redraw();
  }
}

/** Draws before the next key press or click is handled, and then calls `then`. */
export function redraw(then) {
  if (typeof then === "function") afterwards.push(then);
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    [scheduled, drawing] = [false, true];
    try {
      draw(page.root, h("", page.view()));
    } finally {
      drawing = false;
    }
    const due = afterwards;
    afterwards = [];
    for (const job of due) job();
  });
}

export function mount(root, view, onError) {
  page = { root, view, onError };
  root.replaceChildren();
  // The second click of a double click would act again, or on whatever took the button's place.
  const ignoreRepeat = (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  root.addEventListener("click", ignoreRepeat, { capture: true });
  root.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
  redraw();
}
