// The three lists of jobs: the review queue, all jobs, and the dead letters.

import { actionButton } from "../shared/action.js";
import { Paging, address, addressWith, onStateChange } from "../shared/address.js";
import { get, withQuery } from "../shared/api.js";
import { fill, h, icon } from "../shared/dom.js";
import { requestOf } from "../shared/job-requests.js";
import { STATES, detailsOf, nameOf, shortId, stateBadge } from "../shared/jobs.js";
import { LiveView } from "../shared/live.js";
import { badge, empty, heading, keycap, table } from "../shared/parts.js";
import { relative, words } from "../shared/wording.js";
import { searchBox, searchFor } from "./search.js";

const PAGE_SIZE = 25;
const SUBMITTED = { "Submitted by": (job) => job.submitter, Submitted: (job) => relative(job.submitted) };

export function queuePage(context) {
  const { main, me, signal } = context;
  const oldest = h("a.button.primary", { hidden: true }, "Review the oldest", keycap("N"));
  const link = (job) => `#/review/${job.job_id}`;
  const list = jobList(context, {
    find: (page) => get(withQuery("/v1/jobs", { state: "needs_review", order: "oldest", ...page }), signal),
    link,
    columns: {
      "Why it needs review": (job) => [badge(words(job.reason), "warn"), h("small.muted", job.message)],
      Pages: (job) => job.pages,
      ...SUBMITTED,
    },
    nothing: () => empty("check", "Nothing to review", "Jobs appear here when a person must check their text."),
    onDrawn: (jobs) => {
      const job = jobs.find((each) => each.submitter !== me.subject);
      Object.assign(oldest, { hidden: !job, href: job ? link(job) : "" });
    },
  });
  const onKey = ({ key, ctrlKey, metaKey }) =>
    /^n$/i.test(key) && !ctrlKey && !metaKey && !oldest.hidden && oldest.click();
  addEventListener("keydown", onKey, { signal });
  const about = "Oldest first. Nothing here is published until someone approves it.";
  fill(main, heading("Review queue", about, oldest), list.element);
}

export function jobsPage(context) {
  const { main, me, signal } = context;
  const find = (page) => get(withQuery("/v1/jobs", { state: address().state.state, ...page }), signal);
  const reason = (job) => !job.erased && job.reason && h("small.muted", words(job.reason));
  const list = jobList(context, {
    find,
    columns: {
      State: (job) => [stateBadge(job), " ", job.held && badge("Legal hold", "warn"), reason(job)],
      Pages: (job) => (job.state === "processing" ? `${job.pages_done} of ${job.pages}` : (job.pages ?? "–")),
      ...SUBMITTED,
    },
    nothing: () => empty("jobs", "No jobs found", "Upload a scan, or choose another state."),
  });
  const upload = me.rights.includes("submit") && h("a.button.primary", { href: "#/upload" }, icon("upload"), "Upload");
  fill(main, heading("Jobs", "Newest first.", upload), filters(context), list.element);
}

function filters({ me, signal }) {
  const search = searchBox(me);
  const options = Object.entries(STATES).map(([value, [label]]) => h("option", { value }, label));
  const onchange = () => location.assign(addressWith({ state: state.value, after: null }));
  const state = h("select", { "aria-label": "State", onchange }, h("option", { value: "" }, "All states"), options);
  const showAddress = () => (state.value = address().state.state ?? "");
  const onsubmit = (event) => {
    event.preventDefault();
    searchFor({ text: search.value });
  };
  onStateChange(signal, showAddress);
  showAddress();
  return h("form.filters", { onsubmit }, search, h("button", "Search"), state);
}

export function deadLettersPage(context) {
  const replay = (job, name) => async () => {
    await requestOf(job, name, "replay");
    await list.refresh();
  };
  const list = jobList(context, {
    find: (page) => get(withQuery("/v1/jobs", { state: "dead_lettered", order: "oldest", ...page }), context.signal),
    columns: {
      "What went wrong": (job) => [badge(words(job.reason), "bad"), h("small.muted", job.message)],
      Stopped: (job) => relative(job.updated),
      "": (job, name) => actionButton("", "Replay", replay(job, name), { lock: job.job_id }),
    },
    nothing: () => empty("check", "No dead letters", "A job appears here when all of its retries have failed."),
  });
  const about = "Mend the cause, then replay. Finished pages are not read again.";
  fill(context.main, heading("Dead letters", about), list.element);
}

/** `find` is given `after` and `limit`, and fetches that page. Each of `columns` is given a job and its name. */
function jobList({ me, signal }, { find, columns, nothing, onDrawn, link = (job) => `#/jobs/${job.job_id}` }) {
  const paging = new Paging();
  const load = async () => {
    const page = await find({ after: paging.after, limit: PAGE_SIZE });
    return { ...page, details: await Promise.all(page.jobs.map((job) => detailsOf(job, me))) };
  };
  const row = (job, details) => {
    const name = nameOf(job, details);
    const under = details?.file_names[0] && [h("code", shortId(job.job_id)), details.reference && " · "];
    const first = [h("a.name", { href: link(job) }, name), h("small.muted", under, h("bdi", details?.reference))];
    return [first, ...Object.values(columns).map((cell) => cell(job, name))];
  };
  const draw = ({ jobs, next, details }) => {
    if (paging.leaveIfEmpty(jobs, next)) return null;
    onDrawn?.(jobs);
    const rows = jobs.map((job, at) => row(job, details[at]));
    return h(
      ".card.flush",
      rows.length ? table(["Document", ...Object.keys(columns)], rows) : nothing(),
      paging.links(next),
    );
  };
  return new LiveView({ signal, everyMs: 3000, load, draw });
}
