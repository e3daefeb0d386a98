/** Prints the text that each offset cuts out. tests/test_offsets_in_sdks.py judges. */

import { json } from "node:stream/consumers";
import {
  Client,
  type Example,
  type Intents,
  type Result,
  type UpsertOptions,
} from "../src/index.js";

const { address, bot, intents, entities, given } = (await json(process.stdin)) as {
  address: string;
  bot: string;
  intents: Intents;
  entities: UpsertOptions["entities"];
  given: string[][];
};

function annotated(parts: string[]): Example {
  const spans = [1, 3].map((index) => ({
    start: parts.slice(0, index).join("").length,
    end: parts.slice(0, index + 1).join("").length,
    type: parts[index]?.startsWith("AB") ? "ticket" : "city",
  }));
  return { text: parts.join(""), spans };
}

function cut(text = "", ranges: { start: number; end: number }[]): string[] {
  return ranges.map(({ start, end }) => text.slice(start, end));
}

const client = new Client(address);
const texts = given.map((parts) => parts.join(""));
await client.upsertIntents(bot, intents, { entities, language: "en", encoder: "english" });
const answers = (await client.classifyBatch(bot, texts, { confidenceThreshold: 0 })) as Result[];
await client.upsertIntents(bot, { travel: given.map(annotated) });
const found = {
  entities: answers.map((answer, index) => cut(texts[index], answer.entities)),
  values: answers.map((answer) => answer.entities.map(({ value }) => value)),
  requests: answers.map((answer, index) => cut(texts[index], answer.requests)),
  taught: (await client.getBot(bot)).examples.travel?.map(({ text, spans }) => cut(text, spans)),
  diff: (await client.diffBot(bot)).intents[0]?.added.map(({ text, spans }) => cut(text, spans)),
};
process.stdout.write(JSON.stringify(found));
client.close();
