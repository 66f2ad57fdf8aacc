// What exactly sent a job to review.

import { h } from "./dom.js";

/** With `open`, each concern that is about a page leads to it. */
export function concernList(concerns, open) {
  const place = (page) =>
    open ? h("button.quiet", { onclick: () => open(page) }, `Page ${page + 1}`) : `Page ${page + 1}:`;
  const row = ({ detail, page }) => h("li", page != null && [place(page), " "], h("bdi", detail));
  return concerns?.length > 0 && h("ul.notice.warn.concerns", { "aria-label": "What to check" }, concerns.map(row));
}
