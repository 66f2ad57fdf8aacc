// The files and options of the next upload.

import { actionForm, field, mistakeIn, tick } from "../shared/action.js";
import { fill, h, icon } from "../shared/dom.js";
import { fillKeepingFocus } from "../shared/live.js";
import { count, size } from "../shared/wording.js";

const ACCEPTED = [
  ".pdf,.tif,.tiff,.png,.jpg,.jpeg,.heic,.heif,.webp,.bmp",
  ".eml,.docx,.txt,.text,.log,.md,.csv,.tsv,.json,.jsonl,.ndjson,.html,.htm,.xhtml",
].join();
// Every other field is about one person's papers, and must not reach the next one's.
const KEPT_FIELDS = ["languages", "profile", "pdfa"];

export class UploadForm {
  files = [];
  #rules = null;
  #list = h("ul.rows.bounded");
  #submit = h("button.primary");
  #languages = h("input", { name: "languages", value: "English" });
  #offered = h("select", { "aria-label": "Add a language", onchange: () => this.#addLanguage() });

  /** `send` is given the groups of files, one for each job, and the fields. `admit` returns which new files to list. */
  constructor({ send, admit }) {
    const action = (data) => {
      const fields = Object.fromEntries(data);
      const groups = fields.merge ? [this.files] : this.files.map((file) => [file]);
      this.#check(groups, fields);
      this.#clear();
      send(groups, fields);
    };
    const zone = dropZone((added) => this.#choose([...this.files, ...admit(added)]));
    const clear = h("button.quiet", { type: "button", onclick: () => this.#clear() }, "Clear");
    this.element = actionForm(
      ".card.stack",
      action,
      zone,
      this.#list,
      this.#options(),
      h(".actions", this.#submit, clear),
    );
    this.#choose([]);
  }

  /** Whether nothing of a next upload has been entered. */
  get untouched() {
    const entered = [...new FormData(this.element)].filter(([name, value]) => value && !KEPT_FIELDS.includes(name));
    return !this.files.length && !entered.length;
  }

  show(files, fields) {
    for (const input of this.element.querySelectorAll("[name]")) {
      if (input.type === "checkbox") input.checked = input.name in fields;
      else input.value = fields[input.name] ?? "";
    }
    this.#choose(files);
  }

  /** The tenant's rules let a mistake be named before a long upload. The server checks them again. */
  follow(rules) {
    if (JSON.stringify(rules) === JSON.stringify(this.#rules)) return;
    this.#rules = rules;
    const options = rules.languages.map(({ name }) => h("option", name));
    fill(this.#offered, h("option", { value: "" }, "Add…"), options);
  }

  #clear() {
    this.show([], Object.fromEntries([...new FormData(this.element)].filter(([name]) => KEPT_FIELDS.includes(name))));
  }

  #check(groups, fields) {
    if (!this.files.length) throw new Error("Choose a file first.");
    if (!this.#rules) return;
    const { require_reference, require_consent, max_bytes } = this.#rules;
    if (require_reference && !fields.reference.trim())
      throw mistakeIn("reference", "Every job here needs a reference.");
    if (require_consent && !fields.consent) throw mistakeIn("consent", "Every job here needs consent to be declared.");
    const tooLarge = groups.find((files) => files.reduce((sum, file) => sum + file.size, 0) > max_bytes);
    if (!tooLarge) return;
    throw new Error(`${tooLarge.length > 1 ? "The merge" : tooLarge[0].name} is over the limit of ${size(max_bytes)}.`);
  }

  #choose(files) {
    this.files = files;
    const row = (file, at) => {
      const others = files.toSpliced(at, 1);
      const move = (way, to) => {
        const onclick = () => this.#choose(others.toSpliced(to, 0, file));
        const label = h("span.unseen", `Move ${file.name} ${way}`);
        return h("button.quiet.square", { type: "button", onclick, disabled: !(to in files) }, icon(way), label);
      };
      // The next file's button moves under the pointer, so a double click would remove two.
      const remove = (event) => event.detail > 1 || this.#choose(others);
      return h(
        "li",
        h(".grow", h("span.name", file.name), h("small.muted", size(file.size))),
        files.length > 1 && [move("up", at - 1), move("down", at + 1)],
        h("button.quiet", { type: "button", onclick: remove, "aria-label": `Remove ${file.name}` }, "Remove"),
      );
    };
    fillKeepingFocus(this.#list, files.map(row));
    this.#submit.disabled = !files.length;
    this.#submit.textContent = files.length ? `Upload ${count(files.length, "file")}` : "Upload";
  }

  #addLanguage() {
    const [typed, chosen] = [this.#languages.value.trim(), this.#offered.value];
    if (!typed.split(/\s*[+,]\s*/).includes(chosen)) this.#languages.value = typed ? `${typed} + ${chosen}` : chosen;
    this.#offered.value = "";
  }

  #options() {
    const profiles = [
      h("option", { value: "standard" }, "Standard"),
      h("option", { value: "fast" }, "Fast, for clean scans"),
    ];
    const text = (name, more) => h("input", { name, autocomplete: "off", ...more });
    return [
      h(
        ".fields",
        field("Your reference", text("reference"), "To find the job by later."),
        h(".paired", field("Languages", this.#languages), this.#offered),
        field("Split", text("split"), "1-2,3-5, every:2, blank or barcode."),
        field(
          "Documents expected",
          text("expected_documents", { inputmode: "numeric" }),
          "Any other number is reviewed.",
        ),
        field("Reading", h("select", { name: "profile" }, profiles)),
      ),
      h(
        ".ticks",
        tick("merge", "Merge the files into one document, in this order"),
        tick("review", "Have a reviewer check it, even if nothing is in doubt"),
        tick("pdfa", "Write PDF/A, for an archive"),
        tick("consent", "Consent to process these documents has been given"),
      ),
    ];
  }
}

export function filePicker(add) {
  const onchange = () => {
    add([...picker.files]);
    picker.value = "";
  };
  const picker = h("input.unseen", { type: "file", multiple: true, accept: ACCEPTED, onchange });
  return picker;
}

function dropZone(add) {
  const hover = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") add([...event.dataTransfer.files]);
  };
  const zone = h(
    "label.drop",
    { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) },
    filePicker(add),
    icon("upload"),
    h("strong", "Drop scans here, or choose files"),
    h("small.muted", "PDF, TIFF, PNG, JPEG, HEIC, WebP or BMP; e-mail (.eml), Word (.docx), text, CSV, JSON or HTML"),
  );
  return zone;
}
