// Dialogs about whole states of a bot. Each shows what would change, and waits for its write.

import { newRequestId } from "../api.js";
import { closeBot } from "../state/bot.js";
import { exampleCount } from "../state/content.js";
import { queue } from "../state/queue.js";
import { Reading } from "../state/reading.js";
import { bound, button, field, suggestions } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { diffView } from "../ui/diff.js";
import { h } from "../ui/dom.js";
import { whenFresh } from "../ui/status.js";
import { LABEL_RULE } from "../words/errors.js";
import { counted, quoted } from "../words/format.js";

/** Shows how two revisions differ. Each is a number, or undefined for the API's default. */
function comparison(bot, reading, before, after) {
  const sides = { before: before?.toString(), after: after.toString() };
  const read = async (options) => {
    const found = await bot.call("DiffBot", sides, options);
    return { ...found, requestId: newRequestId() };
  };
  reading.follow(sides, read);
  return h(
    ".stack.preview",
    whenFresh(reading, ({ diff }) => diffView(diff)),
  );
}

export function showChanges(bot, revision) {
  const changes = new Reading();
  const view = () => {
    const shown = comparison(bot, changes, undefined, revision);
    const before = Number(changes.fresh?.beforeRevision ?? 0);
    const goBack = () => askToRestore(bot, before);
    return [shown, before > 0 && h(".actions", button("Go back to before this…", goBack))];
  };
  openDialog({ title: `What revision ${revision} changed`, wide: true, view });
}

export function askToRestore(bot, revision) {
  const changes = new Reading();
  let from = bot.revision; // It stays, so that the preview does not change just before a click.
  const view = () => [
    h("p.muted", "It becomes a new revision, so you can go back on this too."),
    comparison(bot, changes, from, revision),
  ];
  const submit = async () => {
    const request = { revision, expectedRevision: from, requestId: changes.fresh.requestId };
    await bot.command("RestoreRevision", request).catch(async (error) => {
      if (error.code === "aborted") await bot.refresh();
      from = bot.revision;
      throw error;
    });
    queue.remark(`Restored revision ${revision}.`);
  };
  const ready = () => Boolean(changes.fresh);
  const title = `Restore revision ${revision}?`;
  openDialog({ title, action: "Restore", wide: true, view, submit, ready });
}

/** `labels` is a Map from each to its revision, and `reload` gives it afresh. */
export function askToPromote(bot, revision, labels, reload) {
  const draft = { label: labels.keys().next().value ?? "production" };
  const [changes, id] = [new Reading(), newRequestId()];
  const rules = { required: true, pattern: "[A-Za-z][A-Za-z0-9._\\-]{0,63}", list: "labels" };
  const view = () => {
    const from = labels.get(draft.label);
    const asked = `${bot.id}@${draft.label}`;
    return [
      field("Label", h("input", { ...bound(draft, "label"), ...rules }), LABEL_RULE),
      suggestions("labels", labels.keys()),
      h(
        "p",
        "A chatbot that asks ",
        h("b", asked),
        ` will get revision ${revision}`,
        from ? `, in place of ${from}.` : ".",
      ),
      from && comparison(bot, changes, from, revision),
    ];
  };
  const submit = async () => {
    const { label } = draft;
    const expectedRevision = labels.get(label) ?? 0;
    const requestId = `${id} ${expectedRevision} ${label}`;
    try {
      await bot.command("SetLabel", { label, revision, expectedRevision, requestId });
    } finally {
      labels = (await reload()) ?? labels;
    }
    queue.remark(`${quoted(label)} is now revision ${revision}.`);
  };
  openDialog({
    title: `Promote revision ${revision}`,
    action: "Promote",
    wide: true,
    view,
    submit,
  });
}

export function askToRollBack(bot, label, revision, reload) {
  const request = { label, rollBack: true, expectedRevision: revision, requestId: newRequestId() };
  const view = () => h("p", `It leaves revision ${revision}, for the one that it had before.`);
  const submit = async () => {
    const moved = await bot.command("SetLabel", request).finally(reload);
    queue.remark(`${quoted(label)} is back at revision ${moved.revision}.`);
  };
  openDialog({ title: `Roll back ${quoted(label)}?`, action: "Roll back", view, submit });
}

export function askToRemoveLabel(bot, label, reload) {
  const request = { label, requestId: newRequestId() };
  const view = () => h("p", `A chatbot that asks ${bot.id}@${label} will get an error.`);
  const submit = async () => {
    await bot.command("DeleteLabel", request).finally(reload);
    queue.remark(`Removed the label ${quoted(label)}.`);
  };
  openDialog({ title: `Remove ${quoted(label)}?`, action: "Remove", danger: true, view, submit });
}

export function askToDelete(bot) {
  const requestId = newRequestId();
  const examples = () => (bot.content ? counted(exampleCount(bot.content), "example") : "examples");
  const view = () => h("p", `Its ${examples()}, history and users' messages go for good.`);
  const submit = async () => {
    await bot.command("DeleteBot", { requestId });
    location.hash = "#/";
    closeBot(bot.id);
    queue.remark(`Deleted the bot ${bot.id}.`);
  };
  openDialog({ title: `Delete the bot ${bot.id}?`, action: "Delete", danger: true, view, submit });
}
