// The page on which a reviewer marks what a redacted copy must not hold, and sees every match before confirming.

import { actionButton, actionForm, field, mistakeIn } from "../shared/action.js";
import { get, post } from "../shared/api.js";
import { confirmAction } from "../shared/dialog.js";
import { fill, h, icon } from "../shared/dom.js";
import { detailsOf, nameOf } from "../shared/jobs.js";
import { LiveView, fillKeepingFocus } from "../shared/live.js";
import { badge, heading } from "../shared/parts.js";
import { count } from "../shared/wording.js";
import { Marking, isOn } from "./marking.js";
import { Sheet } from "./sheet.js";

export function redactPage({ main, me, signal, id }) {
  let opened = null;
  let screen = null;
  const load = async () => {
    const job = await get(`/v1/jobs/${id}`, signal);
    if (job.state !== "published" || job.erased || job.expired.includes("outputs"))
      throw new Error("Only a published job that still has its outputs can be redacted.");
    opened ??= { job, name: nameOf(job, await detailsOf(job, me)), fieldNames: await fieldNamesOf(job, signal) };
    return id;
  };
  const draw = () => {
    screen ??= redactScreen(opened, me, signal);
    return screen;
  };
  main.classList.add("review");
  fill(main, new LiveView({ signal, everyMs: 5000, load, draw }).element);
}

/** Those of each form, from one output that has it. */
async function fieldNamesOf(job, signal) {
  const files = job.outputs.flatMap((output) => output.files).filter((file) => file.form === "fields");
  const byForms = new Map(files.map((file) => [JSON.stringify(file.forms.map((each) => each.version)), file]));
  const read = await Promise.all(
    [...byForms.values()].map(({ name }) => get(`${job.status_url}/outputs/${name}`, signal)),
  );
  return [...new Set(read.flatMap(({ forms }) => forms.flatMap(({ fields }) => Object.keys(fields))))];
}

function redactScreen({ job, name, fieldNames }, me, signal) {
  const marking = new Marking(job, signal);
  const place = ({ output, page }) => (job.outputs.length > 1 ? `Document ${output}, page ${page}` : `Page ${page}`);
  const confirm = actionButton(".primary", "Redact…", () => askToRedact(marking, name, me));
  const [chosen, found] = [h(".actions"), h(".stack")];
  marking.addEventListener("change", () => {
    confirm.disabled = !marking.isCurrent || !marking.going.length || marking.findings.unmatched.length > 0;
    fill(chosen, chips(marking));
    fillKeepingFocus(found, findings(marking, place));
  });
  const side = h(".pane.redact-side.stack", phraseForm(marking), fieldPicker(marking, fieldNames), chosen, found);
  const bench = h(".workbench.card.flush", paging(marking, place), h(".panes", new Sheet(marking).element, side));
  const back = h("a.button", { href: `#/jobs/${job.job_id}` }, "Back to the job");
  const subtitle = "The job stays as it is. A new one holds the copy.";
  const newer = job.superseded_by && h("a", { href: `#/redact/${job.superseded_by}` }, "Redact the amendment instead.");
  marking.refresh();
  return h(
    ".review-screen",
    heading(h("span", `Redact ${name}`), subtitle, back, confirm),
    newer && h("p.notice.warn", "This job is superseded. ", newer),
    bench,
  );
}

function paging(marking, place) {
  const pages = marking.job.outputs.flatMap(({ number, pages }) =>
    Array.from({ length: pages }, (_, at) => ({ output: number, page: at + 1 })),
  );
  const go = (at) => pages[at] && marking.show(pages[at]);
  const options = pages.map((each) => h("option", place(each)));
  const picker = h("select", { "aria-label": "Page", onchange: () => go(picker.selectedIndex) }, options);
  const turn = (name, label, by) =>
    h("button", { onclick: () => go(picker.selectedIndex + by), "aria-label": label }, icon(name));
  marking.addEventListener("change", () => {
    picker.selectedIndex = pages.findIndex((each) => isOn(each, marking.shown));
  });
  const steps = h(".actions.paging", turn("previous", "Previous page", -1), picker, turn("next", "Next page", 1));
  return h(".toolbar", steps, h("span.muted", "Click a word, or drag over an area. Click again to take it off."));
}

