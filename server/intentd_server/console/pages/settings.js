// A bot's settings, and what concerns it as a whole: downloading, importing and deleting.

import { changesNothing } from "../state/content.js";
import { setSetting } from "../state/edits.js";
import { queue } from "../state/queue.js";
import { Reading } from "../state/reading.js";
import {
  bar,
  bound,
  button,
  card,
  checkbox,
  field,
  form,
  heading,
  select,
} from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { download, fileButton } from "../ui/files.js";
import { undoButton, writeState } from "../ui/status.js";
import { counted } from "../words/format.js";
import { languageOptions } from "../words/settings.js";
import { offerImport } from "./importing.js";
import { askToDelete } from "./revisions.js";
import { session } from "./session.js";

const FORMATS = [
  ["yaml", "Bot file, with everything"],
  ["csv", "Spreadsheet (CSV)"],
  ["rasa", "Rasa"],
];
const ENDINGS = { yaml: "yaml", csv: "csv", rasa: "rasa.yml" };
const NUMBERS = new Set(["confidenceThreshold", "retentionDays", "maxMessages"]);
const plain = (values) => [...new Set(values)].map((value) => [value, value]);

/** A card that is saved on its own. It holds only the fields that the owner has touched. */
function settingsCard(bot, title, fields) {
  let draft = {};
  let write;

  function tied(name) {
    const value = draft[name] ?? bot.content.settings[name];
    const holder = { [name]: typeof value === "number" ? String(value) : value };
    return bound(holder, name, () => Object.assign(draft, holder));
  }

  const steps = () =>
    Object.entries(draft)
      .map(([name, value]) =>
        setSetting(bot.content, name, NUMBERS.has(name) && value ? Number(value) : value),
      )
      .filter((step) => !changesNothing([step]));

  function save() {
    write = bot.change("settings", `the settings under ${title}`, steps());
    draft = {};
  }

  return () => {
    const changed = steps().length > 0;
    const state = changed ? h("span.state.muted", "Changed, and not saved yet") : writeState(write);
    const actions = h(".actions", h("button.primary", { disabled: !changed }, "Save"), state);
    return form("form.card.stack", save, h("h2", title), fields(bot, tied), actions);
  };
}

function languageFields(bot, tied) {
  const { language, timeZone } = bot.content.settings;
  const zones = plain([timeZone, ...Intl.supportedValuesOf("timeZone")].filter(Boolean));
  return h(
    ".pairs",
    field(
      "Language",
      select(languageOptions("Another, or several", language), tied("language")),
      "The one that users write in.",
    ),
    field(
      "Time zone",
      select([["", "UTC"], ...zones], tied("timeZone")),
      "For dates such as “tomorrow”.",
    ),
  );
}

function answerFields(bot, tied) {
  const { methods, encoders } = session.value;
  const named = bot.content.settings.encoder !== "auto";
  const aliases = plain([...encoders.map(({ alias }) => alias), bot.encoder]);
  const automatic = ["auto", named ? "Automatic" : `Automatic (${bot.encoder})`];
  const range = { type: "number", min: 0, max: 1, step: "any", placeholder: "Automatic" };
  return [
    h(
      ".pairs",
      field("Method", select(plain(methods), tied("method")), "adaptive suits nearly every bot."),
      field(
        "Encoder",
        select([automatic, ...aliases], tied("encoder")),
        "english and accurate read only English.",
      ),
    ),
    field(
      "Confidence threshold",
      h("input", { ...range, ...tied("confidenceThreshold") }),
      "From 0 to 1. Answers below it count as out of domain.",
    ),
  ];
}

function trafficFields(_bot, tied) {
  const count = (name, max) =>
    h("input", { type: "number", required: true, min: 1, max, ...tied(name) });
  return [
    checkbox("Keep users' messages, for review in the inbox", tied("enabled")),
    checkbox("Mask payment-card numbers in them", tied("maskCards")),
    h(
      ".pairs",
      field("Days to keep a message", count("retentionDays", 365)),
      field("Most messages to keep", count("maxMessages", 100_000)),
    ),
  ];
}

function trainingCard({ state, progress, error }) {
  const words = {
    queued: "Waiting to start.",
    running: "Training.",
    ready: "Ready.",
    failed: `Failed: ${error}`,
  };
  const meanwhile = state === "ready" ? "" : " The method adaptive answers meanwhile.";
  return card("Capsule model", h("p", words[state] + meanwhile), bar(progress, "Training"));
}

function askToPurge(bot) {
  const submit = async () => {
    const { deleted } = await bot.command("PurgeMessages");
    queue.remark(`Deleted ${counted(deleted, "message")}.`);
  };
  const view = () => h("p", "This cannot be undone. Messages that you taught stay as examples.");
  openDialog({
    title: "Delete all users' messages?",
    action: "Delete",
    danger: true,
    view,
    submit,
  });
}

export function settingsPage(bot) {
  const languageCard = settingsCard(bot, "Language and time", languageFields);
  const answersCard = settingsCard(bot, "Answers", answerFields);
  const trafficCard = settingsCard(bot, "Users' messages", trafficFields);
  const [file, described] = [{ format: "yaml", notes: [] }, new Reading()];
  const usesCapsule = () => bot.content.settings.method === "capsule";

  async function save() {
    const { format } = file;
    await queue.finish();
    const { text, notes, revision } = await bot.call("ExportBot", { format });
    download(`${bot.id}.${ENDINGS[format]}`, text);
    file.notes = notes;
    queue.remark(`Downloaded revision ${revision}.`);
  }

  function view() {
    const training = usesCapsule() && described.value?.training;
    const formats = select(FORMATS, { ...bound(file, "format"), "aria-label": "Format" });
    const importer = fileButton("Import a file…", (files) => offerImport(files, bot.id));
    return [
      heading("Settings", "How the bot answers, and what it keeps.", undoButton(bot, "settings")),
      h(
        ".pairs",
        h(".stack", languageCard(), answersCard(), training && trainingCard(training)),
        h(
          ".stack",
          trafficCard(),
          card(
            "Download",
            h(".row", formats, button("Download", save)),
            file.notes.map((note) => h("p.warning", note)),
          ),
          card(
            "Import",
            h("p.muted", "You see what would change before it does."),
            h(".actions", importer),
          ),
          card(
            "Delete",
            h(
              ".actions",
              button("Delete users' messages…", () => askToPurge(bot)),
              button("Delete this bot…", () => askToDelete(bot)),
            ),
          ),
        ),
      ),
    ];
  }

  const read = (options) => bot.call("GetBot", { omitExamples: true }, options);
  return { view, poll: () => usesCapsule() && described.load(read) };
}
