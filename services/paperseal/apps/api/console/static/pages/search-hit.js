// The page that a hit leads to, with the search's words marked.

import { address, addressWith } from "../shared/address.js";
import { get, linkTo, post } from "../shared/api.js";
import { fill, h, icon } from "../shared/dom.js";
import { detailsOf, nameOf } from "../shared/jobs.js";
import { LiveView } from "../shared/live.js";
import { heading } from "../shared/parts.js";
import { pagePath, publishedPage } from "../shared/published-page.js";
import { count } from "../shared/wording.js";
import { lastSearch } from "./search.js";

export function hitPage({ main, me, signal, id }) {
  const load = async () => {
    const [output, page] = ["output", "page"].map((name) => Number(address().state[name]) || 1);
    const { text, exact } = lastSearch();
    const [job, boxes] = await Promise.all([
      get(`/v1/jobs/${id}`, signal),
      text
        ? post(`${pagePath(id, output, page)}/marks`, { text, exact: Boolean(exact) }, signal).then(
            ({ boxes }) => boxes,
          )
        : [],
    ]);
    const pages = job.outputs[output - 1]?.pages ?? 0;
    return { name: nameOf(job, await detailsOf(job, me)), outputs: job.outputs.length, output, page, pages, boxes };
  };
  const draw = ({ name, outputs, output, page, pages, boxes }) => {
    const turn = (to, way, label) =>
      to >= 1 && to <= pages && h("a.button", { href: addressWith({ page: to }) }, icon(way), label);
    const place = `${outputs > 1 ? `Document ${output}, page` : "Page"} ${page} of ${pages}.`;
    return [
      heading(
        name,
        lastSearch().text ? `${place} ${count(boxes.length, "word")} marked.` : place,
        turn(page - 1, "previous", "Previous page"),
        turn(page + 1, "next", "Next page"),
        h("a.button", { href: linkTo(`/v1/jobs/${id}/outputs/output-${output}.pdf`) }, icon("download"), "PDF"),
        h("a.button", { href: `#/jobs/${id}` }, "Open the job"),
      ),
      publishedPage(id, output, page, boxes),
    ];
  };
  fill(main, new LiveView({ signal, everyMs: 300e3, load, draw }).element);
}
