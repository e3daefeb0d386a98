// All bots: finding, creating and importing one.

import { call, newRequestId } from "../api.js";
import { go, href } from "../route.js";
import { Refusal } from "../state/content.js";
import { Reading } from "../state/reading.js";
import {
  bound,
  button,
  card,
  field,
  heading,
  searchBox,
  select,
  table,
  tag,
} from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { dropZone } from "../ui/files.js";
import { whenRead } from "../ui/status.js";
import { number } from "../words/format.js";
import { languageName, languageOptions } from "../words/settings.js";
import { botNameField, offerImport } from "./importing.js";

const PAGE_SIZE = 100;
const TYPING_MS = 150;

function create() {
  const [draft, id] = [{ botId: "", language: "en" }, newRequestId()];
  const submit = async () => {
    const request = { ...draft, expectedRevision: 0, requestId: `${id} ${draft.language}` };
    await call("UpsertIntents", request).catch((error) => {
      throw error.code === "aborted" ? new Refusal("A bot has that name already.") : error;
    });
    go(draft.botId);
  };
  const view = () => [
    botNameField("Name", draft),
    field("Language", select(languageOptions("Another, or several"), bound(draft, "language"))),
  ];
  openDialog({ title: "New bot", action: "Create", view, submit });
}

const cells = ({ botId, intentCount, exampleCount, language, capture }) => [
  h("a.strong", { href: href(botId) }, botId),
  number(intentCount),
  number(exampleCount),
  language ? languageName(language) : "Any",
  capture.enabled ? tag("Kept", ".good") : tag("Not kept"),
];

export function botsPage() {
  const [search, found] = [{ prefix: "" }, new Reading()];

  const read = (earlier, pageToken) => async (options) => {
    const page = await call("ListBots", { ...search, pageToken, pageSize: PAGE_SIZE }, options);
    return { ...page, bots: [...earlier, ...page.bots] };
  };

  function list({ bots, nextPageToken }) {
    const none = search.prefix ? "No bot's name starts like that." : "No bots yet.";
    if (!bots.length) return h("p.waiting.muted", none);
    const header = ["Bot", "Intents", "Examples", "Language", "Users' messages"];
    const more = () => found.load(read(bots, nextPageToken));
    return [
      table(header, bots, cells, ({ botId }) => botId),
      nextPageToken && button("Show more", more, ".link", { disabled: found.busy }),
    ];
  }

  function view() {
    found.follow(search.prefix, read([], ""), search.prefix ? TYPING_MS : 0);
    return [
      heading(
        "Bots",
        "Each bot learns its own intents from a few examples.",
        searchBox("Name starts with…", bound(search, "prefix")),
        button("New bot", create, ".primary"),
      ),
      card("", whenRead(found, list)),
      dropZone(
        "Drop a file here to import a bot",
        "A spreadsheet, or an export from Rasa, Dialogflow, Watson, LUIS, Lex or another platform.",
        offerImport,
      ),
    ];
  }

  return { view };
}
