// Work that a page must not lose or undo, and a person's place in it.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { browse, control, press, see, signIn, testBothWays } from "./browser.js";
import { clickWithoutWaiting, slowly } from "./habits.js";
import { ADMIN_KEY, OWNER_KEY, SHORT_BASE, api, shorthop } from "./instance.js";

const stored = (code) => api("GET", `/account/links/${code}`, undefined, OWNER_KEY);
const destination = (page) => page.getByLabel("Destination", { exact: true });

async function secondTab(page, url) {
  const other = await page.context().newPage();
  await other.goto(url);
  return other;
}

async function isOnScreen(page, locator) {
  const { y } = await locator.boundingBox();
  return y >= 0 && y < page.viewportSize().height;
}

testBothWays("a stale tab undoes nothing", { refusals: [422] }, async (page, mode) => {
  const code = `stale-${mode}`;
  await api("POST", "/links", { url: "example.com/old", alias: code }, OWNER_KEY);
  await signIn(page, OWNER_KEY, `/links/${code}`);
  const [second, third] = [await secondTab(page, page.url()), await secondTab(page, page.url())];
  await destination(page).fill("example.com/fixed");
  await press(page, "Expire now");
  await see(page, "Your changes were saved, and the link has expired.");

  await second.getByLabel("Title").fill("Flyer");
  await press(second, "Save changes");
  await see(second, "The link is still expired.");
  await destination(third).fill("example.com/other");
  await press(third, "Save changes");
  await see(third, "It is now https://example.com/fixed.");
  const { url, title, state } = await stored(code);
  assert.deepEqual([url, title, state], ["https://example.com/fixed", "Flyer", "expired"]);

  await press(third.locator("footer"), "Privacy");
  await third.goBack();
  assert.equal(await destination(third).inputValue(), "example.com/other");
  await press(third, "Save changes");
  await see(third, "Your changes were saved.");
  assert.equal((await stored(code)).url, "https://example.com/other");
});

testBothWays("Back does not bring an old destination back", {}, async (page, mode) => {
  const code = `back-${mode}`;
  await api("POST", "/links", { url: "example.com/old", alias: code }, OWNER_KEY);
  await signIn(page, OWNER_KEY, `/links/${code}`);
  await page.getByLabel("Tags").fill("draft");
  await press(page.locator("footer"), "Privacy");
  await page.waitForURL("/privacy");
  const changes = { url: "example.com/fixed", expires_at: "2020-01-01T00:00:00Z" };
  await api("PATCH", `/account/links/${code}`, changes, OWNER_KEY);
  await page.goBack();
  await page.getByLabel("Title").fill("Flyer");
  await press(page, "Save changes");
  await see(page, "The link is still expired.");
  const { url, title } = await stored(code);
  assert.deepEqual([url, title], ["https://example.com/fixed", "Flyer"]);
});

testBothWays("a second click that lands on the next page does nothing", {}, async (page, mode) => {
  const codes = [1, 2].map((number) => `twice-${mode}-${number}`);
  for (const code of codes) {
    await api("POST", "/links", { url: `example.com/${code}`, alias: code });
    await api("POST", "/reports", { short_url: code });
  }
  await signIn(page, ADMIN_KEY, "/admin/reports");
  // The page's time stands still, so the second click comes at once however slow the machine is.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Animation.enable");
  await devtools.send("Animation.setPlaybackRate", { playbackRate: 0 });
  const dismiss = (code) => control(page.locator("article", { hasText: code }), "Dismiss");
  await dismiss(codes[0]).click();
  await see(page, "Dismissed 1 report.");
  await page.waitForLoadState();
  await dismiss(codes[1]).hover({ force: true });
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await devtools.send("Animation.setPlaybackRate", { playbackRate: 1 });
  await press(page, "Undo");
  await see(page, "Reopened 1 report.");
  for (const code of codes) assert.equal(await dismiss(code).count(), 1);
});

