// Files that the owner gives us, the options for reading them, and files that we give back.

import { Refusal } from "../state/content.js";
import { counted } from "../words/format.js";
import { languageOptions } from "../words/settings.js";
import { bound, button, field, select, suggestions } from "./controls.js";
import { h } from "./dom.js";

const MOST_BYTES = 80 * 2 ** 20;
const ENCODINGS = [
  ["", "Unicode (UTF-8)"],
  ["windows-1252", "Western European"],
  ["windows-1250", "Central European"],
  ["windows-1251", "Cyrillic"],
  ["windows-1253", "Greek"],
  ["windows-1254", "Turkish"],
  ["windows-1255", "Hebrew"],
  ["windows-1256", "Arabic"],
  ["windows-1257", "Baltic"],
  ["mac-roman", "Western European (Mac)"],
  ["cp932", "Japanese (Shift JIS)"],
  ["cp949", "Korean"],
  ["gb18030", "Simplified Chinese"],
  ["cp950", "Traditional Chinese"],
];
const BLANK_INTENT = [
  ["", "Is a mistake"],
  ["above", "Has the intent above it"],
  ["skip", "Is skipped"],
  ["out-of-domain", "Is out of domain"],
];

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Refusal(`${file.name} cannot be read. Zip a folder first.`));
    reader.readAsDataURL(file);
  });
}

/** Gives `take` the files' `title`, and their `inputs` for the API. */
async function upload(files, take) {
  if (!files.length) return;
  if (files.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES) {
    throw new Refusal("That is over 80 MiB. Zip the files first.");
  }
  const input = async (file) => ({ files: { [file.name]: await base64(file) } });
  const title = files.length > 1 ? counted(files.length, "file") : files[0].name;
  take({ title, name: files[0].name, inputs: await Promise.all(files.map(input)) });
}

export function fileButton(label, take, kind) {
  const onchange = ({ target }) => {
    const files = [...target.files];
    target.value = ""; // So that the same file can be chosen again.
    return upload(files, take);
  };
  return [
    button(label, ({ currentTarget }) => currentTarget.nextSibling.click(), kind),
    h("input", { type: "file", multiple: true, hidden: true, onchange }),
  ];
}

let dragging = false;

export function dropZone(title, about, take) {
  const drag = (over) => () => {
    dragging = over;
  };
  const ondrop = ({ dataTransfer }) => {
    dragging = false;
    return upload([...dataTransfer.files], take);
  };
  const events = { ondragover: drag(true), ondragleave: drag(false), ondrop };
  return h(
    ".drop",
    { class: dragging && "over", ...events },
    h("h2", title),
    h("p.muted", about),
    fileButton("Choose files", take),
  );
}

/** How to read the files. The form opens by itself when an error asks for one of its options. */
export class ReadOptions {
  #draft = { language: "", encoding: "", textColumn: "", intentColumn: "", blankIntent: "" };
  #choices = { languages: [], columns: [] };
  #needed = false;

  get given() {
    return Object.fromEntries(Object.entries(this.#draft).filter(([, value]) => value));
  }

  view(error) {
    if (error?.kind === "import_option") {
      const { option, choices } = error.fields;
      this.#needed = true;
      if (choices)
        this.#choices[option === "language" ? "languages" : "columns"] = choices.split("\n");
    }
    const { languages, columns } = this.#choices;
    const choice = (name, options) => select(options, bound(this.#draft, name));
    const column = (name) =>
      h("input", {
        ...bound(this.#draft, name),
        list: "columns",
        placeholder: "Its title or number",
      });
    return h(
      "details",
      { open: this.#needed },
      h("summary", "How to read the file"),
      h(
        ".pairs",
        field("Language", choice("language", languageOptions("As the file says", ...languages))),
        field("Encoding", choice("encoding", ENCODINGS)),
        field("Column of messages", column("textColumn")),
        field("Column of intents", column("intentColumn")),
        field("A row without an intent", choice("blankIntent", BLANK_INTENT)),
      ),
      suggestions("columns", columns),
    );
  }
}

export function download(name, text) {
  const address = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
  URL.revokeObjectURL(address);
}
