// The frame: which page the address names, and keeping it in step with the server.

import { key } from "./api.js";
import { botsPage } from "./pages/bots.js";
import { entitiesPage } from "./pages/entities.js";
import { historyPage } from "./pages/history.js";
import { inboxPage } from "./pages/inbox.js";
import { intentsPage } from "./pages/intents.js";
import { qualityPage } from "./pages/quality.js";
import { session, signInAgain, signInPage, signOut, startSession } from "./pages/session.js";
import { settingsPage } from "./pages/settings.js";
import { tryPage } from "./pages/try.js";
import { href, route } from "./route.js";
import { botNamed } from "./state/bot.js";
import { queue } from "./state/queue.js";
import { Reading } from "./state/reading.js";
import { button } from "./ui/controls.js";
import { closeDialog, dialogIsOpen, dialogView } from "./ui/dialog.js";
import { act, h, mount, redraw } from "./ui/dom.js";
import { statusBar, whenRead } from "./ui/status.js";

const POLL_MS = 3_000;

// A page is made once for each bot, so that it keeps what was typed. It has a `view`, and may
// have `enter`, `poll` and `onKey`.
const PAGES = new Map([
  ["intents", ["Intents", intentsPage]],
  ["entities", ["Entities", entitiesPage]],
  ["try", ["Try it", tryPage]],
  ["inbox", ["Inbox", inboxPage]],
  ["quality", ["Quality", qualityPage]],
  ["history", ["History", historyPage]],
  ["settings", ["Settings", settingsPage]],
]);
const pagesOfBots = new WeakMap();
const opening = new Reading();
let open = {};
let outdated;
let polling = false;

function pageOf(bot, name) {
  if (!pagesOfBots.has(bot)) pagesOfBots.set(bot, {});
  const pages = pagesOfBots.get(bot);
  pages[name] ??= PAGES.get(name)[1](bot);
  return pages[name];
}

/** Opens what the address names, unless it is open. */
function followAddress() {
  const { botId, page } = route();
  const [bot, name] = [botId && botNamed(botId), PAGES.has(page) ? page : "intents"];
  if (open.page && open.bot === bot && open.name === name) return;
  open = { bot, name, page: bot ? pageOf(bot, name) : botsPage() };
  outdated = undefined;
  document.title = `${bot ? `${PAGES.get(name)[0]} · ${bot.id}` : "Bots"} · intentd`;
  opening.clear();
  if (bot && !bot.content) opening.load(() => bot.refresh());
  open.page.enter?.();
  redraw(() => {
    scrollTo(0, 0);
    document.querySelector("main").focus({ preventScroll: true });
    document.querySelector("main [autofocus]")?.focus();
  });
}

async function poll() {
  const { bot, page } = open;
  if (polling || document.hidden || !bot?.content) return;
  polling = true;
  const error = await Promise.all([bot.refresh(), page.poll?.()]).then(
    () => undefined,
    (thrown) => thrown,
  );
  if (open.bot === bot) outdated = error;
  polling = false;
  redraw();
}

function navigation() {
  const { bot, name } = open;
  const link = (to, label, here) => h("a", { href: to, "aria-current": here && "page" }, label);
  const pageLink = ([own, [label]]) => link(href(bot.id, own), label, own === name);
  return h(
    "nav",
    { "aria-label": "Pages" },
    h("a.brand", { href: "#/" }, h("img", { src: "console/icon.svg", alt: "" }), "intentd"),
    session.value && link("#/", "All bots", !bot),
    bot && h("p.bot-name", { title: bot.id }, bot.id),
    bot && h(".pages", [...PAGES].map(pageLink)),
    session.value && key.get() && button("Sign out", signOut, ".link"),
  );
}

function content() {
  if (!session.value) return signInPage();
  const { bot, page } = open;
  return bot && !bot.content ? whenRead(opening) : page.view(route().query);
}

function view() {
  if (session.value) followAddress();
  return [
    navigation(),
    h("main", { key: `${open.bot?.id} ${open.name}`, tabindex: -1 }, content()),
    session.value && statusBar(outdated, signInAgain),
    dialogView(),
  ];
}

addEventListener("hashchange", () => {
  closeDialog();
  redraw(poll);
});
addEventListener("keydown", (event) => {
  if (open.bot?.content && open.page.onKey && !dialogIsOpen()) act(() => open.page.onKey(event));
});
addEventListener("beforeunload", (event) => queue.pending.length && event.preventDefault());
addEventListener("online", () => queue.run());
// A file that misses the drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
document.addEventListener("visibilitychange", poll);
setInterval(poll, POLL_MS);

mount(document.body, view, (error) => queue.report(error));
startSession();
