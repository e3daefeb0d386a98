/** Prints the median milliseconds of the generated stub and the SDK, for benchmarks/interfaces.py. */

import { promisify } from "node:util";
import { credentials } from "@grpc/grpc-js";
import * as pb from "../src/generated/intentd/v1/intent_service.js";
import { Client } from "../src/index.js";

const [address = "", bot = "", text = "", turns = "0"] = process.argv.slice(2);
const stub = new pb.IntentServiceClient(address, credentials.createInsecure());
const bare = promisify<pb.ClassifyRequest, unknown>(stub.classify.bind(stub));
const client = new Client(address);
const calls = [
  () => bare(pb.ClassifyRequest.create({ botId: bot, text })),
  () => client.classify(bot, text),
].map((call) => ({ call, times: [] as number[] }));

for (let turn = 0; turn < Number(turns); turn++) {
  for (const { call, times } of calls) {
    const start = performance.now();
    await call();
    times.push(performance.now() - start);
  }
}
console.log(...calls.map(({ times }) => times.sort((a, b) => a - b)[times.length >> 1]));
stub.close();
client.close();
