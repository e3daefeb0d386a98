import { call } from "../api.js";
import { button, card, dialog, field, fill, h, heading, number, table } from "../dom.js";
import { dropZone, idInput, languageSelect } from "./importing.js";

const PAGE_SIZE = 100;

function create() {
  const [id, language] = [idInput(""), languageSelect("en")];
  const submit = async () => {
    const request = { botId: id.value, language: language.value, expectedRevision: 0 };
    await call("UpsertIntents", request).catch((error) => {
      throw error.code === "aborted" ? new Error("A bot has that name already.") : error;
    });
    location.hash = `#/${id.value}/intents`;
  };
  const hint = "Letters, digits, dots, dashes and underscores.";
  dialog("New bot", "Create", submit, field("Name", id, hint), field("Language", language));
}

function row({ botId, intentCount, exampleCount, language, method, capture }) {
  return [
    h("a.strong", { href: `#/${botId}/intents` }, botId),
    number(intentCount),
    number(exampleCount),
    language || "Any",
    method,
    h(capture.enabled ? "span.tag.good" : "span.tag", capture.enabled ? "On" : "Off"),
  ];
}

export async function botsPage() {
  const list = h("div");
  const search = h("input", {
    type: "search",
    placeholder: "Name starts with…",
    "aria-label": "Find a bot",
  });
  search.addEventListener("input", () => load([]));

  async function load(shown, pageToken = "") {
    const prefix = search.value;
    const page = await call("ListBots", { prefix, pageToken, pageSize: PAGE_SIZE });
    if (prefix !== search.value) return;
    const bots = [...shown, ...page.bots];
    const header = ["Bot", "Intents", "Examples", "Language", "Method", "Capture"];
    const none = prefix
      ? "No bot's name starts like that."
      : "No bots yet. Create one, or import one below.";
    fill(
      list,
      bots.length ? table(header, bots.map(row)) : h("p.empty.muted", none),
      page.nextPageToken && button("Show more", () => load(bots, page.nextPageToken), ".link"),
    );
  }

  await load([]);
  const about = "Each bot learns its own intents from a few examples.";
  return [
    heading("Bots", about, search, button("New bot", create, ".primary")),
    card("", list),
    dropZone(),
  ];
}
