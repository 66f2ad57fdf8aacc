// Tries a form on a filled copy before it is saved.

import { READING_MS, call } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { badge, table } from "../shared/parts.js";
import { listed } from "../shared/wording.js";

/** Resolves to what there is to show. */
export async function tryOn(file, name, draft) {
  const body = { ...draft.body, file: await inBase64(file) };
  const { answer } = await call("POST", `/v1/forms/${name}/trial`, { body, patienceMs: READING_MS });
  if (!answer.forms.length)
    return h("p.notice.warn", `No page of ${file.name} was recognised as a page of this blank.`);
  const copy = ({ pages, fields }) => [
    h("h2", `${file.name}, ${pages.length > 1 ? "pages" : "page"} ${listed(pages.map(String))}`),
    table(["Field", "Value", ""], Object.entries(fields).map(row)),
  ];
  return answer.forms.map(copy);
}

function row([name, { value, iso, doubtful, problems = [] }]) {
  const shown = typeof value === "boolean" ? (value ? "Yes" : "No") : value;
  return [
    h("span.name", name),
    [h("bdi", shown), iso && h("small.muted", iso)],
    [doubtful && badge("For review", "warn"), problems.map((each) => h("small", each))],
  ];
}

function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}
