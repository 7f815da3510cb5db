// The Copy buttons. Like each of these files, it is served joined to the others and needs none of them.

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.copy) void copy(target, target.dataset.copy);
});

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
