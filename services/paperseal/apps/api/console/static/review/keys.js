// The review screen's keys. They work as in a form: whatever types a character goes into the chosen word.

import { isDialogOpen } from "../shared/dialog.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const LEGEND = {
  "↵ or Tab": "Next doubt",
  "← ↑ ↓ →": "Any word",
  Esc: "Put back",
  "Ctrl Z": "Undo",
  "PgUp PgDn": "Page",
  "Ctrl B": "Zoom",
};

/** `withCtrl` has a command for each key that is pressed with Ctrl, such as "z" or "shift+z". */
export function onKey(event, { editor, input, withCtrl }) {
  if (event.isComposing || isDialogOpen()) return;
  const { key, target, shiftKey } = event;
  // AltGr, with which many keyboards type letters, counts as Ctrl and Alt.
  if ((event.ctrlKey || event.metaKey) && !event.altKey) {
    const command = withCtrl[(shiftKey ? "shift+" : "") + key.toLowerCase()];
    if (!command) return;
    event.preventDefault();
    if (editor.awaited == null && !(event.repeat && key === "Enter")) command();
    return;
  }
  const types = key.length === 1 || ["Backspace", "Delete", "Dead"].includes(key);
  const onControl = target !== input && target.matches("a, button, select");
  if (onControl && (!types || key === " ")) return;
  if (target !== input && key !== "Tab") {
    input.focus();
    input.select();
  }
  if (!types && !event.altKey && move(event, editor, input)) event.preventDefault();
}

/** Says whether the key was taken. */
function move({ key, shiftKey, repeat, target }, editor, input) {
  if (key === "PageUp" || key === "PageDown") {
    editor.open((editor.awaited ?? editor.position) + (key === "PageUp" ? -1 : 1));
    return true;
  }
  // A doubt must not be passed while it cannot be seen.
  if (editor.awaited != null || (repeat && key === "Enter")) return key === "Enter" || key === "Tab";
  // Past the last doubt Tab leaves the field, as it does in any form.
  if (key === "Tab") return target === input && editor.stepThroughDoubts(shiftKey ? -1 : 1);
  if (key === "Enter" && shiftKey) editor.stepThroughDoubts(-1);
  else if (key === "Enter") editor.moveOn();
  else if (key === "Escape") editor.revert();
  else if (key in ARROWS && !movesCaret(key, shiftKey || repeat, editor, input)) editor.arrow(...ARROWS[key], shiftKey);
  else return false;
  return true;
}

/** Left and right go through the word's letters first, and to its neighbour only from its edge. */
function movesCaret(key, staysInWord, editor, { selectionStart, selectionEnd, value }) {
  if (!editor.editable || editor.placing || ARROWS[key][0] === 0) return false;
  const edge = key === "ArrowLeft" ? 0 : value.length;
  return staysInWord || selectionStart !== edge || selectionEnd !== edge;
}
