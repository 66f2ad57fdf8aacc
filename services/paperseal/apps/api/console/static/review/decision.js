// The dialogs that approve or reject a draft. Each calls `decide` with its verb and the body to send.

import { field, mistakeIn } from "../shared/action.js";
import { confirmAction } from "../shared/dialog.js";
import { h } from "../shared/dom.js";
import { toast } from "../shared/parts.js";
import { count, listed } from "../shared/wording.js";
import { fieldChange } from "./field-items.js";
import { isSame, planInWords } from "./plan-changes.js";

export async function askToApprove(editor, { name, me, signal, decide }) {
  const { review, work } = editor;
  await work.catchUp();
  if (signal.aborted) return;
  const { corrections, doubts, plan, broughtBack } = editor;
  const unchecked = doubts.find((each) => broughtBack.includes(each.page) && !work.hasSeen(each));
  if (unchecked) {
    toast(`You brought page ${unchecked.page + 1} back. Look at its doubts before you approve.`, "bad");
    return editor.open(unchecked.page, () => unchecked);
  }
  const isArranged = !isSame(plan, review.plan);
  const unseen = doubts.filter((each) => !work.hasSeen(each)).length;
  const unopened = review.pages.filter((_, page) => !work.hasSeen({ page })).length;
  const left = [unseen && count(unseen, "doubtful place"), unopened && count(unopened, "page")].filter(Boolean);
  const leftOut = review.pages.filter((each) => each.output == null).length;
  const typed = (each) => {
    if (each.field) return h("li", `Page ${each.page + 1}: `, fieldChange(each, editor.readAt(each)));
    const was = editor.readAt(each)?.text;
    const change = each.text
      ? [was && [h("q", was), " → "], h("q", each.text)]
      : [was ? h("q", was) : "a word", " removed"];
    return h("li", `Page ${each.page + 1}: `, change);
  };
  const body = [
    h(
      "p",
      `It will be published with ${corrections.length ? count(corrections.length, "correction") : "no corrections"}.`,
    ),
    corrections.length > 0 && h("ul.corrections", corrections.map(typed)),
    isArranged &&
      h(
        "ul.corrections",
        planInWords(plan).map((line) => h("li", line)),
      ),
    leftOut > 0 && h("p", `${count(leftOut, "page")} will be left out.`),
    h("p", "Its signed manifest will name ", h("strong", me.subject), " as the reviewer of this draft:"),
    h("code.block", review.draft_sha256),
    left.length > 0 && h("p.notice.warn", `You have not yet looked at ${listed(left)}.`),
  ];
  const changes = { corrections, ...(isArranged && { plan: { ...plan, checked: broughtBack } }) };
  const action = () => decide("approve", { draft_sha256: review.draft_sha256, ...changes });
  confirmAction({ title: `Approve ${name}?`, body, verb: "Approve and publish", action });
}

export function askToReject({ review, work }, { name, decide }) {
  const oninput = () => {
    work.reason = note.value;
  };
  const note = h("textarea", { name: "note", rows: 3, oninput }, work.reason);
  const body = field("Reason", note, "The submitter can read it. The job ends, and nothing is published.");
  const action = () => {
    if (!note.value.trim()) throw mistakeIn("note", "Say why, so that the submitter knows what to do.");
    return decide("reject", { draft_sha256: review.draft_sha256, note: note.value.trim() });
  };
  confirmAction({ title: `Reject ${name}?`, body, verb: "Reject", tone: "destroy", action });
}
