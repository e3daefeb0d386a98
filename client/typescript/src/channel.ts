/** The connection: its metadata, deadlines, retries, and the revisions that it has seen. */

import { setTimeout as sleep } from "node:timers/promises";
import { credentials, Metadata, type ServiceError } from "@grpc/grpc-js";
import { mapped, text } from "./arguments.js";
import {
  fromRpc,
  InvalidArgumentError,
  ResourceExhaustedError,
  UnavailableError,
} from "./errors.js";
import {
  IntentServiceClient,
  IntentServiceService,
} from "./generated/intentd/v1/intent_service.js";
import type { ByName, CallOptions, ClientOptions } from "./values.js";

type Methods = typeof IntentServiceService;
export type Request<M extends keyof Methods> = Parameters<Methods[M]["requestSerialize"]>[0];
type Response<M extends keyof Methods> = ReturnType<Methods[M]["responseDeserialize"]>;

export interface Policy {
  bot?: string;
  /** Whether it may wait for an encoder's download, or for a large bot's fit. */
  slow?: boolean;
  repeatable?: boolean;
}

const READ_MS = 60_000;
const WRITE_MS = 3_600_000;
const MS_PER_BYTE = 2;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 1_500;
// A stream that stayed open this long had a server, even if it had no messages.
const STEADY_MS = 30_000;
const MOST_BOTS = 100_000;
const HEADER_VALUE = /^[!-~]+$/;
const HEADER_NAME = /^(?!grpc-)[\w.-]+(?<!-bin)$/i;
const HEADER_TEXT = /^[ -~]*$/;
// An address of this machine, after any of gRPC's schemes.
const LOOPBACK =
  /^(dns:(\/\/[^/]*\/)?|ipv[46]:)?(([\w.-]+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|::1)(:\d+)?(,.*)?$/i;
const OPTIONS = {
  "grpc.max_receive_message_length": -1, // A bot can be far larger than the default 4 MiB.
  "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
  "grpc.keepalive_time_ms": 30_000,
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 1_000,
  "grpc.enable_retries": 0, // Ours know which calls are safe to repeat.
  "grpc.enable_channelz": 0,
};

/** The tries at one call, which share a deadline. */
export class Attempts {
  #failures = 0;
  #lastTry = Date.now();

  constructor(
    private readonly address: string,
    private readonly retries: number,
    readonly deadline: number,
    private readonly signal: AbortSignal | undefined,
  ) {}

  succeeded(): void {
    this.#failures = 0;
  }

  /** Waits for the next try, or throws if there is none. */
  async pauseAfter(error: unknown): Promise<void> {
    this.signal?.throwIfAborted();
    const failure = fromRpc(error as ServiceError, this.address);
    if (this.deadline === Infinity && Date.now() - this.#lastTry > STEADY_MS) this.succeeded();
    const asked = failure instanceof ResourceExhaustedError ? failure.retryAfter : undefined;
    const usual = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures, LONGEST_PAUSE_MS);
    // Spread out, so that callers who were turned away together do not return together.
    const pause = Math.max(usual, 1000 * (asked ?? 0)) * (1 + Math.random() / 2);
    const worthRetrying = failure instanceof UnavailableError || asked !== undefined;
    this.#lastTry = Date.now() + pause;
    if (!worthRetrying || this.#failures++ >= this.retries || this.#lastTry >= this.deadline) {
      throw failure;
    }
    await wait(pause, this.signal);
  }
}

export async function wait(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

export class Channel {
  readonly stub: IntentServiceClient;
  readonly #address: string;
  readonly #options: ClientOptions;
  readonly #revisions = new Map<string, number>();

  constructor(address: string, options: ClientOptions) {
    if (options.apiKey && !HEADER_VALUE.test(options.apiKey)) {
      throw new InvalidArgumentError("apiKey must be ASCII with no spaces or line breaks.");
    }
    if (/^https?:\/\//.test(address)) {
      throw new InvalidArgumentError(`address is "${address}". Give it as host:port, not a URL.`);
    }
    const tls = options.tls === true ? {} : options.tls;
    const security = tls
      ? credentials.createSsl(tls.rootCertificates, tls.privateKey, tls.certificateChain)
      : credentials.createInsecure();
    // gRPC would send these to `https_proxy` too, whose loopback is not ours.
    const proxy = { "grpc.enable_http_proxy": Number(!LOOPBACK.test(address)) };
    this.stub = new IntentServiceClient(address, security, { ...OPTIONS, ...proxy });
    this.#address = address;
    this.#options = options;
  }

  /** The latest revision seen of a bot, so that no replica answers from an earlier one. */
  revision(bot: string): number {
    return this.#revisions.get(bot) ?? 0;
  }

  /** A label's revision falls with a rollback, so only its moves tell how recent it is. */
  answered({ botId, minRevision }: Request<"classify">, revision: number): void {
    if (botId.includes("@")) return;
    // An earlier revision than was asked for means that the store was restored from a backup.
    if (revision < minRevision && this.revision(botId) === minRevision) {
      this.#revisions.delete(botId);
    }
    this.saw(botId, revision);
  }

  saw(bot: string, revision = 0): void {
    if (revision <= this.revision(bot)) return;
    this.#revisions.delete(bot);
    this.#revisions.set(bot, revision);
    if (this.#revisions.size > MOST_BOTS) {
      this.#revisions.delete(this.#revisions.keys().next().value as string);
    }
  }

  metadata(name: string | undefined, own: ByName<string> | undefined): Metadata {
    const metadata = new Metadata();
    const { headers } = this.#options;
    for (const given of [typeof headers === "function" ? headers() : headers, own]) {
      if (given) addHeaders(metadata, given);
    }
    // Without its label, so that all of a bot's revisions are on one replica.
    const bot = typeof name === "string" && name.split("@")[0];
    if (this.#options.apiKey) metadata.set("authorization", `Bearer ${this.#options.apiKey}`);
    // A bad id is left out, so that the server can explain what is wrong with it.
    if (bot && bot.length <= 128 && HEADER_VALUE.test(bot)) metadata.set("intentd-bot", bot);
    return metadata;
  }

  attempts(timeoutMs: number, signal: AbortSignal | undefined, repeatable = true): Attempts {
    const retries = repeatable ? (this.#options.retries ?? 6) : 0;
    return new Attempts(this.#address, retries, Date.now() + timeoutMs, signal);
  }

  async call<M extends keyof Methods>(
    name: M,
    request: Request<M>,
    { timeoutMs = this.#options.timeoutMs, signal, headers }: CallOptions,
    { bot, slow, repeatable }: Policy = {},
  ): Promise<Response<M>> {
    const { path, requestSerialize, responseDeserialize } = IntentServiceService[name];
    const data = serialized(requestSerialize as (request: Request<M>) => Buffer, request);
    const usual = (slow ? WRITE_MS : READ_MS) + MS_PER_BYTE * data.length;
    const attempts = this.attempts(timeoutMs ?? usual, signal, repeatable);
    const metadata = this.metadata(bot, headers);
    for (;;) {
      signal?.throwIfAborted();
      try {
        return await new Promise((resolve, reject) => {
          const cancel = () => call.cancel();
          const call = this.stub.makeUnaryRequest<Buffer, unknown>(
            path,
            (bytes) => bytes,
            responseDeserialize,
            data,
            metadata,
            { deadline: attempts.deadline },
            (error, response) => {
              signal?.removeEventListener("abort", cancel);
              error ? reject(error) : resolve(response as Response<M>);
            },
          );
          signal?.addEventListener("abort", cancel);
        });
      } catch (error) {
        await attempts.pauseAfter(error);
      }
    }
  }
}

function addHeaders(metadata: Metadata, headers: ByName<string>): void {
  for (const [name, value] of mapped(headers, "headers", text)) {
    if (!HEADER_NAME.test(name)) {
      const remedy =
        "Use letters, digits and `-_.`, with neither grpc- in front nor -bin at the end.";
      throw new InvalidArgumentError(`headers has the name "${name}". ${remedy}`);
    }
    if (!HEADER_TEXT.test(value)) {
      throw new InvalidArgumentError(`headers["${name}"] must be one line of ASCII text.`);
    }
    metadata.set(name, value);
  }
}

function serialized<T>(serialize: (request: T) => Buffer, request: T): Buffer {
  try {
    return serialize(request);
  } catch (error) {
    throw new InvalidArgumentError(`An argument has the wrong type or range (${error}).`);
  }
}
