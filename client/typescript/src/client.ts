import { status } from "@grpc/grpc-js";
import { count, listed, text, texts } from "./arguments.js";
import { Channel, type Request, wait } from "./channel.js";
import { fromStatus, type IntentdError, TrainingError } from "./errors.js";
import { evaluation, evaluationRequest } from "./evaluation.js";
import { diff } from "./examples.js";
import type * as pb from "./generated/intentd/v1/intent_service.js";
import { Exchange, type Source, stream } from "./messages.js";
import * as requests from "./requests.js";
import type * as v from "./values.js";

type Writes =
  | "upsertIntents"
  | "deleteIntents"
  | "importBot"
  | "labelMessages"
  | "eraseTexts"
  | "restoreRevision";

const POLL_MS = 500;

/** A connection to an intentd server, which opens on the first call. Share one widely. */
export class Client {
  readonly #channel: Channel;

  constructor(address = "localhost:50051", options: v.ClientOptions = {}) {
    this.#channel = new Channel(address, options);
  }

  close(): void {
    this.#channel.stub.close();
  }

  /** Creates or changes a bot, atomically. The next call sees the change. */
  async upsertIntents(
    bot: string,
    intents?: v.Intents,
    options: v.UpsertOptions = {},
  ): Promise<v.WriteResult> {
    return this.#write("upsertIntents", requests.upsert(bot, intents, options), options);
  }

