// What the holder of a key can do, and what another site cannot do with it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { ELSEWHERE_PORT, browse, press, see, signIn } from "./browser.js";
import {
  ADMIN_KEY,
  BY_ADDRESS,
  OWNER_KEY,
  SHORT_BASE,
  api,
  click,
  eventually,
  flood,
} from "./instance.js";

test("an owner makes, finds, edits, expires and deletes a link", () =>
  browse({}, async (page) => {
    await signIn(page, OWNER_KEY, `${BY_ADDRESS}/links`);
    assert.equal(await page.evaluate(() => document.cookie), "");
    await press(page, "New link");
    await page.getByLabel("Long URL").fill("example.com/first");
    await page.getByLabel("Custom ending").fill("mine");
    await page.keyboard.press("Enter");
    await see(page, "Your short link");

    await press(page, "My links");
    await page.getByRole("searchbox").fill("FIRST");
    await press(page, "Search");
    await page.waitForURL(/q=FIRST/);
    await press(page, "/mine");
    await page.getByLabel("Destination", { exact: true }).fill("example.com/second");
    await page.getByLabel("Expires").fill("2099-01-31T18:00");
    await press(page, "Save changes");
    await see(page, "Your changes were saved.");
    const [saved] = (await api("GET", "/account/links", undefined, OWNER_KEY)).links;
    assert.deepEqual(
      [saved.url, saved.expires_at],
      ["https://example.com/second", "2099-01-31T18:00:00Z"],
    );

    await press(page, "Expire now");
    await see(page.locator(".badge"), "expired");
    await press(page, "Delete…");
    await press(page, "Delete link");
    await see(page, "Deleted /mine.");
    await see(page, "Nothing matches");
    await press(page, "Sign out");
    await see(page, "Sign in");
    assert.deepEqual(await page.context().cookies(), []);
  }));

test("the operator sees what a block would do, and undoes it", () =>
  browse({}, async (page) => {
    await api("POST", "/links", { url: "spam.example/one", alias: "spam1" });
    await api("POST", "/links", { url: "www.spam.example/two", alias: "spam2" });
    await api("POST", "/reports", { short_url: "spam1" });
    await signIn(page, ADMIN_KEY, "/admin/reports");
    await press(page, "Block domain…");
    await see(page, "This would disable 2 links");
    await press(page, "Block it");
    await see(page, "Blocked spam.example, which disabled 2 links.");
    await see(page, "No open reports");
    await eventually("the block", async () => (await click("spam2")) === 410);
    await press(page, "Undo");
    await see(page, "restored 2 links");
    await press(page, "Dismiss");
    await see(page, "No open reports");
    await press(page, "Undo");
    await see(page, "/spam1");
  }));

test("a page on another port cannot press the console's buttons", () =>
  browse({ refusals: [403] }, async (page) => {
    await api("POST", "/links", { url: "example.com/victim", alias: "victim" });
    await signIn(page, ADMIN_KEY, "/admin/reports");
    // It counts as the same site, so the browser does send the cookie.
    await page.goto(`http://localhost:${ELSEWHERE_PORT}/`);
    await press(page, "Win");
    await see(page, "nothing was changed");
    assert.equal((await api("GET", "/links/victim")).short_url, `${SHORT_BASE}/victim`);
  }));

test("a wave over forty domains is cleared in two clicks", () =>
  browse({}, async (page) => {
    const domains = Array.from({ length: 40 }, (_, n) => `prize-${n}.example`);
    await flood(domains);
    const { links } = await api("GET", "/admin/links?q=prize-7.", undefined, ADMIN_KEY);
    await signIn(page, ADMIN_KEY, "/login?next=/");
    await press(page, "Console");
    await see(page, "40 open waves, with 4,000 links");
    await press(page, "Hold all 40");
    await see(page, "Held 40 waves, with 4,000 links.");
    await eventually("the hold", async () => (await click(links[0].code)) === 410);
  }));
