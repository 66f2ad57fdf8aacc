// What a person can ask of a job on its page.

import { actionButton, field, mistakeIn } from "../shared/action.js";
import { post } from "../shared/api.js";
import { confirmAction } from "../shared/dialog.js";
import { h } from "../shared/dom.js";
import { requestOf } from "../shared/job-requests.js";
import { hasEnded, nameOf, shortId } from "../shared/jobs.js";
import { facts } from "../shared/parts.js";
import { moment } from "../shared/wording.js";
import { KINDS } from "./job-family.js";

const CANCEL = {
  verb: "cancel",
  label: "Cancel job",
  title: "Cancel",
  effects: [
    ["What happens", "Nothing is published, and the job cannot be resumed. Its files can be uploaded again."],
    ["What is kept", "Its files and any text that was read, until they expire or are erased, and its evidence."],
  ],
};
const ERASE = {
  verb: "erase",
  label: "Erase",
  title: "Erase",
  effects: [
    ["What goes for good", "Its files, their names, its reference, its text, corrections and outputs."],
    ["What is kept", "Its evidence and the access log: who did what and when, page counts, and the files' digests."],
  ],
};

const RELEASE = {
  verb: "release",
  label: "Release hold",
  title: "Release the hold on",
  effects: [
    ["What happens", "Its content can be erased again, and whatever is past its retention is removed for good."],
  ],
};

export function jobActions(job, details, me, refresh) {
  const may = (right) => me.rights.includes(right);
  const name = nameOf(job, details);
  const ask = (verb) => () => requestOf(job, name, verb).then(refresh);
  const button = (selector, label, action) => actionButton(selector, label, action, { lock: job.job_id });
  const grave = ({ verb, label, title, effects }) => {
    const sent = job.submitted ? `, submitted ${moment(job.submitted)} by ${job.submitter}` : "";
    const stops = verb === "erase" && !hasEnded(job) && "It is cancelled first, so nothing is published.";
    const named = [
      ["Job", shortId(job.job_id) + sent],
      ["Reference", details?.reference],
    ];
    const choice = verb === "erase" && childrenChoice(job);
    const body = [facts([...named, ["It has not ended", stops], ...effects]), choice];
    const action = (data) => {
      if (choice && !data.get("children")) throw mistakeIn("children", "Say whether they are erased too.");
      return requestOf(job, name, verb, choice ? { children: data.get("children") } : undefined).then(refresh);
    };
    const dialog = { title: `${title} ${name}?`, body, verb: label, tone: "destroy", action };
    return button(".danger", label, () => confirmAction(dialog));
  };
  const operates = may("operate") && !job.erased;
  const reviews = may("review") && job.state === "needs_review";
  const isOut = job.state === "published" && !job.erased;
  const isAmendable = isOut && !job.superseded_by && job.parent?.relation !== "redacts";
  const amend = async () => {
    location.hash = `#/jobs/${(await post(`${job.status_url}/amend`)).job_id}`;
  };
  return [
    may("amend") && isAmendable && !job.expired.length && button("", "Amend", amend),
    may("redact") &&
      isOut &&
      !job.expired.includes("outputs") &&
      h("a.button", { href: `#/redact/${job.job_id}` }, "Redact"),
    may("cancel") && !hasEnded(job) && grave(CANCEL),
    operates && !job.held && grave(ERASE),
    operates && (job.held ? grave(RELEASE) : button("", "Legal hold", ask("hold"))),
    operates && job.state === "dead_lettered" && button(".primary", "Replay", ask("replay")),
    reviews && h("a.button.primary", { href: `#/review/${job.job_id}` }, "Review"),
  ];
}

/** Null if nothing was made from the job. An erased child may have children of its own, so it is asked about too. */
function childrenChoice({ children }) {
  if (!children.length) return null;
  const names = children.map(
    (each) => `${KINDS[each.relation]} ${shortId(each.job_id)}${each.erased ? " (erased)" : ""}`,
  );
  const options = { "": "Choose…", erase: "Erase them too", keep: "Keep them" };
  const select = h(
    "select",
    { name: "children" },
    Object.entries(options).map(([value, label]) => h("option", { value }, label)),
  );
  return field("Jobs made from it", select, `${names.join(", ")}, and any that were made from those.`);
}
