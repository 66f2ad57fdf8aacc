// A reviewer's corrections and place in one job. Each change is saved on the server, and none in the browser.
// A place is a whole `page`, or a `word` on it by its index, or a `box`, or a `field` of its form.
// A correction is a place with a `text`.

import { call } from "../shared/api.js";
import { guardUnsent } from "../shared/unsent.js";

const SAVE_EVERY_MS = 300;
const RETRY_MS = 3000;

export const keyOf = ({ page, word, box, field }) => `${page} ${word ?? box ?? (field ? `field ${field}` : "whole")}`;

// By job. It outlives the page and the session, so that what could not be saved yet is not lost.
const open = new Map();

const wouldLose = (work) => work.hasUnsavedText && work.failure?.code !== "no_draft";
guardUnsent(() => [...open.values()].some(wouldLose) && "some corrections");
addEventListener("pagehide", () => {
  for (const work of open.values()) work.saveOnLeaving();
});

export class Work {
  // Why the last save failed, if it did.
  failure = null;
  onChange = () => {};
  onChangedElsewhere = () => {};
  place = null;
  // Which pages make which document, once the reviewer has changed that.
  plan = null;
  // A reason for rejection that was begun. It stays in this tab.
  reason = "";
  #corrections = new Map();
  #seen = new Set();
  // What the server has not confirmed: by key, each change to a correction and each place that was seen.
  #unsavedTexts = new Map();
  #unsavedSights = new Map();
  #unsavedPlan = null;
  #due = false;
  #awaitingSave = [];
  #saving = false;

  /** With what was saved before, in this tab or any other. */
  static async of(job, signal) {
    const path = `${job.status_url}/review/saved`;
    const { answer } = await call("GET", path, { signal });
    const work = open.get(job.job_id) ?? Object.assign(new Work(), { path, jobId: job.job_id });
    open.set(job.job_id, work);
    work.place ??= answer.place;
    work.#adopt(answer);
    return work;
  }

  /** Forgets a job that no longer waits for review, and returns its work if this tab had any. */
  static close(job) {
    const work = open.get(job.job_id);
    open.delete(job.job_id);
    return work;
  }

  get corrections() {
    return [...this.#corrections.values()];
  }

  get hasUnsavedText() {
    return this.#unsavedTexts.size > 0 || this.#unsavedPlan != null;
  }

  textAt = (place) => this.#corrections.get(keyOf(place))?.text ?? null;
  hasSeen = (place) => this.#seen.has(keyOf(place));

  /** A `text` of null withdraws the correction. */
  write(place, text) {
    const change = { ...place, text };
    this.#apply(change);
    this.#unsavedTexts.set(keyOf(place), change);
    this.save();
  }

  arrange(plan) {
    this.plan = this.#unsavedPlan = plan;
    this.save();
  }

  /** `seen` are the pages and doubts that the reviewer now has before them. */
  visit(place, seen) {
    this.place = place;
    for (const each of seen.filter((one) => !this.hasSeen(one))) {
      this.#seen.add(keyOf(each));
      this.#unsavedSights.set(keyOf(each), each);
    }
    this.save();
  }

  /** Also brings in what the same reviewer has done in another tab. */
  async save() {
    this.#due = true;
    if (this.#saving) return;
    this.#saving = true;
    while (this.#due && open.get(this.jobId) === this) {
      this.#due = false;
      const awaiting = this.#awaitingSave.splice(0);
      await this.#send();
      for (const resolve of awaiting) resolve();
      this.onChange();
      await new Promise((resolve) => setTimeout(resolve, this.failure ? RETRY_MS : SAVE_EVERY_MS));
    }
    this.#saving = false;
    for (const resolve of this.#awaitingSave.splice(0)) resolve();
  }

  /** Resolves once this tab has everything that the reviewer has saved anywhere. */
  async catchUp() {
    await new Promise((resolve) => {
      this.#awaitingSave.push(resolve);
      this.save();
    });
    if (this.failure?.temporary) throw new Error(`Nothing was sent. ${this.failure.message}`);
  }

  saveOnLeaving() {
    if (this.#due || this.hasUnsavedText) this.#patch({ keepalive: true }).catch(() => {});
  }

  async #send() {
    const sent = [this.#unsavedTexts, this.#unsavedSights].map((unsaved) => [unsaved, new Map(unsaved)]);
    const plan = this.#unsavedPlan;
    try {
      const { answer } = await this.#patch();
      if (this.#unsavedPlan === plan) this.#unsavedPlan = null;
      for (const [unsaved, then] of sent) {
        for (const [key, change] of then) if (unsaved.get(key) === change) unsaved.delete(key);
      }
      this.failure = null;
      if (this.#adopt(answer)) this.onChangedElsewhere();
    } catch (error) {
      this.failure = error;
      this.#due ||= error.temporary === true;
    }
  }

  #patch(options) {
    const changes = [...this.#unsavedTexts.values()];
    const body = {
      corrections: changes.filter((each) => each.text != null),
      withdrawn: changes.filter((each) => each.text == null).map(({ text, ...place }) => place),
      seen: [...this.#unsavedSights.values()],
      place: this.place,
      plan: this.#unsavedPlan,
    };
    return call("PATCH", this.path, { body, ...options });
  }

  /** Takes the server's version, with the unsaved changes on top. Says whether the plan or a correction differs for it. */
  #adopt({ corrections, seen, plan }) {
    const texts = () =>
      JSON.stringify([
        this.corrections.map((each) => [keyOf(each), each.text]),
        this.plan?.documents,
        this.plan?.turns,
      ]);
    const before = texts();
    this.plan = this.#unsavedPlan ?? plan ?? null;
    this.#corrections = new Map(corrections.map((each) => [keyOf(each), each]));
    for (const change of this.#unsavedTexts.values()) this.#apply(change);
    for (const place of seen) this.#seen.add(keyOf(place));
    return texts() !== before;
  }

  #apply(change) {
    if (change.text == null) this.#corrections.delete(keyOf(change));
    else this.#corrections.set(keyOf(change), change);
  }
}