testBothWays(
  "after signing out, Back shows no page of the account",
  { refusals: [422] },
  async (page, mode) => {
    const code = `private-${mode}`;
    await api(
      "POST",
      "/links",
      { url: "example.com", alias: code, title: "Secret plan" },
      OWNER_KEY,
    );
    await signIn(page, OWNER_KEY, `/links/${code}`);
    await destination(page).fill("ftp://example.com");
    await press(page, "Save changes");
    await see(page, "Nothing was saved.");
    await press(page, "Sign out");
    await see(page, "Sign in");
    await assert.rejects(page.goBack(), /ERR_CACHE_MISS/);
  },
);

testBothWays("signing out makes no ownerless link", { refusals: [403] }, async (page, mode) => {
  await signIn(page, OWNER_KEY, "/login?next=/");
  await page.getByLabel("Long URL").fill(`example.com/ownerless-${mode}`);
  const other = await secondTab(page, "/links");
  await press(other, "Sign out");
  await see(other, "Sign in");
  await press(page.locator("main"), "Shorten");
  await see(page, "You have been signed out since you opened this form.");
  assert.equal(await shorthop("links", "list", "--search", `ownerless-${mode}`, "--json"), "[]");
});

testBothWays("a bookmarklet's link outlives Back", {}, async (page, mode) => {
  const url = `https://example.com/${mode}?a=1&b=2#c`;
  await page.goto(`/?url=${encodeURIComponent(url)}`);
  await press(page.locator("main"), "Shorten");
  await press(page, "Preview and clicks");
  await see(page, "Report this link");
  await page.goBack();
  await see(page.locator("#result"), url);
});

testBothWays("a list keeps its links while it is corrected", {}, async (page, mode) => {
  const urls = [`example.com/${mode}/1`, "", "ftp://example.com", `example.com/${mode}/4`];
  const column = async () => (await page.locator("#column").inputValue()).split("\n");
  await page.goto("/bulk");
  await page.getByLabel("Long URLs").fill(urls.join("\n"));
  await press(page, "Shorten all");
  await see(page, "Shortened 2 of 3");
  const [first, ...rest] = await column();
  assert.deepEqual(
    [first, ...rest].map((it) => it.startsWith(SHORT_BASE)),
    [true, false, false, true],
  );

  await page.getByLabel("Line 3").fill(`example.com/${mode}/3`);
  await press(page, "Send corrected lines");
  await see(page, "Shortened 3 of 3");
  await page.reload();
  const links = await column();
  assert.deepEqual([links[0], links[1], links[3]], [first, "", rest[2]]);
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, "Download CSV")]);
  const rows = (await readFile(await file.path(), "utf8")).trim().split(/\r?\n/);
  assert.deepEqual(
    rows.slice(1).map((row) => row.split(",")[1]),
    links,
  );
});

testBothWays("a list that is too long is not lost", { refusals: [413] }, async (page, mode) => {
  const list = `https://example.com/${"long".repeat(250)}\n`.repeat(70);
  const field = page.getByLabel("Long URLs");
  await page.goto("/bulk");
  await field.fill(list);
  await press(page, "Shorten all");
  if (mode === "scripted") {
    assert.match(await field.evaluate((it) => it.validationMessage), /at most 64 KB/);
  } else {
    await see(page, "Back");
    await page.goBack();
  }
  assert.equal(await field.inputValue(), list);
});

testBothWays("signing in and deleting keep the place in a list", {}, async (page, mode) => {
  const urls = Array.from({ length: 30 }, (_, index) => `example.com/place-${mode}/${index}`);
  await api("POST", "/links/bulk", { urls }, OWNER_KEY);
  await signIn(page, OWNER_KEY, `/links?q=place-${mode}&state=active`);
  const rows = page.locator(".rows li");
  const following = await rows.nth(21).innerText();
  await rows.nth(20).getByRole("link").click();
  await press(page, "Delete…");
  await press(page, "Delete link");
  await see(page, "Deleted /");
  assert.equal(await page.getByRole("searchbox").inputValue(), `place-${mode}`);
  assert.equal(await rows.nth(20).innerText(), following);
  assert.ok(await isOnScreen(page, rows.nth(20)));
  assert.ok(await isOnScreen(page, page.getByRole("status")));
});

