/** The larger requests from callers' arguments, and bots from their responses. */

import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { mapped, mode, text, textList, texts } from "./arguments.js";
import { InvalidArgumentError } from "./errors.js";
import {
  diff,
  entityType,
  entityTypeMessage,
  exampleMessage,
  examples,
  intentMessages,
} from "./examples.js";
import * as pb from "./generated/intentd/v1/intent_service.js";
import type {
  Bot,
  BotSummary,
  BotWarning,
  ByName,
  ImportOptions,
  Intents,
  LabelOptions,
  UpsertOptions,
  WriteOptions,
  WriteResult,
} from "./values.js";

export type Input = string | ByName<Uint8Array>;

/** What every write names. */
export function target(bot: string, { expectedRevision, requestId }: WriteOptions) {
  return { botId: text(bot, "bot"), expectedRevision, requestId: requestId || randomUUID() };
}

export function upsert(
  bot: string,
  intents: Intents | undefined,
  options: UpsertOptions,
): pb.UpsertIntentsRequest {
  const { confidenceThreshold: threshold, capture: enabled, retentionDays, maxMessages } = options;
  const { entities } = options;
  return pb.UpsertIntentsRequest.create({
    ...options,
    ...target(bot, options),
    intents: intentMessages(intents, "intents"),
    descriptions: mapped(options.descriptions, "descriptions", text),
    entities: entities && { types: mapped(entities, "entities", entityTypeMessage) },
    removeEntities: texts(options.removeEntities ?? [], "removeEntities"),
    outOfDomain: textList(options.outOfDomain, "outOfDomain"),
    mode: mode(options.mode),
    confidenceThreshold: threshold === "auto" ? undefined : threshold,
    automaticThreshold: threshold === "auto" || undefined,
    removeExamples: intentMessages(options.removeExamples, "removeExamples"),
    removeOutOfDomain: texts(options.removeOutOfDomain ?? [], "removeOutOfDomain"),
    deleteIntents: texts(options.deleteIntents ?? [], "deleteIntents"),
    renameIntents: mapped(options.renameIntents, "renameIntents", text),
    metadata: mapped(options.metadata, "metadata", (own, where) => ({
      entries: mapped(own, where, text),
    })),
    capture: { enabled, retentionDays, maxMessages, maskCards: options.maskCards },
  });
}

export async function importing(
  bot: string,
  inputs: Input[],
  options: ImportOptions,
): Promise<pb.ImportBotRequest> {
  return pb.ImportBotRequest.create({
    ...options,
    ...target(bot, options),
    inputs: await Promise.all(inputs.map(files)),
    mode: mode(options.mode),
    outOfDomainLabels: texts(options.outOfDomainLabels ?? [], "outOfDomainLabels"),
  });
}

export async function files(input: Input): Promise<pb.ImportInput> {
  if (typeof input !== "string") return { files: mapped(input, "inputs", (bytes) => bytes) };
  try {
    return { files: new Map([[basename(input), await readFile(input)]]) };
  } catch (error) {
    throw new InvalidArgumentError(`Cannot read ${input} (${error}). Zip a folder first.`);
  }
}

export function labels(intents: ByName<string> | undefined, options: LabelOptions): pb.Label[] {
  const all = (name: "outOfDomain" | "dismiss" | "reopen", decision: Partial<pb.Label>) =>
    texts(options[name] ?? [], name).map((messageId) =>
      pb.Label.create({ messageId, ...decision }),
    );
  const taught = mapped(intents, "intents", text);
  const annotated = mapped(options.examples, "examples", exampleMessage);
  for (const id of annotated.keys()) {
    if (!taught.has(id)) {
      throw new InvalidArgumentError(`examples has the message "${id}", which is not in intents.`);
    }
  }
  return [
    ...[...taught].map(([messageId, intent]) => ({
      messageId,
      intent,
      spans: annotated.get(messageId)?.spans ?? [],
    })),
    ...all("outOfDomain", { outOfDomain: true }),
    ...all("dismiss", { dismissed: true }),
    ...all("reopen", { dismissed: false }),
  ];
}

export function written(result: pb.WriteResult): WriteResult {
  return {
    ...result,
    warnings: result.warnings.map(warning),
    diff: result.diff && diff(result.diff),
  };
}

function warning(message: pb.BotWarning): BotWarning {
  return { ...message, fields: Object.fromEntries(message.fields) };
}

export function summary({ botId, ...rest }: pb.BotSummary): BotSummary {
  return {
    id: botId,
    ...rest,
    language: rest.language || undefined,
    timeZone: rest.timeZone || undefined,
    capture: rest.capture as Required<pb.Capture>,
  };
}

export function bot(response: pb.GetBotResponse): Bot {
  const { summary: head, intents, metadata, descriptions, entities, ...rest } = response;
  return {
    ...summary(head as pb.BotSummary),
    ...rest,
    intents: Object.fromEntries(intents.map(({ name, examples }) => [name, examples])),
    warnings: rest.warnings.map(warning),
    examples: Object.fromEntries(intents.map((one) => [one.name, examples(one)])),
    descriptions: Object.fromEntries(descriptions),
    entities: Object.fromEntries([...entities].map(([name, one]) => [name, entityType(one)])),
    metadata: Object.fromEntries(
      [...metadata].map(([n, own]) => [n, Object.fromEntries(own.entries)]),
    ),
  };
}
