// Numbers, times and codes as people read them.

import { now } from "./api.js";
import { h } from "./dom.js";

export const words = (code) => code[0].toUpperCase() + code.slice(1).replaceAll("_", " ");
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const listed = (names) => new Intl.ListFormat("en").format(names);

export const LEFT_OUT = {
  blank: "blank",
  separator: "a separator sheet",
  not_in_split: "not in the split",
  by_reviewer: "by the reviewer",
};

export const DOUBTS = {
  weak: "It is hard to read.",
  handwriting: "It looks handwritten.",
  lookalike: "It has a character that could be a letter or a digit.",
  marks: "The page shows a letter, point or accent that the reading lacks.",
  struck: "A line runs through it.",
  cut_off: "The edge of the scan may have cut part of it off.",
  unit: "It may be a misread unit.",
  box: "The box holds no plain tick.",
  file_text: "The file's own text differs from what the page shows.",
};

export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60e3) return `${+(ms / 1000).toFixed(1)} s`;
  if (ms < 3600e3) return `${+(ms / 60e3).toFixed(ms < 600e3 ? 1 : 0)} min`;
  return ms < 172800e3 ? `${+(ms / 3600e3).toFixed(1)} h` : `${Math.round(ms / 86400e3)} days`;
}

export function size(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** A time such as "5 min ago" or "in 2 h", which keeps itself up to date. */
export function relative(time) {
  return h("time", { datetime: new Date(time).toISOString(), title: moment(time) }, fromNow(time));
}

function fromNow(time) {
  const ms = new Date(time) - now();
  if (ms > 2000) return `in ${roughly(ms)}`;
  return ms > -60e3 ? "just now" : `${roughly(-ms)} ago`;
}

function roughly(ms) {
  const unit = [3600e3, 60e3].find((each) => ms >= each) ?? 1000;
  return duration(Math.floor(ms / unit) * unit);
}

setInterval(() => {
  for (const each of document.querySelectorAll("time")) {
    const text = fromNow(each.dateTime);
    if (each.textContent !== text) each.textContent = text;
  }
}, 1000);
