// A bot's warnings, for an owner.

import { counted, listed, quoted } from "./format.js";
import { languageName } from "./settings.js";

const KINDS = {
  few_examples: ({ count, enough }, [name]) =>
    `${name} has only ${counted(count, "example")}. Give it at least ${enough}, in different ` +
    "words, or a description.",
  language_mismatch: ({ language, text }) =>
    text
      ? `The language is ${languageName(language)}, but some examples are in another script, ` +
        `such as ${quoted(text)}. Correct the language in Settings.`
      : `The language is ${languageName(language)}, but the encoder reads only English. ` +
        "Set the encoder to Automatic in Settings.",
  shared_text: ({ text, out_of_domain }, names) =>
    `${quoted(text)} is an example of ${listed(names)}` +
    `${out_of_domain === "true" ? ", and also out of domain" : ""}. Keep it in one place.`,
  similar_intents: (_, names) =>
    `${listed(names)} are hard to tell apart. Add examples that show the difference, or merge ` +
    "them if they mean the same.",
  unreadable_examples: ({ count, text }) =>
    `The encoder cannot read the script of ${counted(count, "example")}, such as ` +
    `${quoted(text)}. Set it to Automatic in Settings.`,
  untrained_encoder: ({ encoder }) =>
    `With the encoder ${quoted(encoder)}, confidences and rejections are unreliable. Choose ` +
    "another in Settings, or ask the server's operator to train it.",
};

export function warningText({ kind, fields, intents, message }) {
  return KINDS[kind]?.(fields, intents.map(quoted)) ?? message;
}
