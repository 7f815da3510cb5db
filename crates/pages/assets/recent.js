// The links that were made in this browser without a key.

/** @typedef {{ code: string, short_url: string, url: string }} Link */

const RECENT_KEY = "recent-links";
const RECENT_KEPT = 8;

// Not on Back or a reload, which would bring back a list that was cleared.
const [arrival] = performance.getEntriesByType("navigation");
if (arrival instanceof PerformanceNavigationTiming && arrival.type === "navigate") {
  const made = [...document.querySelectorAll("[data-made]")].map((element) => {
    const read = (/** @type {string} */ name) => element.getAttribute(`data-${name}`) ?? "";
    return { code: read("made"), short_url: read("short-url"), url: read("url") };
  });
  const distinct = new Map([...made, ...recent()].map((link) => [link.code, link]));
  if (made.length > 0) keepRecent([...distinct.values()].slice(0, RECENT_KEPT));
}
addEventListener("pageshow", showRecent);

document.getElementById("forget")?.addEventListener("click", () => {
  keepRecent([]);
  showRecent();
  document.getElementById("url")?.focus();
});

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
function keepRecent(links) {
  try {
    localStorage.setItem(RECENT_KEY, JSON.stringify(links));
  } catch {
    // Storage may be full or switched off, and the list is only a convenience.
  }
}

function showRecent() {
  const [section, row] = ["recent", "recent-link"].map((id) => document.getElementById(id));
  if (!section || !(row instanceof HTMLTemplateElement)) return;
  const links = recent();
  section.hidden = links.length === 0;
  section.querySelector("ul")?.replaceChildren(...links.map((link) => fill(row, link)));
}

/**
 * A copy of a template with each {name} replaced. Values only ever become text, never markup.
 * @param {HTMLTemplateElement} template
 * @param {Record<string, string>} values
 */
function fill(template, values) {
  const filled = /** @type {DocumentFragment} */ (template.content.cloneNode(true));
  for (const element of filled.querySelectorAll("*")) {
    for (const node of [...element.attributes, ...element.childNodes]) {
      node.nodeValue &&= node.nodeValue.replace(/\{(\w+)\}/g, (_, name) => values[name]);
    }
  }
  return filled;
}
