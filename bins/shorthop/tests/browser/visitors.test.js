// What anyone can do, with JavaScript and without.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import decodeQr from "jsqr";

import { LANDING, browse, press, see, signIn } from "./browser.js";
import { ADMIN_KEY, LISTED_HOST, SHORT_BASE, api, click, eventually } from "./instance.js";

for (const javaScriptEnabled of [true, false]) {
  const mode = javaScriptEnabled ? "scripted" : "plain";

  test(`${mode}: a link is made, followed, reported and disabled`, async () => {
    const [destination, short] = [`${LANDING}/${mode}?a=1&b=2`, `${SHORT_BASE}/${mode}`];
    await browse({ javaScriptEnabled, refusals: [410] }, async (page) => {
      const posts = [];
      page.on("request", (it) => it.method() === "POST" && posts.push(new URL(it.url()).pathname));
      await page.goto("/");
      await page.getByLabel("Long URL").fill(destination);
      await page.getByLabel("Custom ending").fill(mode);
      await press(page.locator("main"), "Shorten");
      await see(page.locator("#result"), short);
      assert.deepEqual(posts, ["/"]);
      assert.equal(await page.getByText("Copy link").isVisible(), javaScriptEnabled);

      await press(page.locator("#result"), short);
      await see(page, "You have arrived");
      assert.equal(page.url(), destination);
      assert.deepEqual(await page.context().cookies(), []);
      await eventually("the click", async () => (await api("GET", `/links/${mode}`)).clicks === 1);

      await page.goto(`${short}+`);
      assert.equal(await page.locator("h1").innerText(), "landing.example");
      await page.getByLabel("What is wrong").fill(`${"x\n".repeat(499)}${mode.slice(0, 2)}`);
      await press(page, "Report this link");
      await see(page, "We have your report");

      await browse({ javaScriptEnabled }, async (operator) => {
        await signIn(operator, ADMIN_KEY, "/admin/reports");
        await press(operator.locator("article", { hasText: `/${mode}` }), "Disable link");
        await see(operator, `Disabled /${mode}.`);
      });
      await eventually("the change", async () => (await click(mode)) === 410);
      assert.equal((await page.goto(short)).status(), 410);
      await see(page, "This link was disabled");
    });
  });

  test(`${mode}: an error stands beside its field, and what was typed stays`, () =>
    browse({ javaScriptEnabled, refusals: [409] }, async (page) => {
      await page.goto("/");
      await page.getByLabel("Long URL").fill("example.com/kept");
      await page.getByLabel("Custom ending").fill("admin");
      await page.keyboard.press("Enter");
      await see(page.locator("#alias-error"), "That ending is reserved.");
      await page.locator("#alias[aria-invalid]:focus").waitFor();
      assert.equal(await page.getByLabel("Long URL").inputValue(), "example.com/kept");
      assert.equal(await page.getByLabel("Custom ending").inputValue(), "admin");
    }));

  test(`${mode}: a chain is drawn, with a warning only if it is flagged`, () =>
    browse({ javaScriptEnabled }, async (page) => {
      const link = await api("POST", "/links", { url: `${LANDING}/chain` });
      await page.goto("/expand");
      await page.getByLabel("Short link").fill(link.short_url);
      await page.keyboard.press("Enter");
      await see(page, "no proof that it is safe");
      assert.deepEqual(await page.locator("#result li .mono").allInnerTexts(), [
        link.short_url,
        link.url,
      ]);
      assert.equal(new URL(page.url()).searchParams.get("url"), link.short_url);

      await page.getByLabel("Short link").fill(`http://${LISTED_HOST}:81/`);
      await page.keyboard.press("Enter");
      await see(page, "Do not open this link.");
      assert.equal(await page.getByText("no proof").count(), 0);
    }));

  test(`${mode}: the report page takes a bare code`, () =>
    browse({ javaScriptEnabled, refusals: [404] }, async (page) => {
      const { code } = await api("POST", "/links", { url: `${LANDING}/reported` });
      await page.goto("/report?short_url=absent");
      await press(page, "Send report");
      await see(page.locator("#short_url-error"), "There is no such link");
      await page.getByLabel("Short link").fill(code);
      await press(page, "Send report");
      await see(page, "We have your report");
    }));
}

test("a new link can be copied, scanned and found again", () =>
  browse({ permissions: ["clipboard-read", "clipboard-write"] }, async (page) => {
    const short = `${SHORT_BASE}/Poster`;
    await page.goto("/");
    await page.getByLabel("Long URL").fill("example.com/{code}?poster={short_url}");
    await page.getByLabel("Custom ending").fill("Poster");
    await page.keyboard.press("Enter");
    await press(page, "Copy link");
    await see(page, "Copied");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), short);
    await see(page.locator("#result"), "?poster={short_url}");

    for (const [format, start] of [
      ["SVG", "<svg"],
      ["PNG", "\x89PNG"],
    ]) {
      const [download] = await Promise.all([page.waitForEvent("download"), press(page, format)]);
      assert.equal(download.suggestedFilename(), `Poster.${format.toLowerCase()}`);
      assert.ok((await readFile(await download.path(), "latin1")).startsWith(start));
      assert.equal(await scan(page, download.url()), short);
    }

    await page.reload();
    await see(page.locator("#recent"), short);
    await press(page, "Clear list");
    await page.reload();
    assert.equal(await page.locator("#recent").isVisible(), false);
  }));

/** Reads the QR code at `url`, drawn on black so that it must bring its own background. */
async function scan(page, url) {
  const side = 200;
  const pixels = await page.evaluate(
    async ([src, side]) => {
      const image = Object.assign(new Image(), { src });
      await image.decode();
      const canvas = new OffscreenCanvas(side, side).getContext("2d");
      canvas.fillRect(0, 0, side, side);
      canvas.drawImage(image, 0, 0, side, side);
      return canvas.getImageData(0, 0, side, side).data.join();
    },
    [url, side],
  );
  return decodeQr(Uint8ClampedArray.from(pixels.split(",")), side, side)?.data;
}
