// One job: its state, files, outputs and evidence.

import { fieldChange } from "../review/field-items.js";
import { get, linkTo } from "../shared/api.js";
import { concernList } from "../shared/concerns.js";
import { fill, h, icon } from "../shared/dom.js";
import { STATES, detailsOf, nameOf, stateBadge } from "../shared/jobs.js";
import { LiveView } from "../shared/live.js";
import { badge, card, facts, heading } from "../shared/parts.js";
import { LEFT_OUT, count, moment, size, words } from "../shared/wording.js";
import { jobActions } from "./job-actions.js";
import { childrenCard, familyNotices } from "./job-family.js";
import { timeSpent, timeline } from "./job-history.js";

const FORMS = {
  pdf: "Searchable PDF",
  text: "Plain text",
  words: "Words and their places",
  fields: "Fields of its forms",
  original: "Original, as it came",
};
const CORRECTIONS_SHOWN = 50;

export function jobPage({ main, me, signal, id }) {
  const path = `/v1/jobs/${id}`;
  let latest = null;
  const load = async () => {
    const job = await get(path, signal);
    if (JSON.stringify([job.events, job.children]) === JSON.stringify([latest?.job.events, latest?.job.children]))
      return latest;
    const mayRead = me.rights.includes("read_content") && !job.erased && !job.expired.includes("results");
    const [details, events, explanation, review] = await Promise.all([
      detailsOf(job, me),
      get(`${path}/events`, signal),
      get(`${path}/explanation`, signal),
      mayRead && job.draft_sha256 ? get(`${path}/review`, signal) : null,
    ]);
    latest = { job, details, events, explanation, review };
    return latest;
  };
  const draw = ({ job, details, events, explanation, review }) => {
    const title = [h("span", nameOf(job, details)), stateBadge(job), job.held && badge("Legal hold", "warn")];
    const actions = jobActions(job, details, me, () => view.refresh());
    const left = [
      files(job, details),
      outputs(job, me),
      leftOut(job, details),
      timeSpent(explanation),
      timeline(events),
    ];
    const right = [about(job, details, review), childrenCard(job), job.events > 0 && evidence(job, me)];
    return [
      heading(title, h("code", id), actions),
      outcome(job, review),
      familyNotices(job),
      concernList(review?.concerns),
      h(".columns", h(".stack", left), h(".stack", right)),
    ];
  };
  const view = new LiveView({ signal, everyMs: 1000, load, draw });
  fill(main, view.element);
}

function outcome(job, review) {
  const faulty = job.inputs.length > 1 && job.faults.length;
  const message = faulty ? `Nothing was merged, because of ${count(faulty, "file")} named below.` : job.message;
  return message && h(`p.notice.${STATES[job.state][1]}`, message, review?.note && h("q", review.note));
}

const fileName = (details, input) => details?.file_names[input] || `File ${input + 1}`;

function files(job, details) {
  if (job.inputs.length < 2) return null;
  const row = (_, input) => {
    const fault = job.faults.find((each) => each.input === input);
    const name = h(".grow", h("span.name", fileName(details, input)), fault && h("small.error", fault.message));
    return h("li", h("span.muted", input + 1), name, fault && badge("At fault", "bad"));
  };
  return card("Files, in the order of the merge", h("ul.rows.bounded", job.inputs.map(row)));
}

function download(path, title, note) {
  const attributes = { href: linkTo(path), download: "", "aria-label": `Download ${title}` };
  const link = h("a.button", attributes, icon("download"), "Download");
  return h("li", h(".grow", h("span.name", title), h("small.muted", note)), link);
}

function outputs(job, me) {
  const hindrance =
    (job.erased && "The content was erased.") ||
    (job.expired.includes("outputs") && "The outputs have expired.") ||
    (["rejected", "cancelled"].includes(job.state) && "Nothing was published.") ||
    (job.state !== "published" && "Outputs appear here once the job is published.") ||
    (!me.rights.includes("read_content") && "Your roles do not let you read documents.");
  if (hindrance) return card("Outputs", h("p.muted", hindrance));
  const row = (output) => (file) => {
    const note = `${FORMS[file.form] ?? words(file.form)} · ${count(output.pages, "page")} · ${size(file.size_bytes)}`;
    return download(`${job.status_url}/outputs/${encodeURIComponent(file.name)}`, file.name, note);
  };
  const rows = job.outputs.map((output) => output.files.map(row(output)));
  return card("Outputs", h("ul.rows.bounded", rows));
}

function leftOut(job, details) {
  if (!job.left_out.length) return null;
  const row = ({ input, page, reason }) => {
    const place = job.inputs.length > 1 ? `Page ${page} of ${fileName(details, input)}` : `Page ${page}`;
    return h("li", h("span.name.grow", place), badge(words(LEFT_OUT[reason] ?? reason), "warn"));
  };
  const title = `${count(job.left_out.length, "page")} left out of every output`;
  return card(title, h("ul.rows.bounded", job.left_out.map(row)));
}

const wordChange = ({ text }) => (text ? h("q", text) : "a word removed");

function about(job, details, review) {
  const { options } = job;
  const corrections = review?.corrections ?? [];
  const typed = corrections
    .slice(0, CORRECTIONS_SHOWN)
    .map((each) => h("div", `Page ${each.page + 1}: `, each.field ? fieldChange(each) : wordChange(each)));
  const more = corrections.length > typed.length && h(".muted", `and ${corrections.length - typed.length} more`);
  const entries = [
    ["Reference", details?.reference],
    ["Submitted", job.submitted && `${moment(job.submitted)} by ${job.submitter}`],
    ["Pages", job.pages],
    ["Reading", options && (options.ocr ? `${words(options.profile)}, ${options.languages.join("+")}` : "No OCR")],
    ["Format", options?.pdfa && "PDF/A-2b"],
    ["Split", options?.split],
    ["Documents expected", options?.expected_documents],
    ["Reviewed", job.reviewer && `${moment(job.reviewed)} by ${job.reviewer}`],
    [count(corrections.length, "correction"), typed.length && [typed, more]],
  ];
  return card("Details", facts(entries));
}

function evidence(job, me) {
  const code = (sha256) => sha256 && h("code.block", sha256);
  const digests = facts([
    [job.inputs.length > 1 ? "Inputs' SHA-256" : "Input's SHA-256", job.inputs.map(code)],
    ["Draft for review", code(job.draft_sha256)],
    ["Signed manifest", code(job.manifest_sha256)],
  ]);
  const bundle = download(`${job.status_url}/bundle`, "Evidence bundle", count(job.events, "signed event"));
  if (!job.manifest_sha256) return card("Evidence", digests, h("ul.rows", bundle));
  const hasInputs = job.pages > 0 && job.parent?.relation !== "redacts" && !job.erased;
  const mayHaveInputs = hasInputs && me.rights.includes("read_content") && !job.expired.includes("originals");
  const rows = [
    download(`${job.status_url}/report`, "Report", "What happened, in plain words, to print"),
    bundle,
    mayHaveInputs &&
      download(`${job.status_url}/bundle?inputs=true`, "Bundle with the inputs", "Also what came in, with its names"),
  ];
  const how = h(
    "p.muted",
    "Check a bundle offline with ",
    h("code", "paperseal verify BUNDLE --trust trust.json"),
    ". Ask whoever runs paperseal for that file of public keys, and get it by another way than the bundle. ",
    "On a local deployment it is in the home folder.",
  );
  return card("Evidence", digests, h("ul.rows", rows), how);
}
