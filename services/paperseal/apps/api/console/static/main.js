// The frame around every page, the choice of page by the address, and the session.

import { FORM_NAME, formsPage } from "./forms/list.js";
import { formPage } from "./forms/page.js";
import { jobPage } from "./pages/job.js";
import { latencyPage } from "./pages/latency.js";
import { deadLettersPage, jobsPage, queuePage } from "./pages/lists.js";
import { searchPage } from "./pages/search.js";
import { hitPage } from "./pages/search-hit.js";
import { signInPage, whoIsSignedIn } from "./pages/sign-in.js";
import { uploadPage } from "./pages/upload.js";
import { uploads, uploadsBadge } from "./pages/upload-queue.js";
import { webhooksPage } from "./pages/webhooks.js";
import { redactPage } from "./redact/page.js";
import { reviewPage } from "./review/page.js";
import { actionButton } from "./shared/action.js";
import { address } from "./shared/address.js";
import { actAs, call } from "./shared/api.js";
import { confirmAction } from "./shared/dialog.js";
import { fill, h, icon } from "./shared/dom.js";
import { LiveView } from "./shared/live.js";
import { empty } from "./shared/parts.js";
import { stopGuarding, unsentWork } from "./shared/unsent.js";
import { listed } from "./shared/wording.js";

// The API enforces every right. These only spare people the pages that would refuse them.
const SECTIONS = [
  { path: "review", label: "Review", icon: "queue", right: "review", list: queuePage, item: reviewPage },
  { path: "jobs", label: "Jobs", icon: "jobs", right: "see_jobs", list: jobsPage, item: jobPage },
  { path: "redact", label: "Redact", right: "redact", item: redactPage },
  { path: "search", label: "Search", icon: "search", right: "see_jobs", list: searchPage, item: hitPage },
  { path: "upload", label: "Upload", icon: "upload", right: "submit", list: uploadPage, badge: uploadsBadge },
  { path: "forms", label: "Forms", icon: "form", right: "see_jobs", list: formsPage, item: formPage, ids: FORM_NAME },
  { path: "dead-letters", label: "Dead letters", icon: "alert", right: "operate", list: deadLettersPage },
  { path: "latency", label: "Latency", icon: "chart", right: "see_jobs", list: latencyPage },
  { path: "webhooks", label: "Webhooks", icon: "send", right: "manage_webhooks", list: webhooksPage },
];

const app = document.getElementById("app");
// A tab belongs to the first person whom it shows. Their unsent work outlives their session, and is no one else's.
let owner = null;
let signedIn = false;
let shownPath = null;
let leaving = new AbortController();

function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const { path, section: name, id } = address();
  shownPath = path;
  if (!signedIn) return signInPage({ app, signal, owner, begin, refusal: name === "refused" ? id : null });

  const allowed = SECTIONS.filter((each) => owner.rights.includes(each.right));
  const section = SECTIONS.find((each) => each.path === name);
  if (!section && allowed.length) return location.replace(`#/${allowed[0].path}`);
  const main = h("main");
  fill(
    app,
    h(
      ".frame",
      sidebar(
        allowed.filter((each) => each.list),
        section,
      ),
      main,
    ),
  );
  document.title = section ? `${section.label} · paperseal` : "paperseal";
  scrollTo(0, 0);
  const refuse = (why) => fill(main, h(".card", empty("alert", "This page cannot be shown", why)));
  if (!allowed.includes(section)) return refuse("Your roles do not include this page.");
  if (!id && !section.list) return refuse("There is no such page.");
  if (id && !(section.item && (section.ids ?? /^[0-9a-f]{32}$/).test(id))) return refuse("There is no such page.");
  (id ? section.item : section.list)({ main, me: owner, signal, id });
}

function sidebar(sections, current) {
  const link = (each) => {
    const attributes = { href: `#/${each.path}`, "aria-current": each === current && "page" };
    return h("a", attributes, icon(each.icon), each.label, each.badge);
  };
  const person = h("div", h("strong", { title: owner.subject }, owner.subject), h("small", owner.tenant));
  return h(
    "aside.sidebar",
    h("a.brand", { href: "#/" }, h("img", { src: "seal.svg", alt: "" }), "paperseal"),
    h("nav", { "aria-label": "Pages" }, sections.map(link)),
    h(".person", person, actionButton(".quiet", "Sign out", askToSignOut)),
  );
}

async function askToSignOut() {
  if (!unsentWork().length) return signOut();
  const body = h("p", `The server does not have ${listed(unsentWork())} yet. Signing out loses that.`);
  confirmAction({ title: "Sign out now?", body, verb: "Sign out anyway", tone: "destroy", action: signOut });
}

async function signOut() {
  await call("DELETE", "/v1/session");
  stopGuarding();
  sessionStorage.clear();
  // A fresh page holds nothing of this person's documents.
  location.replace("/console/");
}

function begin(me) {
  if (owner && owner.identity !== me.identity) return location.reload();
  [owner, signedIn] = [me, true];
  actAs(me);
  uploads.resume(me);
  show();
}

function start() {
  const draw = (me) => {
    addEventListener("hashchange", () => {
      if (address().path === shownPath) dispatchEvent(new Event("statechange"));
      else show();
    });
    if (me) begin(me);
    else show();
  };
  const view = new LiveView({ signal: leaving.signal, everyMs: 2000, load: whoIsSignedIn, draw });
  fill(app, h("main.starting", view.element));
}

addEventListener("sessionlost", () => {
  if (!signedIn) return;
  signedIn = false;
  show();
});
// A file that is dropped beside its target would replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
start();
