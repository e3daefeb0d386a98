// Signing in and out.

import { call, key } from "../api.js";
import { Refusal } from "../state/content.js";
import { queue } from "../state/queue.js";
import { Reading } from "../state/reading.js";
import { bound, field, form } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { whenRead } from "../ui/status.js";
import { explained } from "../words/errors.js";
import { counted } from "../words/format.js";

/** Its value is what the server says of itself, once it has let us in. */
export const session = new Reading();
const draft = { secret: "" };
let asked = false;

async function signIn(secret) {
  const info = await call("GetServerInfo", {}, { secret });
  if (info.role === "classify") {
    throw new Refusal("That key may only ask bots. The console needs one that may edit.");
  }
  key.set(secret);
  draft.secret = "";
  return info;
}

export const startSession = () => session.load(() => signIn(key.get()));

function keyField() {
  const rules = { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" };
  const input = h("input", { ...bound(draft, "secret"), ...rules, mounted: (own) => own.focus() });
  return field("API key", input, "One that may edit. It is kept until you close this tab.");
}

export function signInPage() {
  const { error } = session;
  const needsKey = error?.code === "unauthenticated" || error instanceof Refusal;
  if (!needsKey && !asked) return whenRead(session);
  const submit = () => {
    asked = true;
    return session.load(() => signIn(draft.secret.trim()));
  };
  const failed = error && !session.busy && (asked || key.get());
  return form(
    "form.card.stack.narrow",
    submit,
    h("h1", "Sign in"),
    keyField(),
    failed && h("p.problem", { role: "alert" }, explained(error)),
    h("button.primary", "Sign in"),
  );
}

/** With another key, in place of one that was revoked. What is not saved yet is then sent. */
export function signInAgain() {
  const submit = async () => {
    await signIn(draft.secret.trim());
    queue.run();
  };
  openDialog({ title: "Sign in again", action: "Sign in", view: keyField, submit });
}

export function signOut() {
  const submit = () => {
    queue.discard();
    key.set("");
    location.replace(location.pathname); // A fresh page, without the bot in its address.
  };
  if (!queue.pending.length) return submit();
  const view = () => h("p", `${counted(queue.pending.length, "change")} may be lost.`);
  openDialog({
    title: "Sign out before all is saved?",
    action: "Sign out",
    danger: true,
    view,
    submit,
  });
}
