// What was typed stays in this tab's storage, to come back after a reload, Back or signing in.

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */
/** @typedef {Record<string, string>} Draft */

/** For what is typed while a form is on its way, which belongs on the page that follows. */
const CARRIED = `carried ${location.pathname}`;
const DRAFT = `draft ${location.pathname}${location.search}`;

const fields = /** @type {Field[]} */ ([
  ...document.querySelectorAll("form[method=post] :is(input[id], textarea[id])"),
]).filter((field) => !field.readOnly && !["password", "checkbox"].includes(field.type));
/** A draft is a change to the version that its form showed, so that comes back with it. */
const shown = /** @type {Field | null} */ (document.querySelector("#shown"));
let isSending = false;

const [entry] = performance.getEntriesByType("navigation");
const isReturn = entry instanceof PerformanceNavigationTiming && entry.type !== "navigate";
const draft = takeDraft(DRAFT);
if (isReturn || /\/login(\?|$)/.test(document.referrer)) restore(draft);
restore(takeDraft(CARRIED));
saveDraft();

addEventListener("pageshow", () => (isSending = false));
addEventListener("submit", ({ target, defaultPrevented }) => {
  isSending = !defaultPrevented;
  if (target instanceof Element && target.matches(".session")) withStorage((it) => it.clear());
});
for (const field of fields) {
  field.addEventListener("input", () => {
    if (isSending) keepDraft(CARRIED, { ...takeDraft(CARRIED), [field.id]: field.value });
    saveDraft();
  });
}

/** @param {Draft} values */
function restore(values) {
  for (const field of fields) field.value = values[field.id] ?? field.value;
}

function saveDraft() {
  const changed = fields.filter((field) => field.value !== field.defaultValue);
  if (changed.length === 0) return void takeDraft(DRAFT);
  if (shown) changed.push(shown);
  keepDraft(DRAFT, Object.fromEntries(changed.map((field) => [field.id, field.value])));
}

/**
 * @param {string} key
 * @param {Draft} values
 */
function keepDraft(key, values) {
  withStorage((storage) => storage.setItem(key, JSON.stringify(values)));
}

/**
 * @param {string} key
 * @returns {Draft}
 */
function takeDraft(key) {
  let values = {};
  withStorage((storage) => {
    values = JSON.parse(storage.getItem(key) ?? "{}");
    storage.removeItem(key);
  });
  return values;
}

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // Storage may be full or switched off, and every form works without drafts.
  }
}
