// How well the bot answers: on its own examples or on a test file, and in its traffic.

import { exampleCount } from "../state/content.js";
import { Reading } from "../state/reading.js";
import { trafficChart } from "../ui/chart.js";
import { button, card, empty, heading, scrolling } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { fileButton, ReadOptions } from "../ui/files.js";
import { whenFresh, whenRead } from "../ui/status.js";
import { explained } from "../words/errors.js";
import { counted, percent } from "../words/format.js";
import { reportView } from "./report.js";

// A larger bot takes long enough that it should be asked for.
const EVALUATED_AT_ONCE = 3000;
const TYPING_MS = 300;

function trafficView({ hours }) {
  if (!hours.length)
    return h("p.muted", "Nothing yet. Only messages that the bot keeps are counted.");
  const sum = (name) => hours.reduce((total, hour) => total + Number(hour[name]), 0);
  const all = sum("messages");
  const overall = `${percent(sum("outOfDomain") / all)} of ${counted(all, "message")}`;
  return [h("p.muted", overall), scrolling("Chart", trafficChart(hours))];
}

export function qualityPage(bot) {
  const [report, traffic] = [new Reading(), new Reading()];
  /** The uploaded file and the options for reading it, unless the bot's own examples are scored. */
  let test;
  let wanted = false;

  function score(file) {
    [test, wanted] = [file, true];
    report.clear();
  }

  function results() {
    if (!wanted && exampleCount(bot.content) > EVALUATED_AT_ONCE) {
      const start = button("Score its examples", () => score(), ".primary");
      return card("", empty("This bot is large", "Scoring it can take minutes.", start));
    }
    const given = test?.options.given;
    const request = test && { testFiles: { inputs: test.inputs, ...given } };
    report.follow(
      [given],
      (options) => bot.call("EvaluateBot", request, options),
      test && TYPING_MS,
    );
    if (report.error?.kind === "nothing_to_evaluate") {
      return card("", empty("Nothing to score yet", explained(report.error)));
    }
    const outdated = Number(report.fresh?.revision) < bot.revision;
    return [
      h(
        ".actions.source",
        h(
          "span",
          test
            ? ["Scored on ", h("b", test.title), "."]
            : "Each example is scored by a copy of the bot that was not taught it.",
        ),
        test && button("Score its own examples", () => score(), ".link"),
        outdated && button("The bot has changed: score again", () => report.retry(), ".link"),
      ),
      test?.options.view(report.error),
      whenFresh(
        report,
        (found) => reportView(bot, found),
        "Scoring… The bot keeps answering meanwhile.",
      ),
    ];
  }

  function view() {
    const take = (file) => score({ ...file, options: new ReadOptions() });
    return [
      heading(
        "Quality",
        "Where the bot goes wrong. A test file has a message and its intent on each row.",
        fileButton("Score a test file…", take),
      ),
      results(),
      card("Traffic that was out of domain", whenRead(traffic, trafficView)),
    ];
  }

  function enter() {
    traffic.load((options) => bot.call("GetTraffic", {}, options));
    // A report stays while the bot does, so that one can go to an example and come back.
    if (report.busy || Number(report.value?.revision) === bot.revision) return;
    wanted = Boolean(test);
    report.clear();
  }

  return { view, enter };
}
