// The fields of a form as things that a reviewer can choose. Each stands in for the words that fill it in.

import { h } from "../shared/dom.js";

const [TICKED, EMPTY] = ["☒", "☐"];
const STATES = { box: ["Not ticked", "Ticked"], signature: ["Not signed", "Signed"] };

const textOf = ({ kind, value }) => (kind in STATES ? (value ? TICKED : EMPTY) : value);

/** What a field's reading adds to an item. `own` are its words, and `check` says why it is in doubt, if it is. */
export function fieldFacts({ kind, value, box, confidence, options, alternative }, own, check) {
  return {
    kind,
    text: textOf({ kind, value }),
    box,
    confidence,
    alternative,
    angle: 0,
    options: Object.keys(options),
    // It takes Space, and no typing.
    toggles: kind !== "text",
    source: own.find((word) => ["digital", "field"].includes(word.source))?.source ?? "ocr",
    label: check?.label,
    problem: check?.problem,
  };
}

export function nextFieldValue({ kind, options, typed, text }) {
  const values = kind === "choice" ? [...options, ""] : [TICKED, EMPTY];
  return values[(values.indexOf(typed ?? text) + 1) % values.length];
}

export function fieldValueInWords({ kind }, text) {
  if (kind in STATES) return STATES[kind][Number(text === TICKED)];
  return text || (kind === "choice" ? "None ticked" : "Empty");
}

/** A correction in words. `reading` is the machine's, if it is at hand. */
export function fieldChange({ field, text }, reading) {
  const was = reading && [h("q", fieldValueInWords(reading, textOf(reading))), " → "];
  return [h("strong", field), " ", was, h("q", fieldValueInWords(reading ?? {}, text))];
}