function phraseForm(marking) {
  const input = h("input", { name: "phrase", maxlength: 200, autocomplete: "off" });
  const add = () => {
    const phrase = input.value.trim();
    if (!/[\p{L}\p{N}]/u.test(phrase)) throw mistakeIn("phrase", "Type a name, a number or other words.");
    input.value = "";
    return marking.has("phrases", phrase) || marking.toggle("phrases", phrase);
  };
  const hint = "Give a first name and a surname each by itself too, if it may stand alone.";
  return actionForm(".phrase-form", add, field("Phrase to remove", input, hint), h("button", "Find"));
}

function fieldPicker(marking, names) {
  const onchange = ({ target }) => {
    if (!marking.has("fields", target.value)) marking.toggle("fields", target.value);
    target.selectedIndex = 0;
  };
  const options = [
    h("option", { hidden: true }, "Remove a field…"),
    names.map((value) => h("option", { value }, value)),
  ];
  return names.length > 0 && h("select", { "aria-label": "Field to remove", onchange }, options);
}

function chips(marking) {
  const chip = (kind) => (mark) => {
    const lacks = marking.isCurrent && marking.findings.unmatched.includes(mark);
    const attributes = { onclick: () => marking.toggle(kind, mark), title: "Take this off" };
    return h(`button.chip.${lacks ? "danger" : ""}`, attributes, h("bdi", mark), lacks && " matches nothing", " ✕");
  };
  return ["phrases", "fields"].map((kind) => marking.marks[kind].map(chip(kind)));
}

function findings(marking, place) {
  const { failure, isCurrent, going } = marking;
  if (failure)
    return h("p.notice.bad", failure.message, " ", h("button", { onclick: () => marking.refresh() }, "Try again"));
  const link = (each) => h("button.quiet", { onclick: () => marking.show(each) }, place(each));
  const row = (each) => {
    const { output, page, word, text, spared } = each;
    const toggle = {
      onclick: () => marking.toggle("spared", { output, page, word }),
      "data-lock": `${output} ${page} ${word}`,
    };
    return h(
      `li.${spared ? "stays" : ""}`,
      link(each),
      h("bdi.grow", text || "An area with no text"),
      each.field && badge(each.field, "plain"),
      each.near_miss && badge("Near miss", "warn"),
      word != null && h("button", toggle, spared ? "Remove" : "Let it stay"),
    );
  };
  const unread = [...new Map(marking.findings.unread.map((each) => [place(each), each])).values()];
  const parts = [...new Set(marking.findings.parts.map((each) => each.text))].slice(0, 20);
  const adding = (text) => h("button.chip", { onclick: () => marking.toggle("phrases", text) }, h("bdi", text));
  return [
    parts.length > 0 &&
      h("p.notice.warn", "These parts of a phrase stand alone, and stay. Click to remove one: ", parts.map(adding)),
    unread.length > 0 &&
      h("p.notice.warn", "Some ink gave no text, so no phrase is found in it. Look at: ", unread.map(link)),
    h("h2", { role: "status" }, isCurrent ? `${count(going.length, "place")} to remove` : "Looking…"),
    h("ul.rows.matches", marking.findings.found.map(row)),
  ];
}

function askToRedact({ job, marks, going, findings }, name, me) {
  const pages = new Set(going.map(({ output, page }) => `${output} ${page}`)).size;
  const spared = findings.found.length - going.length;
  const body = [
    h("p", `A copy will be published with ${count(going.length, "place")} blacked out on ${count(pages, "page")}.`),
    spared > 0 && h("p.notice.warn", `You let ${spared} of the matches stay.`),
    findings.parts.length > 0 &&
      h("p.notice.warn", `A part of a phrase stays in ${count(findings.parts.length, "place")}.`),
    findings.unread.length > 0 &&
      h("p.notice.warn", `Ink that gave no text stays in ${count(findings.unread.length, "place")}.`),
    h("p", "Its signed manifest will name ", h("strong", me.subject), " as having redacted it."),
  ];
  const action = async () => {
    const copy = await post(`${job.status_url}/redact`, marks);
    location.hash = `#/jobs/${copy.job_id}`;
  };
  confirmAction({ title: `Redact ${name}?`, body, verb: "Make the copy", action });
}
