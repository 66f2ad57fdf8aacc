// The input in which the chosen word is edited, and what there is to say about that word.

import { fill, h } from "../shared/dom.js";
import { keycap } from "../shared/parts.js";
import { DOUBTS, LEFT_OUT } from "../shared/wording.js";
import { fieldValueInWords, nextFieldValue } from "./field-items.js";

export function wordBox(editor) {
  const oninput = ({ inputType }) => editor.type(input.value.replace(/\p{Cc}/gu, " ").trim(), inputType);
  const attributes = { maxlength: 1000, autocomplete: "off", autocapitalize: "off", spellcheck: "false", dir: "auto" };
  const input = h("input", { "aria-label": "Text of the chosen word", ...attributes, oninput });
  const hint = h("small.muted.hint", { "aria-live": "polite" });
  const other = h("button.other-reading", { onclick: () => editor.replaceWith(editor.otherReading) });
  const change = h(
    "button",
    { onclick: () => editor.replaceWith(nextFieldValue(editor.item)) },
    "Change",
    keycap("Space"),
  );

  editor.addEventListener("chosen", () => {
    const text = editor.item?.typed ?? editor.item?.text ?? "";
    input.value = editor.item?.toggles ? fieldValueInWords(editor.item, text) : text;
    input.focus({ preventScroll: true });
    input.select();
  });
  editor.addEventListener("change", () => {
    if (!editor.page) return;
    input.readOnly = !editor.editable || editor.item.toggles === true;
    change.hidden = !(editor.editable && editor.item.toggles);
    fill(hint, describe(editor));
    fill(other, "Use ", h("q", editor.otherReading), keycap("Ctrl O")).hidden = !editor.otherReading;
  });
  editor.addEventListener("finished", () => fill(hint, h("strong", "No doubt is left. Ctrl+Enter approves.")));
  return { input, element: h(".grow", h(".word-box", input, other, change), hint) };
}

function describe({ awaited, deciding, summary, item, items, editable, placing }) {
  if (deciding) return "Your decision is on its way, so nothing can be changed.";
  if (awaited != null) return `Loading page ${awaited + 1}…`;
  if (summary.output == null)
    return `This page is in no output (${LEFT_OUT[summary.set_aside]}), so it cannot be changed.`;
  if (!item) return "No word is chosen.";
  if (!editable) return "This is text in the file itself, so it cannot be changed.";
  if (item.kind) {
    const read = [": read as ", h("q", fieldValueInWords(item, item.text)), `, confidence ${item.confidence}. `];
    return [h("strong", item.place.field), read, item.problem];
  }
  if (item.place.word != null) {
    const second = item.alternative && item.doubtful && [", or else ", h("q", item.alternative)];
    const why = item.doubtful && item.doubt in DOUBTS && ` ${DOUBTS[item.doubt]}`;
    const removed = item.typed === "" && " It will be removed.";
    return ["Read as ", h("q", item.text), second, `, confidence ${item.confidence}.`, why, removed];
  }
  const previous = items.slice(0, items.indexOf(item)).findLast((each) => each.typed ?? each.text);
  const after = previous && [previous.line === item.line ? "after " : "on a new line after "];
  const where = [
    " It is read ",
    previous ? [after, h("q", previous.typed ?? previous.text)] : "first on the page",
    ".",
  ];
  if (placing) return ["Type the missed text. Until then, arrows move its box and Shift resizes it.", where];
  return [item.typed ? "Text that you added." : "This ink gave no text. Type what it says, if anything.", where];
}
