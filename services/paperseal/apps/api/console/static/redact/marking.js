// What a reviewer has marked in a published job, and what the server says that it covers. It draws nothing itself.

import { post } from "../shared/api.js";

export const isOn = (one, other) => one.output === other.output && one.page === other.page;
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Fires "change". The marks stay in this tab: they are the very words that are to be kept from others. */
export class Marking extends EventTarget {
  marks = { phrases: [], fields: [], words: [], boxes: [], spared: [] };
  findings = { found: [], unmatched: [], unread: [], parts: [] };
  // The findings are those of these very marks.
  isCurrent = false;
  failure = null;
  shown = { output: 1, page: 1 };
  #latest = 0;

  constructor(job, signal) {
    super();
    Object.assign(this, { job, signal });
  }

  get going() {
    return this.findings.found.filter((each) => !each.spared);
  }

  has = (kind, mark) => this.marks[kind].some((each) => isSame(each, mark));

  toggle(kind, mark) {
    const rest = this.marks[kind].filter((each) => !isSame(each, mark));
    this.marks = { ...this.marks, [kind]: this.has(kind, mark) ? rest : [...rest, mark] };
    return this.refresh();
  }

  show({ output, page }) {
    this.shown = { output, page };
    this.dispatchEvent(new Event("change"));
  }

  async refresh() {
    const turn = ++this.#latest;
    Object.assign(this, { isCurrent: false, failure: null });
    this.dispatchEvent(new Event("change"));
    const outcome = await post(`${this.job.status_url}/redact/preview`, this.marks, this.signal).then(
      (findings) => ({ findings, isCurrent: true }),
      (failure) => ({ failure }),
    );
    if (turn !== this.#latest || this.signal.aborted) return;
    Object.assign(this, outcome);
    this.dispatchEvent(new Event("change"));
  }
}
