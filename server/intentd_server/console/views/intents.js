import {
  button,
  clipped,
  counted,
  dialog,
  empty,
  field,
  fill,
  form,
  h,
  heading,
  lines,
  number,
} from "../dom.js";

// No intent can have an empty name, so here that stands for out of domain.
const OUTSIDE = "";
const SHOWN = 200;

function change(name, added, removed) {
  const request = { mode: "UPSERT_MODE_APPEND" };
  if (name === OUTSIDE)
    return { ...request, outOfDomain: { values: added }, removeOutOfDomain: removed };
  const entries = (examples) => (examples.length ? [{ name, examples }] : []);
  return { ...request, intents: entries(added), removeExamples: entries(removed) };
}

export function intentsPage({ bot, signal }) {
  const [list, detail, about] = [h(".intent-list"), h("section.card.detail"), h("span")];
  const search = h("input", {
    type: "search",
    placeholder: "Search intents and examples",
    "aria-label": "Search",
  });
  // It outlives each redraw, so what was typed survives a refused write.
  const draft = h("input", {
    placeholder: "Add an example, and press Enter",
    "aria-label": "New example",
  });
  let selected;
  let shown = SHOWN;

  const matches = (text) => text.toLowerCase().includes(search.value.trim().toLowerCase());
  const warningsOf = (name) => bot.warnings.filter(({ intents }) => intents.includes(name));

  function create() {
    const name = h("input", { required: true, maxlength: 200, placeholder: "track_order" });
    const examples = h("textarea", { required: true, rows: 6 });
    const submit = async () => {
      const own = name.value.trim();
      if (!own || !lines(examples.value).length) throw new Error("Give it a name and an example.");
      selected = own;
      await bot.edit(change(own, lines(examples.value), []), `Added ${clipped(own)}.`);
    };
    const hint = "One on each line. Five in different words are a good start.";
    dialog("New intent", "Add", submit, field("Name", name), field("Examples", examples, hint));
  }

  function rename(name) {
    const input = h("input", { required: true, maxlength: 200, value: name });
    const submit = async () => {
      await bot.edit({ renameIntents: { [name]: input.value.trim() } }, "Renamed.");
      choose(input.value.trim());
    };
    const hint = "Your chatbot's code may know the intent by its old name.";
    dialog("Rename the intent", "Rename", submit, field("Name", input, hint));
  }

  function example(name, text) {
    const input = h("textarea", { value: text, rows: 1, dir: "auto", "aria-label": "Example" });
    input.addEventListener("keydown", (event) => {
      if (event.key === "Escape") input.value = text;
      if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
      event.preventDefault();
      input.blur();
    });
    input.addEventListener("change", async () => {
      const typed = input.value.trim();
      if (!typed || typed === text) return;
      await bot.edit(change(name, [typed], [text]), "Saved.").catch((error) => {
        draft.value ||= typed;
        throw error;
      });
    });
    const remove = () => bot.edit(change(name, [], [text]), `Removed ${clipped(text)}.`);
    return h("li", input, button("Remove", remove, ".link.quiet"));
  }

  function drawDetail({ name, examples }) {
    const add = async () => {
      if (!draft.value.trim()) return;
      const typed = draft.value;
      await bot.edit(change(name, [typed.trim()], []), "Added.");
      if (draft.value === typed) draft.value = "";
      draft.focus();
    };
    const remove = () => bot.edit({ names: [name] }, `Deleted ${clipped(name)}.`, "DeleteIntents");
    const more = () => {
      shown += SHOWN;
      draw();
    };
    const found = (name && matches(name) ? examples : examples.filter(matches)).toReversed();
    fill(
      detail,
      h(
        "header",
        h(
          "div",
          h("h2", name || "Out of domain"),
          h(
            "p.muted",
            name
              ? counted(examples.length, "example")
              : "Messages that the bot should turn away, though they resemble its own.",
          ),
        ),
        name &&
          h(
            ".actions",
            button("Rename", () => rename(name)),
            button("Delete", remove),
          ),
      ),
      warningsOf(name).map(({ message }) => h("p.warning", message)),
      form("form.row", add, draft, h("button", "Add")),
      h(
        "ul.examples",
        found.slice(0, shown).map((text) => example(name, text)),
      ),
      found.length > shown && button(`Show more of ${number(found.length)}`, more, ".link"),
    );
  }

  function choose(name) {
    [selected, shown] = [name, SHOWN];
    draw();
  }

  function draw() {
    const sorted = bot.intents.toSorted((a, b) => a.name.localeCompare(b.name));
    const groups = [...sorted, { name: OUTSIDE, examples: bot.outOfDomain }].filter(
      ({ name, examples }) => matches(name) || examples.some(matches),
    );
    const current = groups.find(({ name }) => name === selected) ?? groups[0];
    const { intentCount, exampleCount } = bot.summary;
    about.textContent = `${counted(intentCount, "intent")}, ${counted(exampleCount, "example")}. Every change is live at once.`;
    const entry = ({ name, examples }) =>
      h(
        "button",
        { type: "button", "aria-current": name === current.name, onclick: () => choose(name) },
        h(name ? "span.name" : "em.name", name || "Out of domain"),
        warningsOf(name).length > 0 && h("span.dot", { title: "Has a warning" }),
        h("span.muted", number(examples.length)),
      );
    const hadFocus = list.contains(document.activeElement);
    fill(list, groups.map(entry));
    if (hadFocus) list.querySelector("[aria-current]")?.focus();
    if (!current) fill(detail, empty("Nothing found", "No intent or example has that text."));
    else if (intentCount || selected === OUTSIDE) drawDetail(current);
    else
      fill(
        detail,
        empty(
          "No intents yet",
          "An intent is one thing that your users want, with a few ways to say it.",
          button("Add the first intent", create, ".primary"),
        ),
      );
  }

  search.addEventListener("input", draw);
  bot.addEventListener("change", draw, { signal });
  draw();
  const general = bot.warnings.filter(({ intents }) => !intents.length);
  return [
    heading("Intents", about, button("New intent", create, ".primary")),
    general.map(({ message }) => h("p.warning", message)),
    h(".split", h("section.card.master", search, list), detail),
  ];
}
