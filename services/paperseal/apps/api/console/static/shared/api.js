// Calls the HTTP API with the session's cookie, as the person whom this page shows.

const PATIENCE_MS = 45e3;
// For a request that waits while a worker reads a file.
export const READING_MS = 330e3;
const UNREACHABLE = { code: "unreachable", detail: "The server cannot be reached." };
const SIGNED_OUT = { code: "unauthorized", detail: "Your session has ended. Sign in again." };

let identity = null;
let clockOffsetMs = 0;

export class Problem extends Error {
  constructor(status, answer) {
    const body = status === 401 ? SIGNED_OUT : answer;
    super(body?.detail ?? `The server answered with an error (${status}).`);
    this.status = status;
    this.code = body?.code;
    // The form field that is at fault, if one is.
    this.field = body?.field;
    // The request may or may not have been carried out.
    this.unanswered = status === 0 || (status >= 500 && (!this.code || this.code === "broker_unavailable"));
    this.endsSession = status === 401 || this.code === "identity_changed";
    this.temporary = status === 0 || status === 408 || status === 429 || status >= 500 || this.endsSession;
    if (this.endsSession) dispatchEvent(new Event("sessionlost"));
  }
}

/** From now on the server refuses this page's requests if another tab has signed in as someone else. */
export function actAs(me) {
  identity = me.identity;
}

/** An address for a link or a picture, which cannot carry the identity in a header. */
export const linkTo = (path) => `${path}${path.includes("?") ? "&" : "?"}identity=${identity}`;

/** The time by the server's clock, which stamped everything that is shown. */
export const now = () => Date.now() + clockOffsetMs;

function headersFor({ anyone }) {
  return { "X-Paperseal-Console": "1", ...(identity && !anyone && { "X-Paperseal-Identity": identity }) };
}

/** Resolves to the answer's `status` and its JSON. With `anyone`, it does not matter who is signed in. */
export async function call(method, path, { body, file, headers, signal, anyone, keepalive, patienceMs } = {}) {
  const request = {
    method,
    keepalive,
    signal: AbortSignal.any([AbortSignal.timeout(patienceMs ?? PATIENCE_MS), ...(signal ? [signal] : [])]),
    headers: { ...headersFor({ anyone }), ...(body && { "Content-Type": "application/json" }), ...headers },
    body: file ?? (body && JSON.stringify(body)),
  };
  let response, answer;
  try {
    response = await fetch(path, request);
    const offsetMs = Date.parse(response.headers.get("Date")) - Date.now();
    clockOffsetMs = Math.abs(offsetMs) > 10e3 ? offsetMs : 0;
    if (response.status !== 204) answer = await (response.ok ? response.json() : response.json().catch(() => null));
  } catch {
    signal?.throwIfAborted();
    throw new Problem(0, UNREACHABLE);
  }
  signal?.throwIfAborted();
  if (!response.ok) throw new Problem(response.status, answer);
  return { status: response.status, answer };
}

export const get = async (path, signal) => (await call("GET", path, { signal })).answer;
export const post = async (path, body, signal) => (await call("POST", path, { body, signal })).answer;

/** A path with a query, from which empty values are left out. */
export function withQuery(path, values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));
  return query.size ? `${path}?${query}` : path;
}

/** Submits a job. This is no `fetch`, because that cannot report progress. */
export function upload(form, { key, onProgress }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    let stalled;
    const expectProgress = () => {
      clearTimeout(stalled);
      stalled = setTimeout(() => request.abort(), 2 * PATIENCE_MS);
    };
    request.open("POST", "/v1/jobs");
    request.responseType = "json";
    const headers = { ...headersFor({}), ...(key && { "Idempotency-Key": key }) };
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => {
      expectProgress();
      onProgress(event.loaded / event.total);
    };
    request.onloadend = () => {
      clearTimeout(stalled);
      if (request.status === 202 && request.response) resolve(request.response);
      else reject(new Problem(request.status, request.status ? request.response : UNREACHABLE));
    };
    expectProgress();
    request.send(form);
  });
}
