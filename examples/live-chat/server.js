// A web chat whose visitors all share one StreamClassify. docs/typescript-sdk.md says how to run it.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { PassThrough } from "node:stream";
import { Client, IntentdError } from "intentd";
import { WebSocketServer } from "ws";

const BOT = "live-chat";
const INTENTS = {
  greet: {
    title: "say hello",
    examples: ["hello", "hi there", "good morning"],
    reply: "Hello! Ask about our hours, or book a table.",
  },
  opening_hours: {
    title: "see our hours",
    examples: ["when do you open", "what time do you close", "are you open on sundays"],
    reply: "We are open every day from 8 to 22.",
  },
  book_table: {
    title: "book a table",
    examples: ["I'd like to book a table", "make a reservation", "any room for two"],
    reply: "Gladly. For how many, and when?",
  },
  cancel_booking: {
    title: "cancel a booking",
    examples: ["cancel my table", "we can't make it tonight", "call off the reservation"],
    reply: "Sorry to hear that. Under which name?",
  },
};
// One visitor must not be able to fill the stream that all of them share.
const MOST_UNANSWERED = 5;

const client = new Client(process.env.INTENTD_ADDRESS, { apiKey: process.env.INTENTD_API_KEY });
const examples = Object.entries(INTENTS).map(([name, intent]) => [name, intent.examples]);
await client.upsertIntents(BOT, new Map(examples), { language: "en", mode: "replace_all" });

const outbox = new PassThrough({ objectMode: true });
const visitors = new Map();

function reply(result) {
  if (result instanceof IntentdError || result.outOfDomain) {
    return { text: "I can't help with that, so I'll fetch a person.", handOff: true };
  }
  if (!result.closeCall) return { text: INTENTS[result.intent].reply };
  // A button sends one of the intent's own examples, which always gets that intent.
  const both = result.ranking.slice(0, 2).map(({ intent }) => INTENTS[intent]);
  return {
    text: "Did you mean…",
    choices: both.map(({ title, examples }) => ({ title, text: examples[0] })),
  };
}

const page = readFileSync(new URL("index.html", import.meta.url));
const http = createServer((_, response) => {
  response.writeHead(200, { "Content-Type": "text/html; charset=utf-8" }).end(page);
});
const verifyClient = ({ origin, req }) => !origin || origin === `http://${req.headers.host}`;

new WebSocketServer({ server: http, maxPayload: 4096, verifyClient }).on("connection", (socket) => {
  const id = crypto.randomUUID();
  const visitor = { socket, unanswered: 0 };
  visitors.set(id, visitor);
  socket.on("error", () => socket.terminate());
  socket.on("close", () => visitors.delete(id));
  socket.on("message", (data) => {
    if (++visitor.unanswered > MOST_UNANSWERED) socket.close(1008, "Too fast");
    else outbox.write({ id, text: data.toString() });
  });
});

http.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`The chat is at http://127.0.0.1:${http.address().port}/`);
});

for await (const result of client.streamClassify(BOT, outbox)) {
  const visitor = visitors.get(result.id);
  if (!visitor) continue;
  visitor.unanswered--;
  visitor.socket.send(JSON.stringify(reply(result)));
}
