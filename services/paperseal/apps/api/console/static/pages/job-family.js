// How a job's page leads to the job from which it was made, and to those that were made from it.

import { h } from "../shared/dom.js";
import { shortId, stateBadge } from "../shared/jobs.js";
import { card } from "../shared/parts.js";
import { count } from "../shared/wording.js";

export const KINDS = { amends: "Amendment", redacts: "Redacted copy" };

const link = (id, label) => h("a.name", { href: `#/jobs/${id}` }, `${label} ${shortId(id)}`);

export function familyNotices({ parent, superseded_by }) {
  const removed = parent?.removed && `, with ${count(parent.removed.areas, "place")} blacked out`;
  return [
    superseded_by && h("p.notice.warn", "This job is superseded by ", link(superseded_by, "amendment"), "."),
    parent && h("p.notice.plain", `${KINDS[parent.relation]} of `, link(parent.job, "job"), removed, "."),
  ];
}

export function childrenCard({ children }) {
  const row = (child) =>
    h("li", h(".grow", link(child.job_id, KINDS[child.relation])), stateBadge({ ...child, expired: [] }));
  return children.length > 0 && card("Made from this job", h("ul.rows.bounded", children.map(row)));
}
