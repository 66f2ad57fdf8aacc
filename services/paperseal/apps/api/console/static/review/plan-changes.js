// Changes to a plan: `documents` and `left_out` hold pages, and `turns` a page's `degrees`. Each returns a new plan.

import { count } from "../shared/wording.js";

export const documentOf = (plan, page) => plan.documents.findIndex((each) => each.includes(page));
export const degreesOf = (plan, page) => plan.turns.find((each) => each.page === page)?.degrees ?? 0;
export const isSame = (one, other) =>
  ["documents", "turns"].every((part) => JSON.stringify(one[part]) === JSON.stringify(other[part]));

const tidy = (plan) => ({ ...plan, documents: plan.documents.filter((each) => each.length) });

function without(plan, page) {
  const rest = (pages) => pages.filter((each) => each !== page);
  return { ...plan, documents: plan.documents.map(rest), left_out: rest(plan.left_out) };
}

/** Into the document with that index: before the page `before`, or else at its end. */
export function moved(plan, page, document, before) {
  if (page === before) return plan;
  const rest = without(plan, page);
  const pages = rest.documents[document];
  pages.splice(pages.includes(before) ? pages.indexOf(before) : pages.length, 0, page);
  return tidy(rest);
}

/** To the place in a document that its number gives it. */
export function movedInOrder(plan, page, document) {
  const following = plan.documents[document].find((each) => each > page);
  return moved(plan, page, document, following);
}

/** One place earlier or later. From a document's edge it goes over into the neighbour. */
export function shifted(plan, page, by) {
  const document = documentOf(plan, page);
  if (document < 0) return plan;
  const pages = plan.documents[document];
  const at = pages.indexOf(page);
  if (at + by in pages) return moved(plan, page, document, pages[by < 0 ? at - 1 : at + 2]);
  const neighbour = plan.documents[document + by];
  return neighbour ? moved(plan, page, document + by, by > 0 ? neighbour[0] : null) : plan;
}

/** Starts a document at the page, or joins the one that starts there to the one before. */
export function boundaryToggled(plan, page) {
  const document = documentOf(plan, page);
  const pages = plan.documents[document];
  if (!pages || page === plan.documents[0][0]) return plan;
  const at = pages.indexOf(page);
  const documents = at
    ? plan.documents.toSpliced(document, 1, pages.slice(0, at), pages.slice(at))
    : plan.documents.toSpliced(document - 1, 2, [...plan.documents[document - 1], ...pages]);
  return { ...plan, documents };
}

/** The last page that goes out stays. */
export function leftOut(plan, page) {
  const rest = tidy(without(plan, page));
  return rest.documents.length ? { ...rest, left_out: [...rest.left_out, page].sort((a, b) => a - b) } : plan;
}

/** Into the document of the nearest page before it. */
export function broughtBack(plan, page) {
  const before = Math.max(-1, ...plan.documents.flat().filter((each) => each < page));
  return movedInOrder(plan, page, Math.max(0, documentOf(plan, before)));
}

export function turned(plan, page) {
  const degrees = (degreesOf(plan, page) + 90) % 360;
  const turns = [...plan.turns.filter((each) => each.page !== page), ...(degrees ? [{ page, degrees }] : [])];
  return { ...plan, turns };
}

/** Such as "pages 1–3, 7". */
export function pagesInWords(pages) {
  const runs = [];
  for (const page of pages) {
    if (runs.at(-1)?.[1] === page) runs.at(-1)[1] = page + 1;
    else runs.push([page + 1, page + 1]);
  }
  const spans = runs.map(([first, last]) => (first === last ? first : `${first}–${last}`));
  return `${pages.length === 1 ? "page" : "pages"} ${spans.join(", ")}`;
}

export function planInWords({ documents, left_out, turns }) {
  const goingOut = turns.filter((each) => !left_out.includes(each.page));
  return [
    ...documents.map((pages, at) => `Document ${at + 1}: ${pagesInWords(pages)}`),
    ...(left_out.length ? [`Left out: ${pagesInWords(left_out)}`] : []),
    ...goingOut.map(({ page, degrees }) => `Page ${page + 1} is turned by ${count(degrees, "degree")}`),
  ];
}
