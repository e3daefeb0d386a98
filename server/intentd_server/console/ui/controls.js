// The parts that pages are made of.

import { number, percent } from "../words/format.js";
import { h } from "./dom.js";

export const SHOWN_AT_ONCE = 100;

export function button(label, onclick, kind = "", attributes = {}) {
  return h(`button${kind}`, { type: "button", onclick, ...attributes }, label);
}

export function form(description, submit, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    return submit();
  };
  return h(description, { onsubmit }, ...content);
}

/** The attributes that tie a field to `holder[name]`. */
export function bound(holder, name, changed) {
  const property = typeof holder[name] === "boolean" ? "checked" : "value";
  const oninput = ({ target }) => {
    holder[name] = target[property];
    return changed?.();
  };
  return { [property]: holder[name], oninput };
}

export function field(label, control, hint) {
  return h(".field", h("label", h("span", label), control), hint && h("small", hint));
}

export function checkbox(label, attributes) {
  return h("label.check", h("input", { type: "checkbox", ...attributes }), label);
}

/** A checkbox that says whether `item` is in the set `chosen`. */
export function selector(chosen, item, label, disabled = false) {
  const oninput = () => chosen.delete(item) || chosen.add(item);
  const attributes = { checked: chosen.has(item), "aria-label": label, disabled, oninput };
  return h("label.selector", h("input", { type: "checkbox", ...attributes }));
}

export function select(options, attributes) {
  const option = ([value, label]) => h("option", { key: value, value }, label);
  return h("select", attributes, options.map(option));
}

/** What a field with this `list` offers while one types. */
export function suggestions(id, values) {
  const options = [...values].map((value) => h("option", { value }));
  return h("datalist", { id }, options);
}

export function searchBox(label, attributes) {
  return h("input", { type: "search", placeholder: label, "aria-label": label, ...attributes });
}

/** Whether Enter was pressed, other than to confirm an input method's choice. */
export const isEnter = (event) => event.key === "Enter" && !event.isComposing;

/** A box that takes one item on each line. Enter submits its form. */
export function linesBox(label, attributes) {
  const onkeydown = (event) => {
    if (!isEnter(event) || event.shiftKey) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  };
  const own = { rows: 1, dir: "auto", "aria-label": label, enterkeyhint: "done", onkeydown };
  return h("textarea.growing", { ...own, ...attributes });
}

export function heading(title, about, ...actions) {
  return h("header", h("div", h("h1", title), h("p.muted", about)), h(".actions", actions));
}

export function card(title, ...content) {
  return h("section.card.stack", title && h("h2", title), content);
}

export function empty(title, about, ...actions) {
  return h(".empty", h("h2", title), h("p.muted", about), h(".actions", actions));
}

export const tag = (label, kind = "") => h(`span.tag${kind}`, label);

/** A user's own text, which may run from right to left. */
export const said = (text) => h("bdi", text);

/** On a phone each row becomes a block, in which a cell is shown with its column's name. */
export function table(header, items, cells, keyOf) {
  const cell = (content, index) => h("td", { "data-label": header[index] }, content);
  const row = (item) => h("tr", { key: keyOf?.(item) }, cells(item).map(cell));
  const title = (name) => h("th", name || h("span.unseen", "Actions"));
  return h("table", h("thead", h("tr", header.map(title))), h("tbody", items.map(row)));
}

/** The first of many items, and a button for more. `holder.shown` is how many. */
export function someOf(items, holder, view) {
  const more = () => {
    holder.shown += SHOWN_AT_ONCE;
  };
  const rest = items.length - holder.shown;
  return [
    view(items.slice(0, holder.shown)),
    rest > 0 && button(`Show more (${number(rest)} left)`, more, ".link"),
  ];
}

export function scrolling(label, ...content) {
  return h(".scroll", { tabindex: 0, role: "group", "aria-label": label }, content);
}

export function bar(share, label) {
  const attributes = { max: 1, value: share, "aria-label": label };
  return h(".bar", h("progress", attributes), h("span", percent(share)));
}
