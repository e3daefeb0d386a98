// Importing files. What is sent is exactly the request whose dry run the owner is looking at.

import { call, newRequestId } from "../api.js";
import { go } from "../route.js";
import { botNamed } from "../state/bot.js";
import { Refusal } from "../state/content.js";
import { queue } from "../state/queue.js";
import { Reading } from "../state/reading.js";
import { bound, button, field, select } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { diffView } from "../ui/diff.js";
import { h } from "../ui/dom.js";
import { ReadOptions } from "../ui/files.js";
import { whenFresh } from "../ui/status.js";
import { BOT_NAME_RULE } from "../words/errors.js";
import { warningText } from "../words/warnings.js";
import { askToDelete, askToRestore } from "./revisions.js";

const TYPING_MS = 300;
const MODES = [
  ["UPSERT_MODE_APPEND", "Add to what it has"],
  ["UPSERT_MODE_REPLACE_ALL", "Replace all that it has"],
];

export function botNameField(label, draft) {
  const rules = { required: true, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,127}" };
  return field(label, h("input", { ...bound(draft, "botId"), ...rules }), BOT_NAME_RULE);
}

function nameAfter(fileName) {
  const stem = fileName.replace(/\.[^.]*$/, "");
  const plain = stem.replace(/[^\w.-]+/g, "-").replace(/^[\W_]+/, "");
  return plain.slice(0, 128) || "imported";
}

function preview({ request, result }) {
  const { created, changed, diff, warnings } = result;
  if (!changed) return h("p.strong", `${request.botId} has it all already.`);
  return [
    h("p", `This ${created ? "makes the new" : "changes the"} bot `, h("b", request.botId), "."),
    diffView(diff),
    warnings.length > 0 &&
      h(
        "details",
        { open: warnings[0].kind === "import" },
        h("summary", `Warnings (${warnings.length})`),
        warnings.map((warning) => h("p.warning", warningText(warning))),
      ),
  ];
}

export function offerImport({ title, name, inputs }, botId = nameAfter(name)) {
  const draft = { botId, mode: MODES[0][0] };
  const [options, check] = [new ReadOptions(), new Reading()];

  function view() {
    const choices = { ...draft, ...options.given };
    const dryRun = async (callOptions) => {
      await queue.finish();
      const request = { ...choices, inputs, note: `Imported ${title}` };
      const { result } = await call("ImportBot", { ...request, dryRun: true }, callOptions);
      const guards = { expectedRevision: result.revision, requestId: newRequestId() };
      return { request: { ...request, ...guards }, result };
    };
    check.follow(choices, dryRun, TYPING_MS);
    return [
      h(
        ".pairs",
        botNameField("Bot", draft),
        field("If the bot exists", select(MODES, bound(draft, "mode"))),
      ),
      options.view(check.error),
      h(".stack.preview", whenFresh(check, preview, "Checking the file…")),
    ];
  }

  async function submit() {
    const { request, result } = check.fresh;
    const bot = botNamed(request.botId);
    await bot.command("ImportBot", request).catch((error) => {
      if (error.code !== "aborted") throw error;
      check.retry();
      throw new Refusal("The bot was changed meanwhile, so nothing was imported. Look again.");
    });
    const undo = () => (result.created ? askToDelete(bot) : askToRestore(bot, result.revision));
    queue.remark(`Imported ${title} into ${bot.id}.`, () => button("Undo…", undo, ".link"));
    go(bot.id);
  }

  openDialog({
    title: `Import ${title}`,
    action: "Import",
    wide: true,
    view,
    submit,
    ready: () => Boolean(check.fresh?.result.changed),
    deletes: () => check.fresh?.result.examplesRemoved > 0,
    needsClick: true,
    onClose: () => check.clear(),
  });
}
