// A bot's entity types: lists, patterns, built-in types, and those learned from marked examples.

import { correctAddress, href } from "../route.js";
import { setValues, WORDS } from "../state/edits.js";
import { typesInUse } from "../state/spans.js";
import {
  bound,
  button,
  empty,
  form,
  heading,
  linesBox,
  SHOWN_AT_ONCE,
  searchBox,
  someOf,
  table,
} from "../ui/controls.js";
import { h, remembered } from "../ui/dom.js";
import { highlighted } from "../ui/marking.js";
import { undoButton } from "../ui/status.js";
import { counted, folded, listed, quoted } from "../words/format.js";
import { addValues, editType, editValue, kindOf, removeType } from "./entity-edits.js";

function valuesView(bot, name, state) {
  const items = bot.content.types.get(name)?.items ?? new Map();
  // As with examples, a removed value keeps its row while the entity is open.
  state.values = remembered(state, [items], () => [...new Set([...state.values, ...items.keys()])]);
  const cells = (value) => {
    const synonyms = items.get(value);
    if (!synonyms) return [h("s.muted", value), "", h(".actions.end.muted", "Removed")];
    const summary = `removed ${quoted(value)} from ${quoted(name)}`;
    const remove = () => bot.change("entities", summary, setValues(bot.content, name, [[value]]));
    return [
      h("bdi.strong", value),
      h("bdi", synonyms.join(", ")),
      h(
        ".actions.end.unbroken",
        button("Edit…", () => editValue(bot, name, value, synonyms), ".link"),
        button("Remove", remove, ".link.quiet"),
      ),
    ];
  };
  const add = () => {
    if (state.typed.trim()) addValues(bot, name, state.typed);
    state.typed = "";
  };
  const wanted = folded(state.search);
  const matches = (value) => folded(`${value} ${items.get(value) ?? ""}`).includes(wanted);
  const found = remembered(state.values, [wanted], () =>
    wanted ? state.values.filter(matches) : state.values,
  );
  const placeholder = "A value and its synonyms: New York, NYC";
  return [
    h("h3", "Listed values"),
    form(
      "form.row",
      add,
      linesBox("New value", { ...bound(state, "typed"), placeholder }),
      h("button", "Add"),
    ),
    state.values.length > SHOWN_AT_ONCE && searchBox("Search the values", bound(state, "search")),
    found.length > 0 &&
      someOf(found, state, (first) => table(["Value", "Synonyms", ""], first, cells, String)),
  ];
}

function usesView(bot, name, uses, paging) {
  const cells = ({ intent, text, spans }) => [
    h(
      "bdi",
      highlighted(
        text,
        spans.filter(({ type }) => type === name),
      ),
    ),
    h("a", { href: href(bot.id, "intents", { intent, find: text }) }, intent),
  ];
  return [
    h("h3", "Marked in examples"),
    uses.length
      ? someOf(uses, paging, (first) => table(["Example", "Intent"], first, cells))
      : h("p.muted", "Nowhere yet. On the Intents page, select words in an example to mark them."),
  ];
}

function about({ details, items }) {
  if (details.pattern) return ["Whatever matches ", h("code", details.pattern)];
  if (details.builtin) return `The built-in type ${details.builtin}.`;
  if (!items.size) return "Learned from the examples in which it is marked.";
  return details.closed
    ? "Only the listed values."
    : "The listed values, and others where the examples suggest it.";
}

export function entitiesPage(bot) {
  const typeOf = (name) => bot.content.types.get(name) ?? { details: WORDS, items: new Map() };
  let state = {};

  function detail(name, { roles, uses }) {
    const type = typeOf(name);
    return [
      h(
        "header",
        h("h2", h("bdi", name)),
        h(
          ".actions",
          button("Change…", () => editType(bot, name)),
          button("Delete…", () => removeType(bot, name)),
        ),
      ),
      h("p.muted", about(type), roles.size > 0 && ` Its roles: ${listed(roles)}.`),
      kindOf(type.details) === "words" && valuesView(bot, name, state),
      usesView(bot, name, uses, state.uses),
    ];
  }

  function entry(name) {
    const { details, items } = typeOf(name);
    const kind =
      details.builtin ||
      (details.pattern && "pattern") ||
      (items.size ? counted(items.size, "value") : "learned");
    const attributes = {
      key: name,
      href: href(bot.id, "entities", { entity: name }),
      "aria-current": name === state.name,
    };
    return h("a", attributes, h("bdi.name", name), h("span.count", kind));
  }

  function view(query) {
    const known = typesInUse(bot.content);
    const name = query.get("entity") ?? state.name ?? known.keys().next().value;
    if (name && !query.has("entity")) correctAddress(bot.id, "entities", { entity: name });
    if (name !== state.name) {
      state = {
        name,
        typed: "",
        search: "",
        values: [],
        shown: SHOWN_AT_ONCE,
        uses: { shown: SHOWN_AT_ONCE },
      };
    }
    const create = () => editType(bot);
    const what = "Values that the bot picks out of a message, such as a city or a date.";
    return [
      heading(
        "Entities",
        what,
        undoButton(bot, "entities"),
        button("New entity", create, ".primary"),
      ),
      known.size
        ? h(
            ".split",
            h("section.card.master", h(".choices", [...known.keys()].map(entry))),
            h(
              "section.card.stack.detail",
              { key: name },
              known.has(name)
                ? detail(name, known.get(name))
                : empty(`There is no entity ${quoted(name)}`, "It has been deleted."),
            ),
          )
        : h(
            ".card",
            empty(
              "No entities yet",
              "Add a list, a pattern or a built-in type, or mark words in an example.",
              button("Add the first entity", create, ".primary"),
            ),
          ),
    ];
  }

  return { view };
}
