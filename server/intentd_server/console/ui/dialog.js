// The one dialog that can be open.

import { explained } from "../words/errors.js";
import { button, form } from "./controls.js";
import { h, redraw } from "./dom.js";

let open;
let count = 0;

/**
 * Shows `view()` under the `title`. The button named `action` is offered while `ready()`, and runs
 * `submit`: the dialog then closes, or shows why it failed. It is red with `danger`, or while
 * `deletes()`. With `needsClick`, Enter in a field does not press it. `onClose` runs however the
 * dialog ends.
 */
export function openDialog(options) {
  closeDialog();
  open = { ready: () => Boolean(options.action), ...options, id: ++count };
}

export function closeDialog(dialog = open) {
  if (!dialog || dialog !== open) return;
  open = undefined;
  dialog.element?.close();
  // That gives a field its focus back, but in Chromium not its caret, so typing would be lost.
  const { activeElement } = document;
  activeElement.blur();
  activeElement.focus({ preventScroll: true });
  dialog.onClose?.();
  redraw();
}

export const dialogIsOpen = () => Boolean(open);

export async function submitDialog(dialog = open) {
  if (dialog.busy || !dialog.ready()) return;
  [dialog.busy, dialog.error] = [true, undefined];
  try {
    const running = dialog.submit();
    if (running instanceof Promise) await running;
    closeDialog(dialog);
  } catch (error) {
    dialog.error = error;
    if (dialog !== open) throw error;
  } finally {
    dialog.busy = false;
  }
}

export function dialogView() {
  if (!open) return;
  const dialog = open;
  const { id, title, view, action, danger, wide, needsClick, busy, error } = dialog;
  const submit = () => submitDialog(dialog);
  const attributes = {
    key: id,
    class: wide && "wide",
    "aria-labelledby": "dialog-title",
    mounted: (element) => {
      dialog.element = element;
      element.showModal();
    },
    // Once a write is sent it cannot be called back, so nothing offers to.
    oncancel: (event) => (busy ? event.preventDefault() : closeDialog(dialog)),
    onclose: () => closeDialog(dialog),
  };
  const content = view(); // First, since it may start a read that `ready` waits for.
  const confirm = { disabled: busy || !dialog.ready(), type: needsClick ? "button" : "submit" };
  return h(
    "dialog",
    attributes,
    form(
      "form.stack",
      () => needsClick || submit(),
      h("h2", { id: "dialog-title" }, title),
      h("fieldset.stack", { disabled: busy }, content),
      error && h("p.problem", { role: "alert" }, explained(error)),
      h(
        ".actions.end.buttons",
        busy && h("span.muted", { role: "status" }, "Working…"),
        button(action ? "Cancel" : "Close", () => closeDialog(dialog), "", { disabled: busy }),
        action &&
          button(
            action,
            needsClick && submit,
            danger || dialog.deletes?.() ? ".danger" : ".primary",
            confirm,
          ),
      ),
    ),
  );
}
