// The names of settings and of their values.

const LANGUAGE_NAMES = new Intl.DisplayNames("en", { type: "language" });
const LANGUAGES = (
  "en ar bg ca zh hr cs da nl et fi fr de el he hi hu id it ja ko lv lt ms nb fa pl pt ro ru " +
  "sr sk sl es sv th tr uk ur vi"
).split(" ");
const SETTINGS = {
  language: ["Language", (tag) => (tag ? languageName(tag) : "any")],
  time_zone: ["Time zone", (zone) => zone || "UTC"],
  method: ["Method"],
  encoder: ["Encoder"],
  encoder_named: ["Choice of encoder", (named) => (named === "true" ? "fixed" : "automatic")],
  confidence_threshold: [
    "Confidence threshold",
    (value) => (value === "auto" ? "automatic" : value),
  ],
  "capture.enabled": ["Keep users' messages", yesOrNo],
  "capture.mask_cards": ["Mask card numbers", yesOrNo],
  "capture.retention_days": ["Days to keep a message"],
  "capture.max_messages": ["Most messages to keep"],
};

function yesOrNo(value) {
  return value === "true" ? "yes" : "no";
}

export function languageName(tag) {
  try {
    return LANGUAGE_NAMES.of(tag.replaceAll("_", "-"));
  } catch {
    return tag; // The server takes some tags that the browser does not.
  }
}

/** The common languages, after any `others` that are in play. */
export function languageOptions(unset, ...others) {
  const rare = others.filter((tag) => tag && !LANGUAGES.includes(tag));
  return [["", unset], ...[...rare, ...LANGUAGES].map((tag) => [tag, languageName(tag)])];
}

export function settingChange({ name, before, after }) {
  const [label, worded = String] = SETTINGS[name] ?? [name];
  return `${label}: ${worded(before)} → ${worded(after)}`;
}
