/** What a real server cannot be made to do on cue, against a mock on loopback. */

import assert from "node:assert/strict";
import { EventEmitter, on, once } from "node:events";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Metadata, Server, ServerCredentials, status } from "@grpc/grpc-js";
import * as pb from "../src/generated/intentd/v1/intent_service.js";
import {
  Client,
  IntentdError,
  InvalidArgumentError,
  makeResult,
  UnavailableError,
} from "../src/index.js";

async function connected(t: TestContext, handlers: Partial<pb.IntentServiceServer>) {
  const server = new Server();
  server.addService(pb.IntentServiceService, handlers as pb.IntentServiceServer);
  const bind = promisify(server.bindAsync.bind(server));
  const client = new Client(
    `127.0.0.1:${await bind("127.0.0.1:0", ServerCredentials.createInsecure())}`,
  );
  t.after(() => {
    client.close();
    server.forceShutdown();
  });
  return client;
}

function echo({ message }: pb.StreamClassifyRequest): pb.StreamClassifyResponse {
  return pb.StreamClassifyResponse.create({ outcome: { answer: { intent: message?.text } } });
}

test("a write is retried under one request id, and the next read names its revision", async (t) => {
  const seen: string[] = [];
  const busy = new Metadata();
  busy.set("grpc-retry-pushback-ms", "10");
  const failures = [
    { code: status.UNAVAILABLE },
    { code: status.RESOURCE_EXHAUSTED, metadata: busy },
  ];
  const client = await connected(t, {
    upsertIntents({ request, metadata }, done) {
      seen.push(`${metadata.get("intentd-bot")} ${request.requestId}`);
      done(failures.shift() ?? null, pb.UpsertIntentsResponse.create({ result: { revision: 5 } }));
    },
    classify: ({ request }, done) =>
      done(null, pb.ClassifyResponse.create({ psi: request.minRevision })),
  });
  assert.equal((await client.upsertIntents("bot", { a: ["b"] })).revision, 5);
  assert.match(seen[0] ?? "", /^bot \S+$/);
  assert.deepEqual(seen, Array(3).fill(seen[0]));
  assert.equal((await client.classify("bot", "hi")).psi, 5);
});

test("making a key is not retried", async (t) => {
  let calls = 0;
  const client = await connected(t, {
    createKey: (_, done) => done({ code: status.UNAVAILABLE, details: `${++calls}` }),
  });
  await assert.rejects(client.createKey("me", { role: "admin", bots: ["*"] }), UnavailableError);
  assert.equal(calls, 1);
});

test("an abort signal ends a call and a stream, on the server too", async (t) => {
  const events = new EventEmitter();
  const hold = (call: EventEmitter) => {
    call.on("cancelled", () => events.emit("cancelled"));
    events.emit("arrived");
  };
  const client = await connected(t, { classify: hold, streamClassify: hold });
  for (const start of [
    (signal: AbortSignal) => client.classify("bot", "hi", { signal }),
    (signal: AbortSignal) => client.streamClassify("bot", ["hi"], { signal }).next(),
  ]) {
    const controller = new AbortController();
    const outcome = assert.rejects(start(controller.signal), /enough/);
    await once(events, "arrived");
    controller.abort(new Error("enough"));
    await Promise.all([outcome, once(events, "cancelled")]);
  }
});

test("a stream goes on over new connections, with every message once and in order", async (t) => {
  const client = await connected(t, {
    streamClassify(call) {
      let left = 3;
      call.on("end", () => left >= 0 && call.end());
      call.on("data", (request) => {
        if (left-- > 0) call.write(echo(request));
        else if (left === -1) call.emit("error", { code: status.UNAVAILABLE });
      });
    },
  });
  // It is idle when some connections fail, and far ahead when others do.
  const outbox = new EventEmitter();
  const queued = on(outbox, "text");
  const wanted = Array.from({ length: 14 }, (_, number) => `${number}`);
  async function* source() {
    yield* wanted.slice(0, 7);
    await queued.next();
    yield* wanted.slice(7);
  }
  const got = [];
  for await (const result of client.streamClassify("bot", source())) {
    got.push(result instanceof IntentdError ? result : result.intent);
    if (got.length === 7) outbox.emit("text");
  }
  assert.deepEqual(got, wanted);
});

