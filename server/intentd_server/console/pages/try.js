// Asking the bot, seeing why it answers as it does, and correcting it.

import { href } from "../route.js";
import { OUT_OF_DOMAIN, titleOf } from "../state/content.js";
import { teach } from "../state/edits.js";
import { queue } from "../state/queue.js";
import { Reading } from "../state/reading.js";
import { covered } from "../state/spans.js";
import { bar, bound, button, card, empty, heading, said, table, tag } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { highlighted, spanName } from "../ui/marking.js";
import { pickIntent } from "../ui/picker.js";
import { undoButton, whenRead } from "../ui/status.js";
import { listed, percent, quoted } from "../words/format.js";

const TYPING_MS = 80;

function whyRejected({ ranking: [best], nearestExamples: [nearest], refusedIntent }, threshold) {
  if (!best) return "The bot has no intents yet.";
  if (refusedIntent) return "No intent of the bot fits such a refusal.";
  const closest = `The best guess is ${quoted(best.intent)}, at ${percent(best.confidence)}`;
  if (nearest && nearest.intent === undefined) {
    return `It is most like ${quoted(nearest.text)}, which was taught as out of domain.`;
  }
  return threshold !== "" && best.confidence < threshold
    ? `${closest}, which is below the bot's threshold of ${percent(threshold)}.`
    : `It is too unlike the bot's examples. ${closest}.`;
}

function verdict(answer, threshold) {
  const { outOfDomain, closeCall, intent, confidence, ranking, refusedIntent, truncated } = answer;
  const sureness = closeCall
    ? tag("Close call", ".warn")
    : tag(`${percent(confidence)} sure`, ".good");
  const notes = [
    refusedIntent && `The message declines ${quoted(refusedIntent)}.`,
    outOfDomain && whyRejected(answer, threshold),
    closeCall && ranking[1] && `It could also be ${quoted(ranking[1].intent)}.`,
    truncated && "It is so long that its end was not read.",
  ];
  return h(
    ".verdict",
    { role: "status" },
    h(
      ".actions",
      h("strong", intent ?? "Out of domain"),
      outOfDomain ? tag("Rejected", ".bad") : sureness,
    ),
    h("p.muted", notes.filter(Boolean).join(" ")),
  );
}

/** A built-in type's value can be an object, such as an amount with its currency. */
function valueText(value) {
  if (typeof value !== "object") return String(value);
  return listed(Object.entries(value ?? {}).map(([name, part]) => `${name} ${part ?? "open"}`));
}

function findings(text, { requests, entities }) {
  const request = (one) => [said(covered(text, one)), one.intent, percent(one.confidence)];
  const entity = (one) => [
    said(one.text),
    spanName(one),
    said(valueText(one.value)),
    percent(one.confidence),
  ];
  return [
    requests.length > 1 &&
      card("Requests", table(["Words", "Intent", "Confidence"], requests, request)),
    entities.length > 0 &&
      card(
        "Entities",
        h("p", { dir: "auto" }, highlighted(text, entities)),
        table(["Words", "Entity", "Value", "Confidence"], entities, entity),
      ),
  ];
}

export function tryPage(bot) {
  const [draft, asked] = [{ text: "" }, new Reading()];

  function correct(text, intent) {
    const steps = teach(bot.content, intent, [{ text, spans: [] }]);
    if (!steps.length)
      return queue.remark(`${quoted(text)} is taught as ${titleOf(intent)} already.`);
    bot.change("try", `taught ${quoted(text)} as ${titleOf(intent)}`, steps);
  }

  function shown({ text, answer }) {
    // An answer to what was typed before stays in sight, but cannot be acted on.
    const outdated = text !== draft.text.trim();
    const fix = (label, run, kind, more) =>
      button(label, run, kind, { disabled: outdated, ...more });
    const link = (intent, query) =>
      h("a", { href: href(bot.id, "intents", { intent, ...query }) }, intent || "Out of domain");
    const candidate = ({ intent, confidence }) => [
      link(intent),
      bar(confidence, `Confidence in ${intent}`),
      fix("Teach", () => correct(text, bot.existing(intent)), ".link", {
        "aria-label": `Teach as ${intent}`,
      }),
    ];
    const neighbour = ({ text: find, intent = OUT_OF_DOMAIN, similarity }) => [
      [h("div", said(find)), h("small", link(intent, { find }))],
      similarity.toFixed(2),
    ];
    const pick = () =>
      pickIntent(bot, { title: `Teach ${quoted(text)} as…`, action: "Teach" }, (intent) =>
        correct(text, intent),
      );
    return h(
      ".stack",
      { "aria-busy": asked.busy },
      h(
        "header.card",
        verdict(answer, bot.content.settings.confidenceThreshold),
        h(
          ".actions",
          fix("Teach as…", pick),
          fix("Teach as out of domain", () => correct(text, OUT_OF_DOMAIN)),
        ),
      ),
      h(".findings", findings(text, answer)),
      answer.ranking.length > 0 &&
        h(
          ".pairs",
          card(
            "Ranking",
            table(["Intent", "Confidence", ""], answer.ranking, candidate, (one) => one.intent),
          ),
          card(
            "Nearest examples",
            table(["Example", "Similarity"], answer.nearestExamples, neighbour),
          ),
        ),
    );
  }

  function view() {
    const [text, minRevision] = [draft.text.trim(), bot.revision];
    const request = { text, minRevision, explain: true, skipCapture: true };
    const read = async (options) => ({
      text,
      answer: await bot.call("Classify", request, options),
    });
    if (text) asked.follow(request, read, TYPING_MS);
    else asked.clear();
    const own = {
      autofocus: true,
      dir: "auto",
      placeholder: "What would a user say?",
      "aria-label": "Message",
    };
    return [
      heading("Try it", "What you type here is not counted as traffic.", undoButton(bot, "try")),
      h("input.large", { ...bound(draft, "text"), ...own }),
      text
        ? whenRead(asked, shown, "Asking…")
        : empty(
            "Type a message",
            "You see the bot's answer and what it went by, and can correct it.",
          ),
    ];
  }

  return { view, enter: () => asked.clear() };
}
