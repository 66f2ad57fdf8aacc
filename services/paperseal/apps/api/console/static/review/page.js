// The page on which a job is reviewed. It follows the job, and leaves once anyone has decided.

import { actionButton } from "../shared/action.js";
import { get } from "../shared/api.js";
import { concernList } from "../shared/concerns.js";
import { fill, h } from "../shared/dom.js";
import { requestOf } from "../shared/job-requests.js";
import { detailsOf, nameOf } from "../shared/jobs.js";
import { LiveView } from "../shared/live.js";
import { badge, heading, keycap, toast } from "../shared/parts.js";
import { count, words } from "../shared/wording.js";
import { askToApprove, askToReject } from "./decision.js";
import { Editor } from "./editor.js";
import { Pages } from "./pages.js";
import { Work, keyOf } from "./work.js";
import { workbench } from "./workbench.js";

export function reviewPage({ main, me, signal, id }) {
  let opened = null;
  let screen = null;
  const open = async (job) => {
    const [review, details, work] = await Promise.all([
      get(`${job.status_url}/review`, signal),
      detailsOf(job, me),
      Work.of(job, signal),
    ]);
    const editor = new Editor(review, work, new Pages(review, signal));
    await editor.pages.load(editor.firstPosition);
    return { editor, details, name: nameOf(job, details) };
  };
  const load = async () => {
    const job = await get(`/v1/jobs/${id}`, signal);
    if (job.state === "needs_review" && !opened) {
      const found = await open(job);
      opened ??= found;
    }
    return job;
  };
  const leave = (job) => {
    const work = Work.close(job);
    if (signal.aborted) return;
    const mine = job.reviewer === me.subject;
    if (work && !mine) toast(overtaken(job, opened?.name ?? nameOf(job), work), "bad");
    if (opened && mine) toast(`${opened.name} is ${verdict(job)}.`);
    if (work && mine && verdict(job) === "approved") reportUnused(job, opened?.name ?? nameOf(job), work);
    location.replace(opened && mine ? "#/review" : `#/jobs/${id}`);
  };
  const draw = (job) => {
    if (job.state !== "needs_review") return leave(job);
    const decide = (verb, body) => opened.editor.whileDeciding(requestOf(job, opened.name, verb, body)).then(leave);
    screen ??= reviewScreen(job, opened, { me, signal, decide });
    return screen;
  };
  main.classList.add("review");
  fill(main, new LiveView({ signal, everyMs: 2000, load, draw }).element);
}

const verdict = (job) => (job.reason === "rejected_by_reviewer" ? "rejected" : "approved");

function overtaken(job, name, { corrections }) {
  const decided = job.reviewer && `${job.reviewer} has already ${verdict(job)} ${name}.`;
  const unused = corrections.length ? ` Your ${count(corrections.length, "correction")} did not go into it.` : "";
  return (decided ?? `${name} was ${job.erased ? "erased" : "cancelled"} while you were reviewing it.`) + unused;
}

/** An approval from another tab, or one whose answer was lost, can lack what was typed here since. */
async function reportUnused(job, name, work) {
  const corrections = work.corrections.filter((each) => !work.plan?.left_out.includes(each.page));
  const approved = corrections.length > 0 && (await get(`${job.status_url}/review`).catch(() => null));
  if (!approved) return;
  const texts = new Map(approved.corrections.map((each) => [keyOf(each), each.text]));
  const unused = corrections.filter((each) => texts.get(keyOf(each)) !== each.text).length;
  if (unused) toast(`${name} had already been approved, without ${count(unused, "later correction")}.`, "bad");
}

function reviewScreen(job, { editor, details, name }, { me, signal, decide }) {
  // An amendment is its opener's to approve, but never that of whoever first sent the documents.
  const own = (job.parent?.submitter ?? job.submitter) === me.subject;
  const facts = h("span.badges");
  const showFacts = () => fill(facts, about(job, details, editor));
  editor.addEventListener("arranged", showFacts);
  showFacts();
  const button = (selector, label, keys, ask) =>
    actionButton(selector, [label, keycap(keys)], () => ask(editor, { name, me, signal, decide }), {
      lock: job.job_id,
    });
  const reject = button(".danger", "Reject", "Ctrl ⇧ ↵", askToReject);
  const approve = Object.assign(button(".primary", "Approve", "Ctrl ↵", askToApprove), { disabled: own });
  const shortcuts = { enter: () => approve.click(), "shift+enter": () => reject.click() };
  const screen = h(
    ".review-screen",
    heading([h("span", name), facts], why(job), reject, approve),
    own && h("p.notice.warn", "You submitted this job, so someone else must approve it."),
    concernList(editor.review.concerns, (page) => editor.open(page)),
    workbench(editor, { fileNames: details?.file_names ?? [], shortcuts, signal }),
  );
  document.addEventListener("visibilitychange", () => editor.work.save(), { signal });
  addEventListener("focus", () => editor.work.save(), { signal });
  editor.start();
  return screen;
}

const why = (job) => [badge(words(job.reason), "warn"), " ", job.message];

function about({ options }, details, { plan }) {
  const outputs = plan.documents;
  const expected = options.expected_documents;
  const found = `${count(outputs.length, "document")} found${expected ? `, ${expected} expected` : ""}`;
  const leftOut = plan.left_out.length;
  return [
    details?.reference && badge(["Reference: ", h("bdi", details.reference)], "plain"),
    (expected || options.split || outputs.length > 1) &&
      badge(found, expected && expected !== outputs.length ? "bad" : "plain"),
    leftOut > 0 && badge(`${count(leftOut, "page")} left out`, "warn"),
  ];
}
