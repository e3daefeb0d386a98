// Errors, for an owner. The server's own messages are for programmers, so each kind is worded here.

import { ApiError } from "../api.js";
import { Refusal } from "../state/content.js";
import { number, quoted } from "./format.js";

export const BOT_NAME_RULE = "Up to 128 letters, digits, dots, dashes and underscores.";
export const LABEL_RULE = "A letter, then letters, digits, dots, dashes and underscores.";

const IMPORT_REMEDIES = {
  encoding: "Choose the file's encoding. Western European suits most files from Excel.",
  text_column: "Say which column holds the messages.",
  intent_column: "Say which column holds the intents.",
  blank_intent: "Say what a row without an intent means.",
  language: "Choose the language to read.",
};

const KINDS = {
  already_taught: ({ text }) => `Someone has taught ${quoted(text)} already.`,
  bad_bot_id: () => `That is not a name for a bot. ${BOT_NAME_RULE}`,
  bad_label: () => `That is not a name for a label. ${LABEL_RULE}`,
  bad_language: () => "That is not a language that the server knows.",
  bad_pattern: ({ cause }) => `That pattern cannot be used: ${cause}.`,
  bad_time_zone: () => "That is not a time zone that the server knows.",
  bot_quota: () => "Your key has as many bots as it may. Delete one first.",
  disk_quota: () => "This bot has used up its storage. Remove a label, or ask the operator.",
  empty_intent: ({ intent }) => `${quoted(intent)} needs an example or a description.`,
  import_option: ({ cause, option }) => `${cause} ${IMPORT_REMEDIES[option]}`,
  needs_role: () => "Your key may not read or change bots. Ask for one that may edit.",
  no_rollback: () => "This label has no earlier revision to go back to.",
  no_such_bot: ({ bot }) => `There is no bot ${quoted(bot)}.`,
  no_such_label: () => "That label has been removed.",
  no_such_message: () => "The message has expired, or was erased.",
  no_such_revision: () => "That revision is no longer kept.",
  not_your_bot: ({ bot }) => `Your key does not cover the bot ${quoted(bot)}.`,
  nothing_to_evaluate: () => "To be scored on its own examples, the bot needs an intent with two.",
  out_of_range: ({ value, most }) => `${value} is not from 1 to ${most}.`,
  over_limit: ({ count, limit, unit }) =>
    `That makes ${number(count)} ${unit}, and the limit is ${number(limit)}.`,
  store_failed: () => "The server cannot reach its database.",
};

const CODES = {
  aborted: "Someone else has changed this meanwhile. Look again, and repeat it if it still holds.",
  deadline_exceeded: "The server is too busy to answer.",
  internal: "The server failed. Its log has the cause.",
  unauthenticated: "Your key is wrong, or has been revoked.",
  unavailable: "The server cannot be reached.",
};

export function explained(error) {
  if (error instanceof Refusal) return error.message;
  if (!(error instanceof ApiError)) return `The console failed: ${error.message}`;
  const general = CODES[error.code] ?? (error.passing ? CODES.deadline_exceeded : error.message);
  return KINDS[error.kind]?.(error.fields) ?? general;
}
