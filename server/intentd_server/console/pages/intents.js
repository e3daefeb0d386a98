// A bot's intents, with one of them open.

import { correctAddress, href } from "../route.js";
import { exampleCount, intentNames, OUT_OF_DOMAIN } from "../state/content.js";
import { spellings } from "../state/edits.js";
import { Examples } from "../state/examples.js";
import { bound, button, empty, heading, SHOWN_AT_ONCE, searchBox } from "../ui/controls.js";
import { h, remembered } from "../ui/dom.js";
import { undoButton } from "../ui/status.js";
import { alphabetical, counted, folded, number, quoted } from "../words/format.js";
import { warningText } from "../words/warnings.js";
import { examplesView } from "./examples.js";
import { create, describe, merge, remove, rename } from "./intent-edits.js";

function detailHeader(bot, name) {
  if (name === OUT_OF_DOMAIN) {
    const about = "Messages that the bot should turn away, though they resemble its own.";
    return h("header", h("div", h("h2", "Out of domain"), h("p.muted", about)));
  }
  const { description } = bot.content.intents.get(name).details;
  const action = (label, run) => button(label, () => run(bot, name));
  return [
    h(
      "header",
      h("h2", h("bdi", name)),
      h(
        ".actions",
        action("Describe…", describe),
        action("Rename…", rename),
        action("Merge…", merge),
        action("Delete…", remove),
      ),
    ),
    description && h("p.muted", { dir: "auto" }, description),
  ];
}

function warningsLink(count) {
  const show = () => document.querySelector(".warnings").scrollIntoView({ block: "nearest" });
  return button(counted(count, "warning"), show, ".link.warn");
}

export function intentsPage(bot) {
  const editors = new Map();
  const search = { text: "" };
  const paging = { shown: SHOWN_AT_ONCE };
  let examples;
  let opened = 0;

  /** Only the address chooses the open intent. It follows a rename, and never jumps elsewhere. */
  function followAddress(query) {
    const [first] = query.has("intent") ? [] : alphabetical(intentNames(bot.content));
    const asked = query.get("intent") ?? examples?.intent ?? first;
    if (asked === undefined) return;
    const name = bot.nameNow(asked) ?? asked;
    if (query.has("find")) search.text = query.get("find");
    if (name !== query.get("intent") || query.has("find")) {
      correctAddress(bot.id, "intents", { intent: name });
    }
    if (name !== asked && examples?.intent === asked) {
      editors.delete(asked);
      editors.set(name, Object.assign(examples, { intent: name }));
    }
    if (!editors.has(name)) editors.set(name, new Examples(bot, name));
    if (examples === editors.get(name)) return;
    [examples, paging.shown] = [editors.get(name), SHOWN_AT_ONCE];
    examples.tidy();
    opened++;
  }

  function list(wanted) {
    const { intents } = bot.content;
    const warned = new Set(bot.warnings.flatMap((warning) => warning.intents));
    const matches = (name) =>
      folded(name).includes(wanted) ||
      spellings(intents.get(name).items)
        .keys()
        .some((form) => form.includes(wanted));
    const entry = (name) => {
      const here = name === examples?.intent;
      const mounted = here && ((link) => link.scrollIntoView({ block: "nearest" }));
      return h(
        "a",
        {
          key: name,
          href: href(bot.id, "intents", { intent: name }),
          "aria-current": here,
          mounted,
        },
        h(name ? "bdi.name" : "em.name", name || "Out of domain"),
        warned.has(name) && h("span.dot", { role: "img", "aria-label": "Has a warning" }),
        h("span.count", number(intents.get(name).items.size)),
      );
    };
    const found = [...alphabetical(intentNames(bot.content)), OUT_OF_DOMAIN].filter(matches);
    return h(".choices", found.length ? found.map(entry) : h("p.waiting.muted", "Nothing found."));
  }

  /** A row that matched goes on being shown, even once it is edited so that it would not. */
  function matching(wanted) {
    const { rows, intent } = examples;
    if (folded(intent).includes(wanted)) return rows;
    const matches = (row) => row.write || row.texts.some((text) => folded(text).includes(wanted));
    return remembered(paging, [rows, wanted], () => rows.filter(matches));
  }

  function detail(wanted) {
    if (!examples) {
      const about = "An intent is one thing that your users want, with a few ways to say it.";
      return empty(
        "No intents yet",
        about,
        button("Add the first intent", () => create(bot), ".primary"),
      );
    }
    const { intent, typed } = examples;
    if (!bot.content.intents.has(intent)) {
      const about = "It has been deleted, merged or renamed.";
      return [
        empty(`There is no intent ${quoted(intent)}`, about),
        typed && h("blockquote", `Not added: ${typed}`),
      ];
    }
    const own = bot.warnings.filter(({ intents }) => !intents.length || intents.includes(intent));
    return [
      detailHeader(bot, intent),
      examplesView(examples, matching(wanted), paging, own.length > 0 && warningsLink(own.length)),
      intent !== OUT_OF_DOMAIN &&
        h("small", "Select words in an example to mark them as an entity."),
      // Below the examples, so that none of them moves when a warning comes or goes.
      own.length > 0 &&
        h(
          ".warnings",
          own.map((warning) => h("p.warning", warningText(warning))),
        ),
    ];
  }

  function view(query) {
    followAddress(query);
    const { content, warnings } = bot;
    const wanted = search.text.trim() && folded(search.text);
    const intents = counted(intentNames(content).length, "intent");
    const size = counted(exampleCount(content), "example");
    return [
      heading(
        "Intents",
        `${intents}, ${size}. The bot learns each change at once.`,
        undoButton(bot, "intents"),
        button("New intent", () => create(bot), ".primary"),
      ),
      h(
        ".split",
        h(
          "section.card.master",
          searchBox("Search intents and examples", bound(search, "text")),
          remembered(search, [content, warnings, wanted, examples?.intent], () => list(wanted)),
        ),
        h("section.card.stack.detail", { key: opened }, detail(wanted)),
      ),
    ];
  }

  function enter() {
    search.text = "";
    examples?.tidy();
  }

  return { view, enter };
}
