// Which page is shown and which place is chosen, and the changes to its text. It draws nothing itself.

import { toast } from "../shared/parts.js";
import { History } from "./history.js";
import { doubtsOn, itemsOn, moved, onAdjacentLine, resized } from "./items.js";
import { keyOf } from "./work.js";

const STEP = 0.01;

/**
 * Fires "chosen" when the input must show another text, "change" when the page must be drawn,
 * "finished" when there is no doubt left to go to, "arranged" when the plan has changed,
 * and "saved" after each attempt to save.
 */
export class Editor extends EventTarget {
  position = null;
  page = null;
  items = [];
  // The page that is on its way. Until it is here nothing can be typed, so no text lands on the wrong word.
  awaited = null;
  // A decision is on its way, and no later change could go into it.
  deciding = false;
  #place = null;
  #textWhenChosen = null;
  #history = new History();
  #pagesShown = new Map();
  #failure = null;
  // For each page, why the draft leaves it out, if it does.
  #drafted;

  constructor(review, work, pages) {
    super();
    Object.assign(this, { review, work, pages });
    this.#drafted = review.pages.map(({ set_aside }) => set_aside);
    this.#followPlan();
    work.onChange = () => this.dispatchEvent(new Event("saved"));
    work.onChangedElsewhere = () => this.page && this.#followOtherTab();
  }

  get item() {
    return this.#place && this.items.find((each) => keyOf(each.place) === keyOf(this.#place));
  }

  get plan() {
    return this.work.plan ?? this.review.plan;
  }

  /** Those on pages that go out. The others are kept, in case their pages come back. */
  get corrections() {
    return this.work.corrections.filter((each) => this.review.pages[each.page].output != null);
  }