test("an error in a stream's source reaches the caller after the answers", async (t) => {
  const client = await connected(t, {
    streamClassify: (call) =>
      call.on("data", (r) => call.write(echo(r))).on("end", () => call.end()),
  });
  function* source() {
    yield "one";
    throw new RangeError("the caller's own bug");
  }
  const answers = client.streamClassify("bot", source());
  assert.equal((await answers.next()).value?.bot, "bot");
  await assert.rejects(answers.next(), RangeError);
});

test("what protobuf would garble is refused", async (t) => {
  const client = await connected(t, {});
  for (const call of [
    client.classify("bot", "\ud83d"),
    client.classify("bot", "hi", { topK: -1 }),
    client.upsertIntents("bot", { a: "bare" }),
    client.upsertIntents("bot", { a: ["b"] }, { mode: "toString" as "append" }),
    client.deleteBot("bot", { expectedRevision: -1 }),
    client.classify("bot", "hi", { headers: { "a b": "c" } }),
    client.classify("bot", "hi", { headers: { a: "b\nc" } }),
    client.classify("bot", "hi", { now: new Date("never") }),
    client.upsertIntents("bot", {
      a: [{ text: "👍 b", spans: [{ start: 1, end: 4, type: "c" }] }],
    }),
    client.upsertIntents("bot", {}, { entities: { city: { values: "Rome" } } }),
  ].map((call) => assert.rejects(call, InvalidArgumentError))) {
    await call;
  }
});

test("a store failure is known by its reason", async (t) => {
  const metadata = new Metadata();
  metadata.set("intentd-reason", "store_failed");
  const error = { code: status.UNAVAILABLE, reason: "store_failed" };
  const client = await connected(t, {
    createKey: (_, done) => done({ code: status.UNAVAILABLE, details: "Any words.", metadata }),
    batchClassify: (_, done) =>
      done(null, pb.BatchClassifyResponse.create({ outcomes: [{ error }] })),
  });
  const expected = { message: "Any words.", reason: "store_failed" };
  await assert.rejects(client.createKey("me", { role: "admin", bots: ["*"] }), expected);
  const [failed] = await client.classifyBatch("bot", ["hi"]);
  assert.equal((failed as IntentdError).reason, "store_failed");
});

test("a revision that a restore undid is not asked for again", async (t) => {
  const client = await connected(t, {
    upsertIntents: (_, done) =>
      done(null, pb.UpsertIntentsResponse.create({ result: { revision: 5 } })),
    classify: ({ request }, done) =>
      done(null, pb.ClassifyResponse.create({ revision: 2, psi: request.minRevision })),
  });
  await client.upsertIntents("bot", { a: ["b"] });
  assert.equal((await client.classify("bot", "hi")).psi, 5);
  assert.equal((await client.classify("bot", "hi")).psi, 2);
});

test("a stream stays a window ahead of its reader", async (t) => {
  const client = await connected(t, {
    streamClassify: (call) => call.on("data", (r) => call.write(echo(r))),
  });
  let taken = 0;
  function* endless() {
    for (;;) yield `${taken++}`;
  }
  const answers = client.streamClassify("bot", endless());
  for (const expected of [1025, 1026]) {
    await answers.next();
    while (taken < expected) await sleep(5);
    await sleep(50);
    assert.equal(taken, expected);
  }
  await answers.return();
});

test("a label is asked for its last move, with its bot's header and the caller's", async (t) => {
  const client = await connected(t, {
    setLabel: (_, done) => done(null, pb.SetLabelResponse.create({ revision: 2, minRevision: 7 })),
    classify({ request, metadata }, done) {
      const intent = `${metadata.get("intentd-bot")} ${metadata.get("x-team")}`;
      done(null, pb.ClassifyResponse.create({ intent, revision: 2, psi: request.minRevision }));
    },
  });
  const ask = () => client.classify("bot@live", "hi", { headers: { "X-Team": "a" } });
  assert.deepEqual([(await ask()).intent, (await ask()).psi], ["bot a", 0]);
  await client.setLabel("bot", "live", 2);
  assert.deepEqual([(await ask()).psi, (await ask()).psi], [7, 7]);
});

test("a result is built from an intent alone", () => {
  const { outOfDomain, ranking, requests } = makeResult("refund", { confidence: 0.4 });
  assert.deepEqual(ranking, [{ intent: "refund", confidence: 0.4 }]);
  assert.deepEqual([outOfDomain, requests.length], [false, 1]);
  assert.deepEqual([makeResult(undefined).outOfDomain, makeResult(undefined).requests], [true, []]);
});
