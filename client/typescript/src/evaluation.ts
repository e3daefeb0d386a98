/** An evaluation's tests on their way to the server, and its result on the way back. */

import { listed, text, textList, texts } from "./arguments.js";
import { InvalidArgumentError } from "./errors.js";
import { exampleMessage } from "./examples.js";
import type * as pb from "./generated/intentd/v1/intent_service.js";
import { toStringIndexes } from "./offsets.js";
import { files, type Input, upsert } from "./requests.js";
import type { EvaluateOptions, Evaluation, LabeledText, Test } from "./values.js";

const PAIRS = "tests must hold [text, intent] pairs, or be left out.";

export async function evaluationRequest(
  bot: string,
  tests: Iterable<Test> | Input | undefined,
  { candidate, precision, outOfDomainLabels = [] }: EvaluateOptions,
): Promise<pb.EvaluateBotRequest> {
  const inFile = tests !== undefined && isInput(tests);
  const rows = inFile ? [] : listed(tests ?? [], "tests");
  if (tests && !inFile && !rows.length) throw new InvalidArgumentError(PAIRS);
  return {
    botId: text(bot, "bot"),
    tests: rows.map((row, index) => testMessage(row, `tests[${index}]`)),
    testFiles: inFile ? { inputs: [await files(tests)] } : undefined,
    candidate: candidate && upsert(bot, candidate.intents, candidate),
    precision,
    outOfDomainLabels: texts(outOfDomainLabels, "outOfDomainLabels"),
  };
}

function isInput(tests: Iterable<Test> | Input): tests is Input {
  if (tests instanceof Map) return tests.values().next().value instanceof Uint8Array;
  return typeof tests === "string" || (tests !== null && !(Symbol.iterator in tests));
}

function testMessage(row: Test, place: string): pb.LabeledText {
  if (typeof row !== "object" || !row) throw new InvalidArgumentError(PAIRS);
  const [example, own]: [Parameters<typeof exampleMessage>[0], Omit<LabeledText, "text">] =
    "text" in row ? [row, row] : [row[0], { intent: row[1] }];
  return {
    ...exampleMessage(example, place),
    intent: own.intent ?? undefined,
    allowedIntents: textList(own.allowedIntents, `${place}.allowedIntents`),
    expectedEntities: texts(own.expectedEntities ?? [], `${place}.expectedEntities`),
  };
}

export function evaluation(response: pb.EvaluateBotResponse): Evaluation {
  const messages = response.messages.map((one) => ({
    ...one,
    missedEntities: toStringIndexes(one.text, one.missedEntities),
    extraEntities: toStringIndexes(one.text, one.extraEntities),
  }));
  return { ...response, messages };
}
