import { button, card, fill, h, heading, table } from "../dom.js";

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export async function historyPage({ bot, signal }) {
  const list = h("div");

  function row({ revision, writtenAt, author, summary }, index) {
    const restore = () =>
      bot.edit({ revision }, `Restored revision ${revision}.`, "RestoreRevision");
    const action = index ? button("Restore", restore) : h("span.tag.good", "Live");
    return [revision, summary, author || "–", TIME.format(1000 * writtenAt), action];
  }

  async function load() {
    const { revisions } = await bot.call("ListRevisions");
    fill(list, table(["Revision", "Change", "By", "When", ""], revisions.map(row)));
  }

  await load();
  bot.addEventListener("change", load, { signal });
  return [
    heading(
      "History",
      "The last 50 revisions. Restoring one makes a new revision, so it can be undone too.",
    ),
    card("", list),
  ];
}
