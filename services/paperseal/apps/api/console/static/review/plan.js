// The packet as thumbnails, in which a reviewer says which pages make which document.

import { linkTo } from "../shared/api.js";
import { isDialogOpen } from "../shared/dialog.js";
import { fill, h } from "../shared/dom.js";
import { badge, keycap } from "../shared/parts.js";
import { LEFT_OUT, count } from "../shared/wording.js";
import * as change from "./plan-changes.js";

export function showPlan(editor) {
  if (!isDialogOpen() && !editor.deciding) new PlanDialog(editor).show();
}

class PlanDialog {
  #editor;
  #chosen;
  #earlier = [];
  #pictures = new Map();
  #tools = h(".actions.plan-tools");
  #documents = h(".plan-documents");
  #dialog;

  constructor(editor) {
    this.#editor = editor;
    this.#chosen = editor.position;
    const close = h("button.primary", { onclick: () => this.#dialog.close() }, "Done", keycap("Esc"));
    const note = h("p.muted.grow", "Choose a page, or drag it. Nothing is published until you approve.");
    const attributes = { "aria-label": "Pages and documents", onkeydown: (event) => this.#onKey(event) };
    const head = h(".plan-head", h("h2", "Pages and documents"), note, close);
    this.#dialog = h("dialog.plan", attributes, head, this.#tools, this.#documents);
  }

  show() {
    const closed = new AbortController();
    this.#editor.addEventListener("arranged", () => this.#draw(), { signal: closed.signal });
    this.#dialog.addEventListener("close", () => {
      closed.abort();
      this.#dialog.remove();
    });
    document.querySelector(".review-screen").append(this.#dialog);
    this.#dialog.showModal();
    this.#draw();
  }

  /** By key: each command's label, and the plan that it would give. */
  get #commands() {
    const [{ plan }, page] = [this.#editor, this.#chosen];
    const starts = plan.documents.some((each) => each[0] === page);
    return {
      S: [starts ? "Join the document before" : "Start a document here", change.boundaryToggled(plan, page)],
      "⇧ ←": ["Earlier", change.shifted(plan, page, -1)],
      "⇧ →": ["Later", change.shifted(plan, page, 1)],
      Del: plan.left_out.includes(page)
        ? ["Bring back", change.broughtBack(plan, page)]
        : ["Leave out", change.leftOut(plan, page)],
      T: ["Turn", change.turned(plan, page)],
    };
  }

  #apply(plan) {
    if (change.isSame(plan, this.#editor.plan)) return;
    this.#earlier.push(this.#editor.plan);
    this.#editor.arrange(plan);
  }

  #undo() {
    if (this.#earlier.length) this.#editor.arrange(this.#earlier.pop());
  }

  #choose(page) {
    this.#chosen = page ?? this.#chosen;
    this.#draw();
  }

  #open(page) {
    this.#dialog.close();
    this.#editor.open(page);
  }

  #onKey(event) {
    const { key, shiftKey, ctrlKey, metaKey, altKey, target } = event;
    if (target.matches("select") || altKey) return;
    const { documents, left_out } = this.#editor.plan;
    const inOrder = [...documents.flat(), ...left_out];
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const name = step
      ? shiftKey && `⇧ ${step < 0 ? "←" : "→"}`
      : /^(Delete|Backspace)$/.test(key)
        ? "Del"
        : key.toUpperCase();
    if (ctrlKey || metaKey) {
      if (name !== "Z") return;
      this.#undo();
    } else if (name in this.#commands) this.#apply(this.#commands[name][1]);
    else if (step) this.#choose(inOrder[inOrder.indexOf(this.#chosen) + step]);
    else if (key === "Enter" && target.matches(".thumb")) this.#open(this.#chosen);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #draw() {
    const { plan } = this.#editor;
    const button = ([key, [label, result]]) =>
      h("button", { disabled: change.isSame(result, plan), onclick: () => this.#apply(result) }, label, keycap(key));
    const undo = h("button.quiet", { disabled: !this.#earlier.length, onclick: () => this.#undo() }, "Undo");
    const open = h("button.quiet", { onclick: () => this.#open(this.#chosen) }, "Open", keycap("↵"));
    fill(this.#tools, Object.entries(this.#commands).map(button), this.#destinations(), open, undo);
    const documents = plan.documents.map((pages, at) =>
      this.#section(`Document ${at + 1}`, pages, (page, before) => change.moved(plan, page, at, before)),
    );
    const aside = this.#section("Left out", plan.left_out, (page) => change.leftOut(plan, page));
    const { scrollTop } = this.#documents;
    fill(this.#documents, documents, aside).scrollTop = scrollTop;
    this.#documents.querySelector(".chosen").focus();
  }

  #destinations() {
    const { plan } = this.#editor;
    const own = change.documentOf(plan, this.#chosen);
    const options = plan.documents.map((_, value) => value !== own && h("option", { value }, `Document ${value + 1}`));
    const onchange = ({ target }) => this.#apply(change.movedInOrder(plan, this.#chosen, Number(target.value)));
    const attributes = { "aria-label": "Move to", onchange, disabled: !options.some(Boolean) };
    return h("select", attributes, h("option", { hidden: true }, "Move to…"), options);
  }

  /** `dropped` gives the plan in which a page is here, before another or at the end. */
  #section(title, pages, dropped) {
    const ondrop = (event) => {
      event.preventDefault();
      const before = event.target.closest(".thumb")?.dataset.page;
      if (event.dataTransfer.types.includes("application/x-page"))
        this.#apply(dropped(this.#chosen, before && +before));
    };
    const attributes = { "aria-label": title, ondragover: (event) => event.preventDefault(), ondrop };
    const thumbnails = pages.map((page) => this.#thumbnail(page));
    const heading = h("h3", title, " ", h("span.muted", count(pages.length, "page")));
    return h("section", attributes, heading, h(".thumbs", thumbnails));
  }

  #thumbnail(page) {
    const { review, plan, doubts, work } = this.#editor;
    const { picture_sha256, set_aside } = review.pages[page];
    if (!this.#pictures.has(page)) {
      const src = linkTo(`/v1/jobs/${review.job_id}/pages/${page}/picture`);
      const picture = picture_sha256 && h("img", { loading: "lazy", src, alt: "", draggable: "false" });
      this.#pictures.set(page, picture || h("span.muted", "No picture"));
    }
    this.#pictures.get(page).style.rotate = `${change.degreesOf(plan, page)}deg`;
    const unseen = doubts.filter((each) => each.page === page && !work.hasSeen(each)).length;
    const attributes = {
      "data-page": String(page),
      tabindex: page === this.#chosen ? "0" : "-1",
      draggable: "true",
      onclick: ({ detail }) => (detail > 1 ? this.#open(page) : this.#choose(page)),
      ondragstart: ({ dataTransfer }) => {
        dataTransfer.setData("application/x-page", String(page));
        this.#chosen = page;
      },
    };
    return h(
      `button.thumb.${page === this.#chosen ? "chosen" : ""}`,
      attributes,
      h(".thumb-picture", this.#pictures.get(page)),
      h("span", `Page ${page + 1}`),
      set_aside && h("small.muted", LEFT_OUT[set_aside]),
      unseen > 0 && badge(count(unseen, "doubt"), "warn"),
    );
  }
}
