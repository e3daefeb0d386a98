// The frame: which page the address names, signing in, and errors that no page handles.

import { call, key } from "./api.js";
import { Bot } from "./bot.js";
import { button, card, empty, field, fill, form, h, toast } from "./dom.js";
import { botsPage } from "./views/bots.js";
import { historyPage } from "./views/history.js";
import { inboxPage } from "./views/inbox.js";
import { intentsPage } from "./views/intents.js";
import { qualityPage } from "./views/quality.js";
import { settingsPage } from "./views/settings.js";
import { tryPage } from "./views/try.js";

const PAGES = new Map([
  ["intents", ["Intents", intentsPage]],
  ["try", ["Try it", tryPage]],
  ["inbox", ["Inbox", inboxPage]],
  ["quality", ["Quality", qualityPage]],
  ["history", ["History", historyPage]],
  ["settings", ["Settings", settingsPage]],
]);

const main = document.querySelector("main");
let bot;
let leaving = new AbortController();

function navigation(page) {
  const link = (href, label, current) => h("a", { href, "aria-current": current && "page" }, label);
  const signOut = () => {
    key.set("");
    location.reload();
  };
  fill(
    document.querySelector("nav"),
    h("a.brand", { href: "#/" }, h("img", { src: "console/icon.svg", alt: "" }), "intentd"),
    link("#/", "All bots", !bot),
    bot && h("h2", { title: bot.id }, bot.id),
    bot && [...PAGES].map(([name, [label]]) => link(`#/${bot.id}/${name}`, label, name === page)),
    key.get() && button("Sign out", signOut, ".link"),
  );
}

function signIn() {
  const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
  const submit = () => {
    key.set(input.value.trim());
    return show();
  };
  const refused = key.get() && h("p.problem", "That key is wrong, or has been revoked.");
  const hint = "One that may edit. It is kept until you close this tab.";
  const content = [field("API key", input, hint), refused, h("button.primary", "Sign in")];
  fill(main, h(".narrow", card("Sign in", form("form.stack", submit, content))));
  input.focus();
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [, id, name] = location.hash.split("/");
  const page = PAGES.has(name) ? name : "intents";
  if (bot?.id !== id) bot = id ? new Bot(id) : undefined;
  navigation(page);
  const [title, render] = bot ? PAGES.get(page) : ["Bots", botsPage];
  document.title = [title, bot?.id, "intentd"].filter(Boolean).join(" · ");
  main.setAttribute("aria-busy", "true");
  try {
    const [info] = await Promise.all([call("GetServerInfo"), bot?.load()]);
    const content = await render({ bot, info, signal });
    if (signal.aborted) return;
    fill(main, content);
    main.querySelector("[autofocus]")?.focus();
  } catch (error) {
    if (signal.aborted) return;
    if (error.code === "unauthenticated") signIn();
    else fill(main, empty("This page cannot be shown", error.message, button("Try again", show)));
  } finally {
    if (!signal.aborted) main.removeAttribute("aria-busy");
  }
}

addEventListener("hashchange", show);
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, { problem: true }));
// A file that misses the drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
show();