testBothWays("an action and its undo keep the place in the queue", {}, async (page, mode) => {
  for (let index = 0; index < 8; index++) {
    const { code } = await api("POST", "/links", { url: `example.com/queue-${mode}/${index}` });
    await api("POST", "/reports", { short_url: code });
  }
  await signIn(page, ADMIN_KEY, "/admin/reports");
  const heading = (row) => page.locator(`#row-${row} h2`);
  const [chosen, following] = [await heading(5).innerText(), await heading(6).innerText()];
  await press(page.locator("#row-5"), "Disable link");
  await see(page, "Disabled /");
  assert.equal(await heading(5).innerText(), following);
  assert.ok(await isOnScreen(page, heading(5)));
  assert.ok(await isOnScreen(page, control(page, "Undo")));
  await press(page, "Undo");
  await see(page, "Enabled /");
  assert.equal(await heading(5).innerText(), chosen);
  assert.ok(await isOnScreen(page, heading(5)));
});

test("what is typed during a slow request is on the next page", () =>
  browse({}, async (page) => {
    await page.goto("/");
    await page.getByLabel("Long URL").fill("example.com/first");
    const ending = await page.getByLabel("Custom ending").boundingBox();
    await slowly(page, 1000, async () => {
      await clickWithoutWaiting(page, control(page.locator("main"), "Shorten"));
      await page.mouse.click(ending.x + 5, ending.y + 5);
      await page.keyboard.type("second");
    });
    await see(page, "Your short link");
    await page.waitForLoadState();
    assert.equal(await page.getByLabel("Custom ending").inputValue(), "second");
  }));

test("what was typed is still there after signing in, also from a refused form", () =>
  browse({ refusals: [422] }, async (page) => {
    const signInFromHere = async (path) => {
      await press(page, "Sign in");
      await page.getByLabel("API key").fill(OWNER_KEY);
      await page.keyboard.press("Enter");
      await page.waitForURL(path);
    };
    await page.goto("/bulk");
    await page.getByLabel("Long URLs").fill("example.com/1\nexample.com/2");
    await signInFromHere("/bulk");
    assert.equal(await page.getByLabel("Long URLs").inputValue(), "example.com/1\nexample.com/2");

    await page.context().clearCookies();
    await page.goto("/");
    await page.getByLabel("Long URL").fill("ftp://example.com");
    await press(page.locator("main"), "Shorten");
    await page.locator("[aria-invalid]").waitFor();
    await page.waitForLoadState();
    await signInFromHere("/");
    assert.equal(await page.getByLabel("Long URL").inputValue(), "ftp://example.com");
  }));

test("what was typed outlives a link or another form of the same page", () =>
  browse({}, async (page) => {
    await api("POST", "/links", { url: "example.com", alias: "charted" }, OWNER_KEY);
    await signIn(page, OWNER_KEY, "/links/charted");
    await page.getByLabel("Title").fill("Flyer");
    await press(page, "7 days");
    await page.waitForURL(/days=7/);
    assert.equal(await page.getByLabel("Title").inputValue(), "Flyer");

    await page.goto("/bulk");
    await page.getByLabel("Long URLs").fill("ftp://example.com");
    await press(page, "Shorten all");
    await page.getByLabel("Line 1").fill("example.com/corrected");
    await page.getByLabel("Long URLs").fill("example.com/next");
    await press(page, "Send corrected lines");
    await see(page, "Shortened 1 of 1");
    await page.waitForLoadState();
    assert.equal(await page.getByLabel("Long URLs").inputValue(), "example.com/next");
  }));
