// Asks before an action that cannot be undone.

import { actionForm } from "./action.js";
import { h } from "./dom.js";
import { keycap } from "./parts.js";

/** One that has just closed stays in the document until the browser gets round to its `close` event. */
export const isDialogOpen = () => document.querySelector("dialog[open]") != null;

/**
 * Runs `action` with the form's data once it is confirmed, and stays open to show an error.
 * Only a click or Ctrl+Enter confirms, so no run of letters, spaces, Tab and Enter can.
 */
export function confirmAction({ title, body, verb, tone = "primary", action }) {
  if (isDialogOpen()) return;
  const back = h("button", { type: "button", onclick: (event) => event.detail > 1 || dialog.close() }, "Go back");
  const submit = h(`button.${tone}`, verb, keycap("Ctrl ↵"));
  const note = h("p.notice.busy", { role: "status", hidden: true });
  const showSent = (sent) => {
    back.textContent = sent ? "Close" : "Go back";
    note.textContent = "This is on its way, and closing does not take it back. You will be told the outcome.";
    note.hidden = !sent;
  };
  const run = async (data) => {
    showSent(true);
    await action(data).finally(() => showSent(false));
    dialog.close();
  };
  const onkeydown = (event) => {
    const confirms = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    const presses = event.key === "Enter" || event.key === " ";
    if (confirms || (presses && event.target === submit)) event.preventDefault();
    if (confirms && !event.repeat) form.requestSubmit();
  };
  const form = actionForm("", run, body, note, h(".actions", back, submit));
  const dialog = h("dialog", { "aria-label": title, onkeydown, onclose: () => dialog.remove() }, h("h2", title), form);
  document.getElementById("app").append(dialog);
  dialog.showModal();
}
