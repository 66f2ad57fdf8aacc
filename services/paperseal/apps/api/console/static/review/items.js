// What a reviewer can choose on a page, in the order in which the outputs will have it.

import { fieldFacts } from "./field-items.js";
import { keyOf } from "./work.js";

const TICKS = { "☐": "☒", "☒": "☐" };

/** The places in doubt on a page, from its summary. A page that is left out has none. */
export function doubtsOn(page, { output, doubtful_words, unread_regions, fields }) {
  const words = Object.keys(doubtful_words).map((word) => ({ page, word: Number(word) }));
  return output
    ? [...fields.map(({ name }) => ({ page, field: name })), ...words, ...unread_regions.map((box) => ({ page, box }))]
    : [];
}

/**
 * The page's words and fields, the text that was added, the unread ink, and the `chosen` place if it is an empty box.
 * Each item has a `place`, `box`, `line`, the machine's `text`, and `typed` if the reviewer wrote something else.
 */
export function itemsOn(page, { words, form }, summary, work, chosen) {
  const doubts = doubtsOn(page, summary);
  const inDoubt = new Set(doubts.map(keyOf));
  const item = (place, facts) => ({ ...facts, place, typed: work.textAt(place), doubtful: inDoubt.has(keyOf(place)) });
  const items = words.map((read, word) =>
    item({ page, word }, { ...read, alternative: read.alternative ?? TICKS[read.text] }),
  );
  for (const reading of form?.fields ?? []) {
    const own = items.filter((each) => each.field === reading.name);
    const [at, line] = own.length ? [items.indexOf(own[0]), own[0].line] : placeFor(reading.box, items);
    const check = summary.fields.find((each) => each.name === reading.name);
    items.splice(at, 0, item({ page, field: reading.name }, { ...fieldFacts(reading, own, check), line }));
    for (const each of own) items.splice(items.indexOf(each), 1);
  }
  const places = [...work.corrections, ...doubts, chosen].filter((each) => each?.box && each.page === page);
  for (const { box } of new Map(places.map((each) => [keyOf(each), each])).values()) {
    const [at, line] = placeFor(box, items);
    items.splice(at, 0, item({ page, box }, { text: "", box, line, angle: 0, source: "reviewer" }));
  }
  return items;
}

/** Where added text is read, and its line. The server's rule is `_place_for` in core/review/corrections.py. */
function placeFor([left, top, , bottom], items) {
  const middle = ({ box }) => (box[1] + box[3]) / 2;
  const greatest = (some, measure) => some.reduce((best, each) => (measure(each) > measure(best) ? each : best));
  const level = items.filter((each) => top <= middle(each) && middle(each) <= bottom && each.angle === 0);
  const before = level.filter((each) => each.box[0] <= left);
  if (before.length) {
    const neighbour = greatest(before, (each) => each.box[0]);
    return [items.indexOf(neighbour) + 1, neighbour.line];
  }
  if (level.length) {
    const neighbour = greatest(level, (each) => -each.box[0]);
    return [items.indexOf(neighbour), neighbour.line];
  }
  const newLine = Math.max(-1, ...items.map((each) => each.line)) + 1;
  const above = items.filter((each) => middle(each) < top);
  if (!above.length) return [0, newLine];
  const { line } = greatest(above, middle);
  return [items.findLastIndex((each) => each.line === line) + 1, newLine];
}

/** The item on the line before or after `item`'s that is nearest to it. */
export function onAdjacentLine(items, item, by) {
  const lines = [...new Set(items.map((each) => each.line))];
  const onLine = items.filter((each) => each.line === lines[lines.indexOf(item.line) + by]);
  const distance = (each) => Math.abs(each.box[0] - item.box[0]);
  return onLine.sort((one, other) => distance(one) - distance(other))[0];
}

const within = (value, least, most) => Math.min(most, Math.max(least, value));

export function moved([left, top, right, bottom], across, down) {
  const [x, y] = [within(across, -left, 1 - right), within(down, -top, 1 - bottom)];
  return [left + x, top + y, right + x, bottom + y].map((share) => within(share, 0, 1));
}

export function resized([left, top, right, bottom], across, down) {
  return [left, top, within(right + across, left + 0.005, 1), within(bottom + down, top + 0.005, 1)];
}
