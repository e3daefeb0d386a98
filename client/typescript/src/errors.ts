/** The SDK's errors, and the status codes that they stand for. */

import { type ServiceError, status } from "@grpc/grpc-js";

/** Base of every error. Batches and streams give one as a value for a bad message. */
export class IntentdError extends Error {
  override name = this.constructor.name;
  /** The gRPC status by name, such as "NOT_FOUND". */
  code: keyof typeof status = "UNKNOWN";
  /** For programs: "no_such_bot", or "store_failed" if the server is up and its store not. */
  reason = "";
  /** The facts in the message, by name. */
  fields: Record<string, string> = {};
  /** In a batch or stream, the id of the message that failed. */
  id = "";
  /** In a batch or stream, the bot of the message that failed. */
  bot = "";
}

/** The request is wrong or over a limit. Nothing was changed. */
export class InvalidArgumentError extends IntentdError {
  override code: keyof typeof status = "INVALID_ARGUMENT";
}
/** The bot, intent or example does not exist. */
export class NotFoundError extends IntentdError {}
/** The bot is not at `expectedRevision`, or the write would delete examples unasked. */
export class ConflictError extends IntentdError {}
/** The API key is missing, wrong or revoked. */
export class AuthenticationError extends IntentdError {}
/** The key's role or bots do not cover the call. */
export class PermissionDeniedError extends IntentdError {}
/** The server is overloaded, the key is over a limit, or the request is too large. */
export class ResourceExhaustedError extends IntentdError {
  /** Seconds to wait; undefined if waiting will not help. */
  retryAfter: number | undefined;
}
/** The server or its store cannot be reached, also after retries. */
export class UnavailableError extends IntentdError {}
/** No answer came in time. A write may still be applied. */
export class DeadlineExceededError extends IntentdError {}
/** A capsule bot's training failed. The bot still answers, with `adaptive`. */
export class TrainingError extends IntentdError {}
/** The server is misconfigured or has failed. Its operator has to act. */
export class ServerError extends IntentdError {}

const CLASSES: Partial<Record<status, typeof IntentdError>> = {
  [status.INVALID_ARGUMENT]: InvalidArgumentError,
  [status.NOT_FOUND]: NotFoundError,
  [status.ABORTED]: ConflictError,
  [status.UNAUTHENTICATED]: AuthenticationError,
  [status.PERMISSION_DENIED]: PermissionDeniedError,
  [status.RESOURCE_EXHAUSTED]: ResourceExhaustedError,
  [status.UNAVAILABLE]: UnavailableError,
  [status.DEADLINE_EXCEEDED]: DeadlineExceededError,
};

// A proxy whose server dies in the middle of a call resets the stream, and gRPC reports that so.
const LOST = /RST_STREAM|^Call cancelled$/;

export function fromStatus(
  code: status,
  message: string,
  retryAfter?: number,
  reason = "",
  fields: Record<string, string> = {},
): IntentdError {
  const error = new (CLASSES[code] ?? ServerError)(message);
  error.code = status[code] as keyof typeof status;
  error.reason = reason;
  error.fields = fields;
  if (error instanceof ResourceExhaustedError) error.retryAfter = retryAfter;
  return error;
}

export function fromRpc({ code, details, metadata }: ServiceError, address: string): IntentdError {
  const [wait] = metadata?.get("grpc-retry-pushback-ms") ?? [];
  const retryAfter = wait === undefined ? undefined : Number(wait) / 1000;
  const [reason] = metadata?.get("intentd-reason") ?? [];
  const [fields = "{}"] = metadata?.get("intentd-fields") ?? [];
  // With a reason, the server itself is up and has named the cause.
  if (reason)
    return fromStatus(code, details, retryAfter, String(reason), JSON.parse(String(fields)));
  const brokenOff = code === status.INTERNAL || code === status.CANCELLED;
  if (code === status.UNAVAILABLE || (brokenOff && LOST.test(details))) {
    const remedy = "Check that `intentd serve` runs there, and that both sides agree on TLS.";
    const text = `The server at ${address} is unavailable. ${remedy} (${details})`;
    return fromStatus(status.UNAVAILABLE, text);
  }
  if (code === status.DEADLINE_EXCEEDED) {
    const remedy = "Raise timeoutMs. A write may still be applied.";
    return fromStatus(code, `The server at ${address} did not answer in time. ${remedy}`);
  }
  return fromStatus(code, details, retryAfter);
}
