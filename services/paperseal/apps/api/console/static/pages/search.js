// The one search: pages by their words, and jobs by their names and ids.

import { field, tick } from "../shared/action.js";
import { Paging } from "../shared/address.js";
import { get, post, withQuery } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { detailsOf, nameOf, shortId, stateBadge } from "../shared/jobs.js";
import { LiveView } from "../shared/live.js";
import { badge, empty, heading, table } from "../shared/parts.js";
import { relative } from "../shared/wording.js";

// Each search goes into the access log, so it is repeated often only while the index is catching up.
const REPEAT_MS = 300e3;
const REPEAT_WHILE_BEHIND_MS = 2000;
const MOST_JOBS = 25;

// It may be a person's name, so it is kept here and never in the address or the browser's history.
let asked = {};

export const lastSearch = () => asked;

export function searchBox(me) {
  const placeholder = me.rights.includes("read_content")
    ? "Words in a document, a file name, a reference or a job id"
    : "Exact reference, job id or SHA-256";
  const plain = { type: "search", name: "text", maxlength: 256, autocomplete: "off" };
  return h("input", { ...plain, "aria-label": "Search", placeholder });
}

/** Shows what is found for these fields of the form. */
export function searchFor(fields) {
  asked = { ...fields, text: fields.text.trim() };
  if (location.hash === "#/search") dispatchEvent(new Event("statechange"));
  else location.hash = "#/search";
}

export function searchPage({ main, me, signal }) {
  const mayRead = me.rights.includes("read_content");
  const [hitPaging, jobPaging] = [new Paging(), new Paging("jobs")];
  const load = async () => {
    if (!asked.text) return null;
    const isFiltered = ["form", "field", "since", "until"].some((name) => asked[name]);
    const [pages, named] = await Promise.all([
      mayRead && findPages(hitPaging.after, signal),
      !isFiltered && post("/v1/jobs/search", { text: asked.text, after: jobPaging.after, limit: MOST_JOBS }, signal),
    ]);
    view.everyMs = pages?.behind ? REPEAT_WHILE_BEHIND_MS : REPEAT_MS;
    const hits = await Promise.all((pages?.hits ?? []).map((hit) => withName(hit, published(hit.job_id), me)));
    const others = (named?.jobs ?? []).filter((job) => !hits.some((hit) => hit.job_id === job.job_id));
    const jobs = await Promise.all(others.map((job) => withName(job, job, me)));
    return { ...pages, hits, jobs, nextJobs: named?.next };
  };
  const draw = (found) => {
    if (!found) return null;
    const { hits, jobs, next, nextJobs, behind, off } = found;
    const [hitLinks, jobLinks] = [hitPaging.links(next), jobPaging.links(nextJobs, "More jobs")];
    const nothing = !hits.length && !jobs.length && !hitLinks && !jobLinks && !behind;
    return h(
      ".stack",
      off && h("p.notice.plain", off),
      behind > 0 && h("p.notice.warn", "The index is still catching up, so some documents may be missing here."),
      nothing && h(".card", empty("search", "Nothing found", "All the words must be on one page. Try fewer of them.")),
      (jobs.length > 0 || jobLinks) &&
        h(".card.flush", table(["Job", "State", "Submitted"], jobs.map(jobRow)), jobLinks),
      (hits.length > 0 || hitLinks) &&
        h(".card.flush", table(["Page", "Text", "Submitted"], hits.map(hitRow)), hitLinks),
    );
  };
  const view = new LiveView({ signal, everyMs: REPEAT_MS, load, draw });
  const about = mayRead ? 'Put a phrase in "quotes". Exact hits come first, and then near ones.' : "Finds a job.";
  const form = searchForm(me, mayRead, signal);
  fill(main, heading("Search", about), form, view.element);
  form.elements.text.focus();
}

