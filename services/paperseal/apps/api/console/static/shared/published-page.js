// A page of a published output, as a picture with boxes laid over it.

import { linkTo } from "./api.js";
import { fill, h } from "./dom.js";
import { placed } from "./drag-box.js";

export const pagePath = (jobId, output, page) => `/v1/jobs/${jobId}/outputs/${output}/pages/${page}`;

/** `boxes` are left, top, right and bottom, as fractions of the page. The first is scrolled into view. */
export function publishedPage(jobId, output, page, boxes) {
  const marks = boxes.map((box) => h("mark", { style: placed(box) }));
  const onload = () => {
    fill(sheet, picture, marks);
    marks[0]?.scrollIntoView({ block: "center" });
  };
  const onerror = () => fill(sheet, h("p.notice.warn", "The page could not be drawn. Reload, or download the PDF."));
  const src = linkTo(`${pagePath(jobId, output, page)}/picture`);
  const picture = h("img", { src, alt: `Page ${page}`, onload, onerror });
  const sheet = h(".published-page", h("p.loading", "Drawing the page…"));
  return sheet;
}
