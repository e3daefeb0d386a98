// An evaluation's results, each leading to the messages behind it.

import { href } from "../route.js";
import { intentNames, OUT_OF_DOMAIN } from "../state/content.js";
import { spellings } from "../state/edits.js";
import {
  bar,
  button,
  card,
  SHOWN_AT_ONCE,
  said,
  scrolling,
  someOf,
  table,
} from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h, remembered } from "../ui/dom.js";
import { counted, folded, listed, number, percent, quoted } from "../words/format.js";

const MOST_ROWS = 200;
const MOST_NAMED = 5;

const nameOf = (intent) => intent ?? "Out of domain";
const pairOf = ({ expected, answered }) => [expected, answered].sort();

function intentLink(bot, intent, query) {
  const address = href(bot.id, "intents", { intent: intent ?? OUT_OF_DOMAIN, ...query });
  return h("a", { href: address }, nameOf(intent));
}

/** Both directions of a mix-up count together, since one remedy serves both. */
function confusedPairs({ messages }) {
  const wrong = messages.filter(({ expected, answered }) => expected !== answered);
  const pairs = Map.groupBy(wrong, (one) => JSON.stringify(pairOf(one)));
  return [...pairs.values()].sort((a, b) => b.length - a.length);
}

function messageTable(bot, { crossValidated }, messages, column, guess) {
  const cells = (one) => [
    said(one.text),
    intentLink(bot, one.expected, crossValidated && { find: one.text }),
    intentLink(bot, one[guess]),
  ];
  return table(["Message", crossValidated ? "Taught as" : "Should be", column], messages, cells);
}

function showMistakes(bot, report, title, messages) {
  const paging = { shown: SHOWN_AT_ONCE };
  const rows = (first) => messageTable(bot, report, first, "Answered as", "answered");
  const view = () => scrolling("Messages", someOf(messages, paging, rows));
  openDialog({ title, wide: true, view });
}

function tiles({ accuracy, inScopeAccuracy, outOfDomainRecall, entityF1, recommended, messages }) {
  const tile = (share, label) =>
    share !== undefined && h(".card.tile", h("strong", percent(share)), h("span.muted", label));
  const threshold = recommended?.threshold.toFixed(2);
  return h(
    ".tiles",
    tile(accuracy, `of ${counted(messages.length, "message")} got the right answer`),
    tile(inScopeAccuracy, "had the right intent on top"),
    tile(outOfDomainRecall, "of those out of domain were turned away"),
    tile(
      recommended?.coverage,
      `are answered, 95% of them rightly, at a threshold of ${threshold}`,
    ),
    tile(entityF1, "is the F1 score for entities"),
  );
}

/** What limits the figures. */
function notes({ content }, { messages, crossValidated }) {
  const expected = new Set(messages.map((one) => one.expected));
  const unknown = [...expected].filter((name) => name && !content.intents.has(name));
  const untested = intentNames(content).filter((name) => !expected.has(name));
  const taught = new Set(
    [...content.intents.values()].flatMap(({ items }) => [...spellings(items).keys()]),
  );
  const seen = crossValidated ? 0 : messages.filter(({ text }) => taught.has(folded(text))).length;
  const names = (all) => {
    const rest = all.length > MOST_NAMED ? [counted(all.length - MOST_NAMED, "other")] : [];
    return listed([...all.slice(0, MOST_NAMED).map(quoted), ...rest]);
  };
  const lack = crossValidated ? "a second example" : "a message";
  const all = [
    unknown.length > 0 && `The bot lacks ${names(unknown)}, so those messages count as wrong.`,
    untested.length > 0 && `Not tested, for want of ${lack}: ${names(untested)}.`,
    seen > 0 && `The bot was taught ${number(seen)} of these messages, which flatters it.`,
    crossValidated && "Examples resemble each other more than real messages do, so expect less.",
    !expected.has(undefined) &&
      "No message was out of domain, so real traffic will need a higher threshold.",
    content.settings.method === "capsule" &&
      crossValidated &&
      "These figures are for the method adaptive.",
  ];
  return h("p.muted", all.filter(Boolean).join(" "));
}

function listing(title, items, view, none) {
  return card(
    title,
    items.length ? scrolling(title, view(items.slice(0, MOST_ROWS))) : h("p.muted", none),
  );
}

function wholeReport(bot, report) {
  const { messages, entities } = report;
  const intents = report.intents.filter(({ support }) => support > 0);
  const pair = (wrong) => {
    const title = pairOf(wrong[0]).map(nameOf).join(" ↔ ");
    return [
      button(title, () => showMistakes(bot, report, title, wrong), ".link.text"),
      number(wrong.length),
    ];
  };
  const scores = (name, { support, f1 }) => [name, number(support), bar(f1, "F1 score")];
  const intent = (one) => scores(intentLink(bot, one.intent), one);
  const suspects = messages.filter(({ suspect }) => suspect);
  return [
    tiles(report),
    report.leftOut.map((note) => h("p.warning", note)),
    notes(bot, report),
    h(
      ".pairs",
      listing(
        "Most confused pairs",
        confusedPairs(report),
        (first) => table(["Pair", "Mistakes"], first, pair),
        "There were no mistakes.",
      ),
      listing("Intents, weakest first", intents, (first) =>
        table(["Intent", "Tested", "F1 score"], first, intent),
      ),
    ),
    listing(
      "Messages that may be under the wrong intent",
      suspects,
      (first) => messageTable(bot, report, first, "Looks like", "best"),
      "None stands out.",
    ),
    entities.length > 0 &&
      listing("Entities", entities, (first) =>
        table(["Entity", "Tested", "F1 score"], first, (one) => scores(one.type, one)),
      ),
  ];
}

export const reportView = (bot, report) => remembered(report, [], () => wholeReport(bot, report));