async function findPages(after, signal) {
  const { text, form, field: inField, since, until, exact } = asked;
  const midnight = (day, daysOn) => {
    const time = new Date(`${day}T00:00`);
    time.setDate(time.getDate() + daysOn);
    return time;
  };
  const days = { since: since ? midnight(since, 0) : null, before: until ? midnight(until, 1) : null };
  const search = { text, form: form || null, field: inField || null, exact: Boolean(exact), after, ...days };
  try {
    return await post("/v1/search", search, signal);
  } catch (error) {
    if (error.code !== "search_off") throw error;
    return { off: error.message };
  }
}

/** As much of a status as is needed to name a job that has a hit. */
const published = (id) => ({ job_id: id, status_url: `/v1/jobs/${id}`, state: "published", expired: [], faults: [] });

async function withName(item, job, me) {
  const details = await detailsOf(job, me);
  return { ...item, name: nameOf(job, details), reference: details?.reference };
}

const under = (item) =>
  h("small.muted", h("code", shortId(item.job_id)), item.reference && [" · ", h("bdi", item.reference)]);

function jobRow(job) {
  return [
    [h("a.name", { href: `#/jobs/${job.job_id}` }, job.name), under(job)],
    stateBadge(job),
    relative(job.submitted),
  ];
}

function hitRow(hit) {
  const href = withQuery(`#/search/${hit.job_id}`, { output: hit.output, page: hit.page });
  const place = hit.output > 1 ? `Document ${hit.output}, page ${hit.page}` : `Page ${hit.page}`;
  const source = { text: place, field: `${place}, in ${hit.field}`, name: "In its name or reference" }[hit.found_in];
  const text = [
    h("p.snippet", { dir: "auto" }, marked(hit)),
    h("small.muted", source, " ", !hit.exact && badge("Near", "warn")),
  ];
  return [[h("a.name", { href }, hit.name), under(hit)], text, relative(hit.submitted)];
}

function marked({ snippet, marks }) {
  const characters = [...snippet];
  const part = (start, end) => characters.slice(start, end).join("");
  const pieces = marks.map(([start, end], at) => [part(marks[at - 1]?.[1] ?? 0, start), h("mark", part(start, end))]);
  return [pieces, part(marks.at(-1)?.[1] ?? 0)];
}

function searchForm(me, mayRead, signal) {
  const onsubmit = (event) => {
    event.preventDefault();
    searchFor(Object.fromEntries(new FormData(form)));
  };
  const words = h(".filters", searchBox(me), h("button.primary", "Search"));
  const form = h("form.search", { onsubmit }, words, mayRead && filters(signal));
  for (const input of form.querySelectorAll("input")) {
    if (input.type === "checkbox") input.checked = input.name in asked;
    else input.value = asked[input.name] ?? "";
  }
  return form;
}

function filters(signal) {
  const offer = (select, names) => {
    const option = (name) => h("option", { value: name, selected: name === asked[select.name] }, name || "Any");
    fill(select, ["", ...names].map(option));
  };
  const offerFields = async () => {
    offer(fields, []);
    if (forms.value) offer(fields, await fieldsOf(forms.value, signal));
  };
  const forms = h("select", { name: "form", onchange: offerFields });
  const fields = h("select", { name: "field" });
  // What was chosen stays chosen while the lists load, and if they do not.
  for (const select of [forms, fields]) offer(select, [asked[select.name]].filter(Boolean));
  get("/v1/forms", signal).then(
    (list) => {
      offer(
        forms,
        list.forms.map((each) => each.name),
      );
      return offerFields();
    },
    () => {},
  );
  return h(
    ".fields",
    field("Form", forms),
    field("Field", fields),
    field("Submitted from", h("input", { type: "date", name: "since" })),
    field("Submitted until", h("input", { type: "date", name: "until" })),
    tick("exact", "Exact hits only"),
  );
}

async function fieldsOf(name, signal) {
  const form = await get(`/v1/forms/${encodeURIComponent(name)}`, signal).catch(() => null);
  return form?.definition.fields.map((each) => each.name) ?? [];
}
