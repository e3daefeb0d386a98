// A bot's revisions, and the labels that point at them.

import { Reading } from "../state/reading.js";
import { button, card, heading, table, tag } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { whenRead } from "../ui/status.js";
import { time } from "../words/format.js";
import {
  askToPromote,
  askToRemoveLabel,
  askToRestore,
  askToRollBack,
  showChanges,
} from "./revisions.js";

export function historyPage(bot) {
  const found = new Reading();

  const read = (earlier, pageToken) => async (options) => {
    const page = await bot.call("ListRevisions", { pageToken }, options);
    const labels = new Map(Object.entries(page.labels).sort());
    return { ...page, labels, revisions: [...earlier, ...page.revisions] };
  };

  async function reload() {
    await found.load(read([], ""));
    return found.value?.labels;
  }

  const labelCells = ([label, revision]) => [
    h("b", label),
    revision,
    `${bot.id}@${label}`,
    h(
      ".actions.end",
      button("Roll back…", () => askToRollBack(bot, label, revision, reload), ".link"),
      button("Remove…", () => askToRemoveLabel(bot, label, reload), ".link"),
    ),
  ];

  function revisionCells({ revision, summary, note, author, writtenAt, labels }) {
    const newest = Number(revision) === bot.revision;
    const promote = () => askToPromote(bot, revision, found.value.labels, reload);
    return [
      h(".actions.unbroken", h("b", revision), newest && tag("Newest", ".good")),
      [
        h(
          ".actions",
          labels.map((one) => tag(one, ".accent")),
          summary,
        ),
        note && h("small", note),
      ],
      [h(".unbroken", time(writtenAt)), author && h("small", `by ${author}`)],
      h(
        ".actions.end.unbroken",
        button("Changes", () => showChanges(bot, revision), ".link"),
        button("Promote…", promote, ".link"),
        button("Restore…", () => askToRestore(bot, revision), ".link", { disabled: newest }),
      ),
    ];
  }

  function lists({ revisions, labels, nextPageToken }) {
    const none =
      "Promote a revision to a label such as “production”. A chatbot that asks the label is " +
      "not affected by your edits until you promote again.";
    const more = () => found.load(read(revisions, nextPageToken));
    return [
      card(
        "Labels",
        labels.size
          ? table(["Label", "Revision", "Asked as", ""], [...labels], labelCells, ([name]) => name)
          : h("p.muted", none),
      ),
      card(
        "Revisions",
        table(["Revision", "Change", "When", ""], revisions, revisionCells, (one) => one.revision),
        nextPageToken && button("Show older", more, ".link", { disabled: found.busy }),
      ),
    ];
  }

  function view() {
    found.follow(bot.revision, read([], ""));
    return [heading("History", "Every change makes a revision."), whenRead(found, lists)];
  }

  return { view, enter: () => found.clear() };
}
