/** Messages on their way to the server, and their answers on the way back. */

import { once } from "node:events";
import { status } from "@grpc/grpc-js";
import { count, text, textList, texts } from "./arguments.js";
import type { Channel } from "./channel.js";
import { fromStatus, IntentdError, InvalidArgumentError } from "./errors.js";
import {
  ClassifyRequest,
  ClassifyResponse,
  type Outcome,
} from "./generated/intentd/v1/intent_service.js";
import { toStringIndexes } from "./offsets.js";
import type { ClassifyOptions, Context, Entity, Message, Request, Result } from "./values.js";

// A stream takes no more messages while this many await their reader, which bounds its memory.
const STREAM_WINDOW = 1_024;

export type Source = Iterable<string | Message> | AsyncIterable<string | Message>;

/** A message that cannot be encoded is sent empty to hold its place, and gets our own error. */
export interface Sent {
  request: ClassifyRequest;
  bot: string;
  id: string;
  error?: IntentdError;
}

/** The messages of one call, which the server answers in order. */
export class Exchange {
  readonly #shared: ClassifyRequest;

  constructor(
    private readonly channel: Channel,
    private readonly bot: string | undefined,
    options: ClassifyOptions,
  ) {
    this.#shared = ClassifyRequest.create({
      ...context(options),
      topK: count(options.topK, "topK"),
      explain: options.explain,
      confidenceThreshold: options.confidenceThreshold,
      skipCapture: options.capture === false,
    });
  }

  request(message: Message): ClassifyRequest {
    const botId = text(message.bot ?? this.bot ?? "", "bot");
    return {
      ...this.#shared,
      botId,
      text: text(message.text, "text"),
      ...context(message),
      minRevision: this.channel.revision(botId),
    };
  }

  send(item: string | Message): Sent {
    const message = typeof item === "object" && item ? item : { text: item };
    const labels = { bot: message.bot ?? this.bot ?? "", id: message.id ?? "" };
    try {
      return { request: this.request(message), ...labels };
    } catch (error) {
      if (!(error instanceof IntentdError)) throw error;
      return { request: ClassifyRequest.create(), error, ...labels };
    }
  }

  result(request: ClassifyRequest, answer: ClassifyResponse, id = ""): Result {
    this.channel.answered(request, answer.revision);
    const entities = toStringIndexes(request.text, answer.entities) as Entity[];
    const requests = toStringIndexes(request.text, answer.requests).map((one) => ({
      ...one,
      entities: entities.filter(({ start }) => one.start <= start && start < one.end),
    }));
    return { ...answer, requests, entities, bot: request.botId, id };
  }

  receive(
    { request, bot, id, error }: Sent,
    { answer, error: failed }: Outcome,
  ): Result | IntentdError {
    if (answer && !error) return this.result(request, answer, id);
    error ??= fromStatus(
      failed?.code ?? 2,
      failed?.message ?? "",
      failed?.retryAfter,
      failed?.reason,
      Object.fromEntries(failed?.fields ?? []),
    );
    return Object.assign(error, { bot, id });
  }
}

/** Those request fields that are given, of the ones that a call or its message may set. */
function context({ allowedIntents, now, timeZone, expectedEntities }: Context) {
  const fields: Partial<ClassifyRequest> = {};
  if (allowedIntents !== undefined) {
    fields.allowedIntents = textList(allowedIntents, "allowedIntents");
  }
  // An invalid Date gives null.
  if (now !== undefined) fields.now = text(now instanceof Date ? now.toJSON() : now, "now");
  if (timeZone !== undefined) fields.timeZone = text(timeZone, "timeZone");
  if (expectedEntities !== undefined) {
    fields.expectedEntities = texts(expectedEntities, "expectedEntities");
  }
  return fields;
}

/** A result for your own tests, as a sure bot would give it. No intent means out of domain. */
export function makeResult(intent: string | undefined, fields: Partial<Result> = {}): Result {
  const { confidence = intent === undefined ? 0 : 1, entities = [] } = fields;
  const ranking = intent === undefined ? [] : [{ intent, confidence }];
  const requests: Request[] = ranking.map((one) => ({ ...one, start: 0, end: 0, entities }));
  const answer = ClassifyResponse.create({ intent, confidence, outOfDomain: intent === undefined });
  return { ...answer, ranking, requests, entities, bot: "", id: "", ...fields };
}

/** Keeps messages until they are answered, so that a new connection can go on. */
export async function* stream(
  channel: Channel,
  bot: string | undefined,
  messages: Source,
  options: ClassifyOptions,
): AsyncGenerator<Result | IntentdError, void> {
  if (typeof messages !== "object") {
    throw new InvalidArgumentError(`messages must be an iterable, not one ${typeof messages}.`);
  }
  const { signal, timeoutMs = Infinity } = options;
  const exchange = new Exchange(channel, bot, options);
  const attempts = channel.attempts(timeoutMs, signal);
  const source =
    Symbol.asyncIterator in messages
      ? messages[Symbol.asyncIterator]()
      : messages[Symbol.iterator]();
  const unanswered = new Map<number, Sent>();
  let answered = 0;
  let end: { failure?: unknown } | undefined;
  // A connection that is lost may still be waiting for the next message, so they share the wait.
  let taking: Promise<void> | undefined;
  let onRoom: (() => void) | undefined;

  async function take(): Promise<void> {
    if (unanswered.size >= STREAM_WINDOW) await new Promise<void>((wake) => (onRoom = wake));
    try {
      const next = await source.next();
      if (next.done) end = {};
      else unanswered.set(answered + unanswered.size, exchange.send(next.value));
    } catch (failure) {
      end = { failure };
    }
  }

  try {
    for (;;) {
      signal?.throwIfAborted();
      const call = channel.stub.streamClassify(channel.metadata(bot, options.headers), {
        deadline: attempts.deadline,
      });
      const cancel = () => call.cancel();
      let open = true;
      const write = async () => {
        for (let position = answered; open; ) {
          const sent = unanswered.get(position);
          if (sent) {
            position++;
            if (!call.write({ id: "", message: sent.request })) await once(call, "drain");
          } else if (end) {
            return void call.end();
          } else {
            taking ??= take().finally(() => (taking = undefined));
            await taking;
          }
        }
      };
      call.on("error", () => {}); // The loop below reports it; this one is for after a cancel.
      signal?.addEventListener("abort", cancel);
      write().catch(cancel);
      try {
        for await (const { outcome } of call) {
          const sent = unanswered.get(answered) as Sent;
          unanswered.delete(answered++);
          onRoom?.();
          attempts.succeeded();
          yield exchange.receive(sent, outcome);
        }
        if (end && !unanswered.size) break;
        // A server that is stopping, or its proxy, may end a stream early and call that success.
        throw { code: status.UNAVAILABLE, details: "Cut short." };
      } catch (error) {
        open = false;
        await attempts.pauseAfter(error);
      } finally {
        open = false;
        signal?.removeEventListener("abort", cancel);
        cancel();
      }
    }
  } finally {
    // Not awaited: the source may be in the middle of a wait that never ends.
    if (!end) Promise.resolve(source.return?.()).catch(() => {});
  }
  if (end && "failure" in end) throw end.failure;
}