  /** The pages that the draft leaves out and the reviewer has brought back. */
  get broughtBack() {
    return this.plan.documents.flat().filter((page) => this.#drafted[page]);
  }

  arrange(plan) {
    if (this.deciding) return;
    this.work.arrange(plan);
    this.#followPlan();
    this.#layOut();
    this.#announce("arranged", "change");
  }

  get summary() {
    return this.review.pages[this.position];
  }

  /** The outputs could not take a change to a file's own text, or to a page that is left out. */
  get editable() {
    const open = this.awaited == null && !this.deciding;
    return open && this.summary.output != null && ["ocr", "reviewer"].includes(this.item?.source);
  }

  get placing() {
    return this.editable && this.item.place.box != null && !this.item.doubtful && this.item.typed == null;
  }

  /** The reading of the chosen word that the input does not hold, if there are two. */
  get otherReading() {
    const { alternative, typed, text } = this.item ?? {};
    return this.editable && alternative ? (typed === alternative ? text : alternative) : null;
  }

  /** The machine's word or field at a place, if this tab has shown its page. */
  readAt({ page, word, field }) {
    const shown = this.#pagesShown.get(page);
    return field ? shown?.fields?.find((each) => each.name === field) : shown?.words[word];
  }

  /** The page where the reviewer left off, or else that of the first doubt. */
  get firstPosition() {
    const inDoubt = this.review.pages.findIndex((each) => each.doubtful);
    return this.work.place?.page ?? this.doubts[0]?.page ?? Math.max(0, inDoubt);
  }

  start() {
    const { place } = this.work;
    return this.open(this.firstPosition, place && (() => place));
  }

  /** `pick` is given the page's items, and returns the place to choose. */
  async open(position, pick) {
    if (!(position in this.review.pages)) return;
    if (position !== this.position || this.page.pictureFailed) {
      this.awaited = position;
      this.#announce("change");
      const page = await this.pages.load(position).catch((error) => {
        if (error.name !== "AbortError")
          this.#failure = toast(`Page ${position + 1} could not be opened. ${error.message}`, "bad");
      });
      if (this.awaited !== position) return;
      this.awaited = null;
      if (!page) return this.#announce("change");
      Object.assign(this, { position, page });
      this.#failure?.remove();
      this.#pagesShown.set(position, { words: page.words, fields: page.form?.fields });
      const following = this.doubts.find((each) => each.page > position)?.page ?? position + 1;
      if (following in this.review.pages) this.pages.load(following);
    }
    const items = itemsOn(position, this.page, this.summary, this.work);
    this.choose(pick ? pick(items) : (items.find((each) => each.doubtful) ?? items[0])?.place);
  }

  choose(place) {
    this.awaited = null;
    this.#place = place;
    this.#history.endRun();
    this.#textWhenChosen = place && this.work.textAt(place);
    this.#layOut();
    const seen = [{ page: this.position }, ...(this.item?.doubtful ? [place] : [])];
    this.work.visit(place ?? { page: this.position }, this.page.pictureFailed ? [] : seen);
    this.#announce("chosen", "change");
  }

  /** Goes to the next doubt, or with -1 the previous, and says whether there was one. */
  stepThroughDoubts(by) {
    const at = this.items.indexOf(this.item);
    const here = this.items.filter((each, index) => each.doubtful && (index - at) * by > 0);
    const elsewhere = this.doubts.filter((each) => (each.page - this.position) * by > 0);
    const nearest = (some) => some.at(by > 0 ? 0 : -1);
    if (here.length) this.choose(nearest(here).place);
    else if (elsewhere.length)
      this.open(nearest(elsewhere).page, (all) => nearest(all.filter((each) => each.doubtful)).place);
    return here.length + elsewhere.length > 0;
  }

  /** As Enter does: on to the next doubt, and after the last to any that was passed over. */
  moveOn() {
    if (this.stepThroughDoubts(1)) return;
    const missed = this.doubts.find((each) => !this.work.hasSeen(each));
    if (missed) this.open(missed.page, () => missed);
    else this.#announce("chosen", "finished");
  }

  /** An arrow key. It moves or resizes an empty box, and otherwise chooses a neighbour. */
  arrow(across, down, resize) {
    if (this.placing) return this.#reshape((resize ? resized : moved)(this.item.box, across * STEP, down * STEP));
    const { items, item } = this;
    const next = across ? items[items.indexOf(item) + across] : item && onAdjacentLine(items, item, down);
    if (next) this.choose(next.place);
  }

  point([x, y]) {
    if (this.placing) this.#reshape(moved(this.item.box, x - this.item.box[0], y - this.item.box[1]));
  }

  /** With no box, one appears under the chosen word. */
  addText(box) {
    if (this.summary.output == null || this.deciding) return;
    const [left, , , bottom] = this.item?.box ?? [0.1, 0, 0, 0.1];
    this.#reshape(box ?? moved([0, 0, 0.25, 0.025], left, bottom + 0.004));
  }

  /** Sets the chosen place's text. Changes of one `kind` in a row are one step to undo. */
  type(text, kind) {
    if (!this.editable) return;
    const { place, typed: before, text: read } = this.item;
    const after = text === read ? null : text;
    if (after === before) return;
    this.#history.record({ place, before, after }, kind);
    this.work.write(place, after);
    this.#layOut();
    this.#announce("change");
  }

  replaceWith(text) {
    if (text == null) return;
    this.type(text);
    this.#announce("chosen");
  }

  /** As Esc does: back to the text that the place had when it was chosen, and then to the machine's. */
  revert() {
    if (!this.editable) return;
    if (this.placing && this.#textWhenChosen == null) return this.open(this.position);
    const { typed, text, place } = this.item;
    const untouched = typed === this.#textWhenChosen && place.box == null;
    this.replaceWith(untouched ? text : (this.#textWhenChosen ?? text));
    if (untouched) this.#textWhenChosen = null;
  }

  undo = () => this.deciding || this.#restore(this.#history.undo());
  redo = () => this.deciding || this.#restore(this.#history.redo());

  /** Allows no change until `decision` is settled. */
  async whileDeciding(decision) {
    this.deciding = true;
    this.#announce("change");
    try {
      return await decision;
    } finally {
      this.deciding = false;
      this.#announce("change");
    }
  }

  #restore(change) {
    if (!change) return;
    this.work.write(change.place, change.text);
    this.open(change.place.page, () => change.place);
  }

  /** The input is left alone unless its own word has changed, because the reviewer may be typing in it. */
  #followOtherTab() {
    const typed = this.item?.typed;
    this.#followPlan();
    this.#announce("arranged");
    this.#layOut();
    if (this.item?.typed !== typed) this.#announce("chosen");
    this.#announce("change");
  }

  #followPlan() {
    const outputs = new Map(this.plan.documents.flatMap((pages, at) => pages.map((page) => [page, at + 1])));
    for (const [page, summary] of this.review.pages.entries()) {
      summary.output = outputs.get(page) ?? null;
      summary.set_aside = summary.output ? null : (this.#drafted[page] ?? "by_reviewer");
    }
    this.doubts = this.review.pages.flatMap((summary, page) => doubtsOn(page, summary));
  }

  #reshape(box) {
    this.choose({ page: this.position, box });
  }

  #layOut() {
    this.items = itemsOn(this.position, this.page, this.summary, this.work, this.#place);
  }

  #announce(...types) {
    for (const type of types) this.dispatchEvent(new Event(type));
  }
}
