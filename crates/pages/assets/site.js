// Every form works without this script. With it, the anonymous ones go through /api/v1 and the page
// stays put. All markup comes from the page's own <template> elements.

/**
 * @typedef {{ code: string, short_url: string, url: string }} Link
 * @typedef {{ message: string, field?: string }} Refusal
 * @typedef {{ url: string, status: number, error?: string }} Hop
 * @typedef {{ url: string, final_url: string, hops: Hop[], reached: boolean, flagged: boolean, truncated?: boolean }} Chain
 */

const RECENT_KEY = "recent-links";
const RECENT_KEPT = 8;

/** A refusal by the API, in words for the visitor. */
class Refused extends Error {
  /** @param {Refusal} refusal */
  constructor({ message, field }) {
    super(message);
    this.field = field;
  }
}

enhance("shorten", async (api, { url, alias }) => {
  /** @type {Link} */
  const link = await call(api, { url, alias });
  remember([link]);
  for (const input of byId("shorten").querySelectorAll("input")) input.value = "";
  return fill("link", link);
});

enhance("bulk", async (api, { urls = "" }) => {
  const lines = urls.split(/[\r\n]/).filter((line) => /[^\s\u200b\u200e\u200f\u2060]/.test(line));
  /** @type {{ links: (Link | { url: string, error: Refusal })[] }} */
  const { links } = await call(api, { urls: lines });
  const made = links.filter((item) => "code" in item);
  remember(made);
  const short_urls = made.map((link) => link.short_url).join("\n");
  const rows = links.map((item) =>
    "error" in item ? fill("refused", { url: item.url, ...item.error }) : fill("made", item),
  );
  return fill("batch", { made: made.length, total: links.length, short_urls }, rows);
});

enhance("expand", async (api, { url = "" }) => {
  const query = `?${new URLSearchParams({ url })}`;
  /** @type {Chain} */
  const chain = await call(api + query);
  history.replaceState(null, "", query);
  const hops = chain.hops.map((hop) => fill(`hop-${hop.error ?? "answered"}`, hop));
  return fill(`chain-${verdict(chain)}`, { host: new URL(chain.final_url).hostname }, hops);
});

enhance("report", async (api, { short_url, reason }) => {
  await call(api, { short_url, reason });
  byId("report").hidden = true;
  return fill("thanks", {});
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.copy) void copy(target, target.dataset.copy);
});

document.getElementById("forget")?.addEventListener("click", () => {
  store([]);
  document.getElementById("url")?.focus();
});

showRecent();

/**
 * Takes over a form, if the page has it and names an API for it.
 * @param {string} id
 * @param {(api: string, typed: Record<string, string>) => Promise<Node>} send
 */
function enhance(id, send) {
  const form = document.getElementById(id);
  const api = form?.dataset.api;
  if (!(form instanceof HTMLFormElement) || !api) return;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    for (const error of form.querySelectorAll(".error")) error.textContent = "";
    for (const input of form.querySelectorAll("[aria-invalid]")) input.ariaInvalid = null;
    // An earlier result must not pass for the answer to this request.
    byId("result").replaceChildren();
    const typed = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
    try {
      byId("result").replaceChildren(await send(api, Object.fromEntries(typed)));
      byId("result").focus();
    } catch (error) {
      complain(form, error);
    } finally {
      form.ariaBusy = null;
    }
  });
}

/**
 * @param {string} url
 * @param {object} [body] Posted, if given.
 */
async function call(url, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(
    url,
    body && { method: "POST", headers, body: JSON.stringify(body) },
  );
  const answer = await response.json();
  if (!response.ok) throw new Refused(answer.error);
  return answer;
}

/**
 * Puts an error beside the field to fix, or else at the end of the form.
 * @param {HTMLFormElement} form
 * @param {unknown} error
 */
function complain(form, error) {
  const refusal = error instanceof Refused ? error : undefined;
  const input = form.elements.namedItem(refusal?.field ?? "");
  const message = refusal?.message ?? "The server could not be reached. Try again.";
  if (input instanceof HTMLElement) {
    byId(`${input.id}-error`).textContent = message;
    input.ariaInvalid = "true";
    input.focus();
  } else {
    byId("form-error").textContent = message;
  }
}

/**
 * A copy of a template with each {name} replaced. Values only ever become text, never markup.
 * @param {string} id
 * @param {Record<string, unknown>} values
 * @param {Node[]} [items] For the template's list.
 */
function fill(id, values, items = []) {
  const { content } = /** @type {HTMLTemplateElement} */ (byId(id));
  const copy = /** @type {DocumentFragment} */ (content.cloneNode(true));
  for (const element of copy.querySelectorAll("*")) {
    for (const node of [...element.attributes, ...element.childNodes]) {
      node.nodeValue &&= node.nodeValue.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
    }
  }
  copy.querySelector("ol")?.append(...items);
  return copy;
}

/** @param {Chain} chain */
function verdict({ flagged, truncated, reached, hops }) {
  if (flagged) return "flagged";
  if (truncated) return "truncated";
  if (reached) return "reached";
  return [404, 410].includes(hops.at(-1)?.status ?? 0) ? "dead" : "unreached";
}

/**
 * @param {HTMLElement} button
 * @param {string} text
 */
async function copy(button, text) {
  const label = (button.dataset.label ??= button.textContent);
  button.ariaLive = "polite";
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 2000);
  } catch {
    // A page served over plain HTTP has no clipboard.
    prompt("Copy this:", text);
  }
}

/** @param {Link[]} links */
function remember(links) {
  const distinct = new Map([...links, ...recent()].map((link) => [link.code, link]));
  store([...distinct.values()].slice(0, RECENT_KEPT));
}

/** @returns {Link[]} */
function recent() {
  try {
    /** @type {Link[]} */
    const links = JSON.parse(localStorage.getItem(RECENT_KEY) ?? "[]");
    return links.filter((link) => /^https?:/.test(link.short_url));
  } catch {
    return [];
  }
}

/** @param {Link[]} links */
function store(links) {
  try {
    localStorage.setItem(RECENT_KEY, JSON.stringify(links, ["code", "short_url", "url"]));
  } catch {
    // Storage may be full or switched off, and the list is only a convenience.
  }
  showRecent();
}

function showRecent() {
  const section = document.getElementById("recent");
  if (!section) return;
  const links = recent();
  section.hidden = links.length === 0;
  section.querySelector("ul")?.replaceChildren(...links.map((link) => fill("recent-link", link)));
}

/** @param {string} id */
function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}
