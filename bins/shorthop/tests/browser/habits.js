// What people do to a form besides filling it in and sending it. `testForm` does it all to one form.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";

import { LANDING, control, press, see, signIn, testBothWays } from "./browser.js";
import { shorthop } from "./instance.js";

/**
 * One use of a form.
 * @typedef {object} Use
 * @property {string} path The form's page.
 * @property {Record<string, string>} [typed] What to type, by label.
 * @property {string[]} [ticked] The labels of the boxes to tick.
 * @property {string} button
 * @property {string} [row] Text in the button's row, if each row of a list has one.
 * @property {string} says What the next page says.
 * @property {string} saysAgain What it says to a second tab that sends the same.
 * @property {() => Promise<number>} count How often it has taken effect.
 * @property {number} [countOfTwoTabs] Two, if the second tab is meant to do it again.
 */

let names = 0;

/**
 * @param {string} title
 * @param {"free" | "admin" | null} tier Of the key to sign in with.
 * @param {(name: string, key?: string) => Promise<Use>} prepare Gets a new name for each use.
 */
export function testForm(title, tier, prepare) {
  testBothWays(title, { refusals: [403, 422] }, async (page, mode) => {
    const account = { name: `account${++names}` };
    if (tier) {
      account.key = await shorthop("keys", "create", "--name", account.name, "--tier", tier);
      await signIn(page, account.key, "/login?next=/privacy");
    }
    for (const habit of [doubleClickThenReload, twoTabs, wanderOff, ...(tier ? [loseKey] : [])]) {
      const use = await prepare(`name${String(++names).padStart(3, "0")}`, account.key);
      assert.equal(await use.count(), 0);
      await habit(page, use, { account, mode });
    }
  });
}

/** Runs `act` while each answer takes `latency` milliseconds to arrive. */
export async function slowly(page, latency, act) {
  const devtools = await page.context().newCDPSession(page);
  const speed = { offline: false, latency, downloadThroughput: -1, uploadThroughput: -1 };
  await devtools.send("Network.enable");
  await devtools.send("Network.emulateNetworkConditions", speed);
  await act();
  await devtools.send("Network.emulateNetworkConditions", { ...speed, latency: 0 });
  await devtools.detach();
}

/** Clicks with the mouse itself, which unlike a locator does not wait for the next page. */
export async function clickWithoutWaiting(page, button, times = 1) {
  await button.hover();
  for (let clickCount = 1; clickCount <= times; clickCount++) {
    await Promise.all([page.mouse.down({ clickCount }), page.mouse.up({ clickCount })]);
    await setTimeout(60);
  }
}

async function doubleClickThenReload(page, use) {
  await page.goto(use.path);
  await fill(page, use);
  await slowly(page, 250, () => clickWithoutWaiting(page, button(page, use), 2));
  await hear(page, use.says);
  await page.reload();
  await hear(page, use.says);
  await page.goBack();
  await page.locator("main").waitFor();
  await page.goForward();
  await hear(page, use.says);
  assert.equal(await use.count(), 1);
}

async function twoTabs(page, use) {
  const other = await page.context().newPage();
  for (const tab of [page, other]) {
    await tab.goto(use.path);
    await fill(tab, use);
  }
  await button(page, use).click();
  await hear(page, use.says);
  await button(other, use).click();
  await hear(other, use.saysAgain);
  await other.close();
  assert.equal(await use.count(), use.countOfTwoTabs ?? 1);
}

/** Arrives from another site, and before sending leaves, comes back and reloads. */
async function wanderOff(page, use, { mode }) {
  await page.goto(`${LANDING}${use.path}`);
  await press(page, "The same page there");
  await fill(page, use);
  if (use.typed) {
    await press(page.locator("footer"), "Privacy");
    await page.waitForURL("/privacy");
    await page.goBack();
    // Only the script can keep text through a reload.
    if (mode === "scripted") await page.reload();
    for (const [label, text] of Object.entries(use.typed)) {
      assert.equal(await field(page, label).inputValue(), text);
    }
  }
  await button(page, use).click();
  await hear(page, use.says);
  assert.equal(await use.count(), 1);
}

async function loseKey(page, use, { account }) {
  await page.goto(use.path);
  await fill(page, use);
  account.key = await shorthop("keys", "rotate", account.name);
  await button(page, use).click();
  await see(page, "your key has been replaced or revoked");
  const kept = await Promise.all(
    (await page.locator("textarea").all()).map((it) => it.inputValue()),
  );
  for (const text of Object.values(use.typed ?? {})) assert.ok(kept.includes(text), `lost ${text}`);
  assert.equal(await use.count(), 0);

  await page.getByLabel("API key").fill(account.key);
  await press(page, "Sign in and send");
  await hear(page, use.says);
  assert.equal(await use.count(), 1);
}

async function fill(page, use) {
  for (const [label, text] of Object.entries(use.typed ?? {})) await field(page, label).fill(text);
  for (const label of use.ticked ?? []) await page.getByLabel(label).check();
}

function field(page, label) {
  return page.getByLabel(label).and(page.locator("input, textarea"));
}

function button(page, use) {
  const rows = page.locator("article, li").filter({ hasText: use.row });
  return control(use.row ? rows.first() : page.locator("main"), use.button);
}

/** Waits for an element whose whole text is `sentence`. */
function hear(page, sentence) {
  return page.getByText(sentence, { exact: true }).waitFor();
}
