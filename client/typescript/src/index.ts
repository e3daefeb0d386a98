/** The TypeScript SDK for intentd: teach a bot a few examples per intent, then classify messages. */

export { Client } from "./client.js";
export {
  AuthenticationError,
  ConflictError,
  DeadlineExceededError,
  IntentdError,
  InvalidArgumentError,
  NotFoundError,
  PermissionDeniedError,
  ResourceExhaustedError,
  ServerError,
  TrainingError,
  UnavailableError,
} from "./errors.js";
export { makeResult } from "./messages.js";
export type * from "./values.js";