  /** Says which intent a message has. `intent` is undefined when it is out of domain. */
  async classify(bot: string, text: string, options: v.ClassifyOptions = {}): Promise<v.Result> {
    const exchange = new Exchange(this.#channel, bot, options);
    const request = exchange.request({ text });
    return exchange.result(
      request,
      await this.#channel.call("classify", request, options, { bot }),
    );
  }

  /** Classifies up to 1,000 messages, in order. A bad one has an `IntentdError` in its place. */
  async classifyBatch(
    bot: string | undefined,
    messages: Iterable<string | v.Message>,
    options: v.ClassifyOptions = {},
  ): Promise<(v.Result | IntentdError)[]> {
    const exchange = new Exchange(this.#channel, bot, options);
    const sent = listed(messages, "messages").map((message) => exchange.send(message));
    const request = { messages: sent.map(({ request }) => request) };
    const { outcomes } = await this.#channel.call("batchClassify", request, options, { bot });
    return sent.map((one, index) => exchange.receive(one, outcomes[index] as pb.Outcome));
  }

  /** Yields an answer or an `IntentdError` for each message, in order, across lost connections. */
  streamClassify(
    bot: string | undefined,
    messages: Source,
    options: v.ClassifyOptions = {},
  ): AsyncGenerator<v.Result | IntentdError, void> {
    return stream(this.#channel, bot, messages, options);
  }

  /** Reads a bot. With `examples: false`, each intent has an empty list. */
  async getBot(
    bot: string,
    options: v.CallOptions & { examples?: boolean; warnings?: boolean } = {},
  ): Promise<v.Bot> {
    const { examples = true, warnings = false } = options;
    const request = { botId: text(bot, "bot"), omitExamples: !examples, withWarnings: warnings };
    const found = requests.bot(await this.#channel.call("getBot", request, options, { bot }));
    if (!bot.includes("@")) this.#channel.saw(bot, found.revision);
    return found;
  }

  /** Waits until a capsule bot's model answers. It throws a `TrainingError` if that fails. */
  async waitUntilTrained(
    bot: string,
    options: v.CallOptions & { onProgress?: (training: v.Training) => void } = {},
  ): Promise<v.Bot> {
    const { signal, headers, onProgress, timeoutMs = Infinity } = options;
    for (const deadline = Date.now() + timeoutMs; ; await wait(POLL_MS, signal)) {
      const found = await this.getBot(bot, { examples: false, signal, headers });
      if (found.training) onProgress?.(found.training);
      if (!found.training || found.training.state === "ready") return found;
      if (found.training.state === "failed") throw new TrainingError(found.training.error);
      if (Date.now() >= deadline) {
        const message = `The training is still ${found.training.state}. Raise timeoutMs.`;
        throw fromStatus(status.DEADLINE_EXCEEDED, message);
      }
    }
  }

  /** Lists all bots whose id starts with `prefix`, sorted by id, fetching page after page. */
  async listBots(
    options: v.CallOptions & { prefix?: string; pageSize?: number } = {},
  ): Promise<v.BotSummary[]> {
    const { prefix = "", pageSize = 1000 } = options;
    const bots: v.BotSummary[] = [];
    let pageToken = "";
    do {
      const page = await this.#channel.call("listBots", { prefix, pageSize, pageToken }, options);
      bots.push(...page.bots.map(requests.summary));
      pageToken = page.nextPageToken;
    } while (pageToken);
    return bots;
  }

  /** Removes intents with their examples. If one of them is unknown, none is removed. */
  async deleteIntents(
    bot: string,
    names: Iterable<string>,
    options: v.WriteOptions = {},
  ): Promise<v.WriteResult> {
    const request = { ...requests.target(bot, options), names: texts(names, "names") };
    return this.#write("deleteIntents", request, options);
  }

  /** Removes a bot, with its examples, history and traffic. */
  async deleteBot(bot: string, options: v.WriteOptions = {}): Promise<void> {
    const request = requests.target(bot, options);
    const gone = await this.#channel.call("deleteBot", request, options, { bot, slow: true });
    this.#channel.saw(bot, gone.nextRevision);
  }

  /** Teaches a bot from exports: paths of files or zips, or bytes by file name. */
  async importBot(
    bot: string,
    inputs: Iterable<requests.Input>,
    options: v.ImportOptions = {},
  ): Promise<v.WriteResult> {
    const request = await requests.importing(bot, listed(inputs, "inputs"), options);
    return this.#write("importBot", request, options);
  }

  /** Scores a bot on tests or a file of them or, with none, by cross-validating its examples. */
  async evaluate(
    bot: string,
    tests?: Iterable<v.Test> | requests.Input,
    options: v.EvaluateOptions = {},
  ): Promise<v.Evaluation> {
    const request = await evaluationRequest(bot, tests, options);
    return evaluation(
      await this.#channel.call("evaluateBot", request, options, { bot, slow: true }),
    );
  }

  /** Reads the server's version, encoders, methods and limits. */
  async getServerInfo(options: v.CallOptions = {}): Promise<v.ServerInfo> {
    const info = await this.#channel.call("getServerInfo", {}, options);
    return { ...info, limits: Object.fromEntries(info.limits) };
  }

  /** Lists captured messages that await review, the most useful first: 50, or up to 200. */
  async listMessages(bot: string, options: v.ListMessagesOptions = {}): Promise<v.Inbox> {
    const { limit = 0, offset = 0, reason = "", state = "", pageToken = "" } = options;
    const query = text(options.query ?? "", "query");
    const request = { botId: bot, limit, offset, reason, query, state, pageToken };
    return this.#channel.call("listMessages", request, options, { bot });
  }

  /** Decides on captured messages, atomically. `intents` maps their ids to intents. */
  async labelMessages(
    bot: string,
    intents?: v.ByName<string>,
    options: v.LabelOptions = {},
  ): Promise<v.WriteResult> {
    const request = { ...requests.target(bot, options), labels: requests.labels(intents, options) };
    return this.#write("labelMessages", request, options);
  }

  /** Deletes the bot's captured traffic, and says how many distinct messages it had. */
  async purgeMessages(bot: string, options: v.CallOptions = {}): Promise<number> {
    const policy = { bot, slow: true };
    return (await this.#channel.call("purgeMessages", { botId: bot }, options, policy)).deleted;
  }

  /** Erases whole texts for good from the bot's traffic, examples and history. */
  async eraseTexts(
    bot: string,
    unwanted: Iterable<string>,
    options: v.WriteOptions = {},
  ): Promise<v.WriteResult> {
    const request = { ...requests.target(bot, options), texts: texts(unwanted, "texts") };
    return this.#write("eraseTexts", request, options);
  }

  /** Groups the captured out-of-domain messages into candidates for new intents. */
  async suggestIntents(
    bot: string,
    options: v.CallOptions & { limit?: number } = {},
  ): Promise<v.Suggestion[]> {
    const request = { botId: bot, limit: count(options.limit, "limit") ?? 0 };
    return (await this.#channel.call("suggestIntents", request, options, { bot })).suggestions;
  }

  /** Counts the captured messages of each hour, and those that were out of domain. */
  async getTraffic(bot: string, options: v.CallOptions = {}): Promise<v.TrafficHour[]> {
    return (await this.#channel.call("getTraffic", { botId: bot }, options, { bot })).hours;
  }

  /** Lists the bot's revisions, newest first: 50, or `limit`, which may be `Infinity`. */
  async listRevisions(
    bot: string,
    options: v.CallOptions & { limit?: number } = {},
  ): Promise<v.Revision[]> {
    const { limit = 50 } = options;
    const found: v.Revision[] = [];
    for (let pageToken = ""; found.length < limit; ) {
      const request = { botId: bot, pageSize: Math.min(limit - found.length, 1000), pageToken };
      const page = await this.#channel.call("listRevisions", request, options, { bot });
      found.push(...page.revisions);
      pageToken = page.nextPageToken;
      if (!pageToken) break;
    }
    return found;
  }

  /** Gives the bot the examples and settings of an earlier revision, as a new one. */
  async restoreRevision(
    bot: string,
    revision: number,
    options: v.WriteOptions = {},
  ): Promise<v.WriteResult> {
    return this.#write("restoreRevision", { ...requests.target(bot, options), revision }, options);
  }

  /** Compares two revisions, each a number or a label. Default: the newest, and the one before. */
  async diffBot(
    bot: string,
    before?: number | string,
    after?: number | string,
    options: v.CallOptions = {},
  ): Promise<v.RevisionDiff> {
    const request = { botId: bot, before: `${before ?? ""}`, after: `${after ?? ""}` };
    const found = await this.#channel.call("diffBot", request, options, { bot });
    const { beforeRevision, afterRevision } = found;
    return { ...diff(found.diff as pb.Diff), beforeRevision, afterRevision };
  }

  /** Gives the bot as a file's text. Only "yaml", our own bot file, keeps everything. */
  async exportBot(
    bot: string,
    options: v.CallOptions & { format?: "yaml" | "rasa" | "csv" } = {},
  ): Promise<v.Export> {
    const request = { botId: bot, format: options.format ?? "yaml" };
    return this.#channel.call("exportBot", request, options, { bot, slow: true });
  }

  /** Gives the revision that each of the bot's labels points at. */
  async listLabels(bot: string, options: v.CallOptions = {}): Promise<Record<string, number>> {
    const request = { botId: bot, pageSize: 1, pageToken: "" };
    const { labels } = await this.#channel.call("listRevisions", request, options, { bot });
    return Object.fromEntries(labels);
  }

  /**
   * Points a label at a revision, at where another label points, or by default at the newest.
   * `expectedRevision` is where the label must point now; 0 means that it is new.
   */
  async setLabel(
    bot: string,
    label: string,
    revision?: number | string,
    options: v.WriteOptions = {},
  ): Promise<v.LabelMove> {
    const target =
      typeof revision === "string" && !/^\d+$/.test(revision)
        ? { fromLabel: revision }
        : { revision: revision === undefined ? undefined : count(Number(revision), "revision") };
    return this.#move({ ...requests.target(bot, options), label, ...target }, options);
  }

  /** Undoes the label's last move. Each further call undoes the move before. */
  async rollbackLabel(
    bot: string,
    label: string,
    options: v.WriteOptions = {},
  ): Promise<v.LabelMove> {
    return this.#move({ ...requests.target(bot, options), label, rollBack: true }, options);
  }

  /** Removes a label. Its revision stays. */
  async deleteLabel(
    bot: string,
    label: string,
    options: Omit<v.WriteOptions, "expectedRevision"> = {},
  ): Promise<void> {
    const request = { ...requests.target(bot, options), label: text(label, "label") };
    await this.#channel.call("deleteLabel", request, options, { bot, slow: true });
  }

  /** Makes a key, and gives it with its secret. From the first key on, every call needs one. */
  async createKey(name: string, options: v.KeyOptions): Promise<[key: v.Key, secret: string]> {
    const { role, rateLimit, maxBots } = options;
    const request = { name, role, bots: texts(options.bots, "bots"), rateLimit, maxBots };
    // A second try could leave behind a key whose secret nobody has.
    const made = await this.#channel.call("createKey", request, options, { repeatable: false });
    return [made.key as v.Key, made.secret];
  }

  /** Lists the keys that reach no further than your own, without their secrets. */
  async listKeys(options: v.CallOptions = {}): Promise<v.Key[]> {
    return (await this.#channel.call("listKeys", {}, options)).keys;
  }

  /** Ends a key for good, its open streams, and for a tenant's key those that it made. */
  async revokeKey(id: string, options: v.CallOptions = {}): Promise<void> {
    await this.#channel.call("revokeKey", { id }, options);
  }

  async #move(request: pb.SetLabelRequest, options: v.CallOptions): Promise<v.LabelMove> {
    const bot = request.botId;
    const name = `${bot}@${text(request.label, "label")}`;
    const moved = await this.#channel.call("setLabel", request, options, { bot, slow: true });
    this.#channel.saw(name, moved.minRevision);
    return { revision: moved.revision, previousRevision: moved.previousRevision };
  }

  async #write<M extends Writes>(
    name: M,
    request: Request<M>,
    options: v.CallOptions,
  ): Promise<v.WriteResult> {
    const bot = request.botId;
    const { result } = await this.#channel.call(name, request, options, { bot, slow: true });
    this.#channel.saw(bot, result?.revision);
    return requests.written(result as pb.WriteResult);
  }
}
