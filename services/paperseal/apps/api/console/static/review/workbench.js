// The scan, its text and the tools around them.

import { linkTo } from "../shared/api.js";
import { fill, h, icon } from "../shared/dom.js";
import { keycap } from "../shared/parts.js";
import { LEFT_OUT, count } from "../shared/wording.js";
import { FieldList } from "./fields.js";
import { LEGEND, onKey } from "./keys.js";
import { Panes } from "./panes.js";
import { showPlan } from "./plan.js";
import { wordBox } from "./word-box.js";

/** `shortcuts` are further commands for keys that are pressed with Ctrl. */
export function workbench(editor, { fileNames, shortcuts, signal }) {
  const panes = new Panes(editor);
  const pageView = h(".panes", panes.scan, panes.text);
  const fields = new FieldList(editor, { pageView, onPageShown: () => panes.revealChosen(), signal });
  const { input, element: box } = wordBox(editor);
  const withCtrl = {
    z: editor.undo,
    "shift+z": editor.redo,
    y: editor.redo,
    m: () => editor.addText(),
    o: () => editor.replaceWith(editor.otherReading),
    b: () => panes.toggleZoom(),
    g: () => showPlan(editor),
    ...shortcuts,
  };
  addEventListener("keydown", (event) => onKey(event, { editor, input, withCtrl }), { signal });

  const doubt = (label, onclick) => h("button", { onclick, disabled: !editor.doubts.length }, label);
  const steps = [doubt("Previous", () => editor.stepThroughDoubts(-1)), doubt("Next doubt", () => editor.moveOn())];
  const legend = Object.entries(LEGEND).map(([keys, meaning]) => h("span", h("kbd", keys), meaning));
  const bench = h(
    ".workbench.card.flush",
    toolbar(editor, fileNames, withCtrl),
    pageView,
    fields.element,
    h(".editor", panes.closeUp, box, h(".actions", fields.button, steps)),
  );
  return [bench, h("p.keys.muted", legend)];
}

function toolbar(editor, fileNames, withCtrl) {
  const { job_id, pages } = editor.review;
  const turn = (name, label, by) =>
    h("button", { onclick: () => editor.open(editor.position + by), "aria-label": label }, icon(name));
  const [previous, next] = [turn("previous", "Previous page", -1), turn("next", "Next page", 1)];
  const onchange = () => editor.open(Number(picker.value));
  const picker = h("select", { "aria-label": "Page", onchange }, pageOptions(pages, fileNames));
  editor.addEventListener("arranged", () => fill(picker, pageOptions(pages, fileNames)));
  const arrange = h("button", { onclick: withCtrl.g }, "Pages", keycap("Ctrl G"));
  const progress = h("span.progress-note");
  const original = h("a.button.quiet", { download: "" }, icon("download"), "Original");
  const add = h("button", { onclick: withCtrl.m }, "Add missed text", keycap("Ctrl M"));
  const undo = h("button.quiet", { onclick: withCtrl.z }, "Undo");
  const showProgress = () => fill(progress, progressOf(editor));
  editor.addEventListener("saved", showProgress);
  editor.addEventListener("change", () => {
    if (!editor.page) return;
    // It names the page that is shown, also while another is on its way or has failed to come.
    picker.value = editor.position;
    previous.disabled = editor.position === 0;
    next.disabled = editor.position === pages.length - 1;
    add.disabled = editor.summary.output == null;
    original.href = linkTo(`/v1/jobs/${job_id}/inputs/${editor.summary.input}`);
    showProgress();
  });
  return h(
    ".toolbar",
    h(".actions.paging", previous, picker, next),
    progress,
    h(".actions", undo, original, arrange, add),
  );
}

function pageOptions(pages, fileNames) {
  const split = pages.some((each) => each.output > 1);
  const merged = pages.some((each) => each.input > 0);
  return pages.map(({ input, index, output, set_aside, doubtful }, value) => {
    const notes = [
      `Page ${value + 1} of ${pages.length}`,
      merged && `${fileNames[input] || `file ${input + 1}`}, page ${index + 1}`,
      split && output && `document ${output}`,
      set_aside && `left out: ${LEFT_OUT[set_aside]}`,
      doubtful && "doubtful",
    ];
    return h("option", { value }, notes.filter(Boolean).join(" · "));
  });
}

function progressOf({ doubts, work }) {
  const seen = doubts.filter(work.hasSeen).length;
  const sights = doubts.length ? `${seen} of ${count(doubts.length, "doubt")} seen` : "No doubts";
  const counts = h("span.muted", `${sights} · ${count(work.corrections.length, "correction")} · `);
  if (work.failure) return [counts, h("strong.error", { title: work.failure.message }, "Not saved")];
  return [counts, h("span.muted", work.hasUnsavedText ? "Saving…" : "Saved")];
}
