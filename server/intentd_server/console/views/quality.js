import {
  bar,
  button,
  card,
  counted,
  empty,
  fill,
  h,
  heading,
  number,
  percent,
  table,
} from "../dom.js";
import { trafficChart } from "./chart.js";

// A larger bot takes long enough that it should be asked for.
const EVALUATED_AT_ONCE = 3000;
const named = (intent) => intent ?? h("em", "Out of domain");

function tile(value, label) {
  return h(".card.tile", h("strong", value), h("span.muted", label));
}

function listing(title, header, rows, none) {
  return card(title, rows.length ? h(".scroll", table(header, rows)) : h("p.muted", none));
}

function report(result) {
  const suspects = result.messages.filter(({ suspect }) => suspect);
  const threshold = result.recommended;
  return [
    h(
      ".tiles",
      tile(percent(result.accuracy), "got the right answer"),
      tile(percent(result.inScopeAccuracy), "had the right intent on top"),
      result.outOfDomainRecall !== undefined &&
        tile(percent(result.outOfDomainRecall), "of out-of-domain examples were turned away"),
      tile(
        threshold ? percent(threshold.coverage) : "–",
        threshold
          ? `are answered, 95% of them rightly, at a threshold of ${threshold.threshold.toFixed(2)}`
          : "No threshold gets 95% of answers right",
      ),
    ),
    h(
      ".pairs",
      listing(
        "Intents, weakest first",
        ["Intent", "Tested", "F1 score"],
        result.intents.map((one) => [one.intent, number(one.support), bar(one.f1)]),
      ),
      listing(
        "Most frequent mix-ups",
        ["Taught as", "Answered as", "Times"],
        result.confusions
          .slice(0, 200)
          .map((one) => [named(one.expected), named(one.answered), number(one.count)]),
        "None.",
      ),
    ),
    listing(
      "Examples that may be under the wrong intent",
      ["Example", "Taught as", "Looks like"],
      suspects.slice(0, 200).map((one) => [one.text, named(one.expected), named(one.best)]),
      "None stands out.",
    ),
    h(
      "div",
      result.notes.map((note) => h("p.muted", note)),
    ),
  ];
}

function traffic(hours) {
  const title = "Traffic that was out of domain";
  if (!hours.length)
    return card(title, h("p.muted", "Nothing yet. Only captured traffic is counted."));
  const sum = (name) => hours.reduce((total, hour) => total + Number(hour[name]), 0);
  const overall = `${percent(sum("outOfDomain") / sum("messages"))} of ${counted(sum("messages"), "message")}`;
  return card(title, h("p.muted", overall), trafficChart(hours));
}

export async function qualityPage({ bot }) {
  const { hours } = await bot.call("GetTraffic");
  const results = h(".stack");

  async function evaluate() {
    fill(results, card("", empty("Evaluating…", "The bot keeps answering meanwhile.")));
    try {
      fill(results, report(await bot.call("EvaluateBot")));
    } catch (error) {
      const why =
        error.code === "invalid_argument"
          ? "It needs an intent with at least two examples."
          : error.message;
      fill(results, card("", empty("No report yet", why)));
    }
  }

  if (bot.summary.exampleCount <= EVALUATED_AT_ONCE) evaluate();
  else
    fill(
      results,
      card(
        "",
        empty(
          "This bot is large",
          "Evaluating it can take minutes.",
          button("Evaluate", evaluate, ".primary"),
        ),
      ),
    );
  return [
    heading("Quality", "Each example is scored by a copy of the bot that was not taught it."),
    traffic(hours),
    results,
  ];
}
