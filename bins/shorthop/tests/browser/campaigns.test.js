// A campaign from its form to its report, and the pages around it.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import decodeQr from "jsqr";

import { LANDING, browse, control, press, see, signIn, testBothWays } from "./browser.js";
import {
  OWNER_KEY,
  OWNER_NAME,
  PHONE,
  SHORT_BASE,
  api,
  click,
  eventually,
  shorthop,
} from "./instance.js";

const newTeam = (name) => shorthop("keys", "create", "--name", name, "--tier", "team");
const stored = (code, key) => api("GET", `/account/links/${code}`, undefined, key);
const route = (page, number) => page.getByRole("group", { name: `Route ${number}`, exact: true });

async function download(page, button) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return { name: file.suggestedFilename(), bytes: await readFile(await file.path()) };
}

testBothWays(
  "a link is routed, tried, followed and reported on",
  { refusals: [422] },
  async (page, mode) => {
    const key = await newTeam(`report-${mode}`);
    await signIn(page, key, "/login?next=/");
    assert.equal(await page.getByLabel("Most clicks").isVisible(), false);
    await page.getByLabel("Long URL").fill(`${LANDING}/sale?id=1#top`);
    await page.getByLabel("Custom ending").fill(mode);
    await page.getByLabel("Tags").fill("print");
    await page.getByText("Campaign options").click();
    await page.getByLabel("Source").fill("spring flyer");
    await page.getByLabel("Pass on").check();
    await page.getByLabel("Most clicks").fill("3");
    await page.getByLabel("Afterwards").fill(`${LANDING}/over`);
    await page.getByText("Add route 1", { exact: true }).click();
    await route(page, 1).getByLabel("Leads to").fill(`${LANDING}/play`);
    await route(page, 1).getByLabel("Android").check();
    await page.getByText("Add route 2", { exact: true }).click();
    await route(page, 2).getByLabel("Leads to").fill(`${LANDING}/london`);
    await route(page, 2).getByLabel("Countries").fill("uk");
    await route(page, 2).getByLabel("Percent").fill("25");
    if (mode === "scripted") await page.reload();

    await press(page, "Shorten with these options");
    await see(page, 'Route 2: "uk" is not');
    await route(page, 2).getByLabel("Countries").fill("gb, ie");
    await page.getByLabel("Country", { exact: true }).fill("ie");
    await (mode === "scripted" ? page.keyboard.press("Enter") : press(page, "Try without saving"));
    await see(page, `25% of such visitors go to ${LANDING}/london`);
    await see(page, `75% of such visitors go to ${LANDING}/sale?id=1&utm_source=spring+flyer#top`);
    assert.deepEqual((await api("GET", "/account/links", undefined, key)).links, []);
    await control(page, "Shorten with these options").dblclick();
    await see(page, "Your short link");

    const visit = (options, expected) =>
      browse(options, async (visitor) => {
        await visitor.goto(`${SHORT_BASE}/${mode}?utm_source=x&ref=a`);
        assert.equal(visitor.url(), LANDING + expected);
      });
    await visit({ userAgent: PHONE }, "/play?utm_source=x&ref=a");
    await visit({}, "/sale?id=1&utm_source=spring+flyer&ref=a#top");
    await click(mode, { "User-Agent": PHONE });
    await visit({}, "/over?utm_source=x&ref=a");
    await api("POST", "/links", { url: "example.com/untagged" }, key);
    await eventually("the detail", async () => {
      const { clicks } = await api("GET", "/account/stats?from=2020-01-01", undefined, key);
      return clicks === 3;
    });

    await press(page, "Manage");
    await page.getByRole("row", { name: `${LANDING}/play 2` }).waitFor();
    await press(page, "print");
    await press(page, "Statistics");
    await page.reload();
    assert.equal(await page.getByLabel("Tag").inputValue(), "print");
    await page.getByRole("row", { name: "android 2" }).waitFor();
    await see(page.locator("#busiest"), "3 clicks");
    const rows = (await download(page, "Download CSV")).bytes.toString().trim().split("\r\n");
    assert.match(rows[1], new RegExp(`^${SHORT_BASE}/${mode},.*,print,.*,3$`));
    assert.equal(rows.length, 2);
    await press(page, "Last month");
    await see(page, "No clicks fit");
    await page.goBack();
    await page.getByRole("heading", { name: "3 clicks" }).waitFor();
  },
);

testBothWays(
  "two tabs change options, and a trial saves nothing",
  { refusals: [422] },
  async (page, mode) => {
    const [key, code] = [await newTeam(`tabs-${mode}`), `tabs-${mode}`];
    const routes = [
      { url: "https://a.example/", systems: ["linux", "ios"] },
      { url: "https://b.example/", languages: ["fr"] },
    ];
    const options = { routes, forward_query: true, starts_at: "2099-01-01T00:00:30Z" };
    await api("POST", "/links", { url: "example.com", alias: code, ...options }, key);
    await signIn(page, key, "/login");
    const other = await page.context().newPage();
    await Promise.all([page, other].map((tab) => tab.goto(`/links/${code}`)));
    await press(page, "Save changes");
    await see(page, "There was nothing to save");

    await route(page, 1).getByLabel("Remove this route").check();
    await page.getByLabel("Language", { exact: true }).fill("fr-CH");
    await press(page, "Try without saving");
    await see(page, "This visitor goes to https://b.example/");
    assert.deepEqual((await stored(code, key)).routes, routes);
    await page.getByLabel("Title").press("Enter");
    await see(page, "Your changes were saved.");

    await other.getByLabel("Pass on").uncheck();
    await route(other, 2).getByLabel("Percent").fill("10");
    await press(other, "Save changes");
    await see(other, "The list of routes has changed since you opened this form");
    assert.deepEqual((await stored(code, key)).routes, routes.slice(1));
    await control(other, "Save changes").dblclick();
    await see(other, "Your changes were saved.");
    const now = await stored(code, key);
    assert.deepEqual(
      [now.routes.map((it) => it.percent), now.forward_query, now.starts_at],
      [[undefined, 10], false, options.starts_at],
    );
  },
);

test("neither a draft nor a trial undoes what another tab saved", () =>
  browse({ refusals: [422] }, async (page) => {
    const key = await newTeam("drafts");
    const routes = ["a", "b", "c"].map((it) => ({ url: `https://${it}.example/` }));
    await api("POST", "/links", { url: "example.com", alias: "drafts", routes }, key);
    const elsewhere = (fields) => api("PATCH", "/account/links/drafts", fields, key);
    await signIn(page, key, "/links/drafts");
    await elsewhere({ url: "example.com/moved" });
    await press(page, "Try without saving");
    await see(page, "This visitor goes to");
    await page.getByLabel("Title").fill("Mine");
    await press(page, "Save changes");
    await see(page, "Your changes were saved.");
    assert.equal((await stored("drafts", key)).url, "https://example.com/moved");

    await route(page, 2).getByLabel("Remove this route").check();
    await elsewhere({ routes: routes.slice(1) });
    await page.reload();
    await press(page, "Save changes");
    await see(page, "The list of routes has changed");
    assert.deepEqual((await stored("drafts", key)).routes, routes.slice(1));
  }));

test("a free account clears the cap and the routes that it was given", () =>
  browse({}, async (page) => {
    const options = ["--max-clicks=5", "--route=a.example", `--account=${OWNER_NAME}`];
    await shorthop("links", "create", "example.com", "--alias=given", ...options);
    await signIn(page, OWNER_KEY, "/links/given");
    await page.getByLabel("Most clicks").clear();
    await page.getByLabel("Remove this route").check();
    await press(page, "Try without saving");
    await see(page, "This visitor goes to https://example.com/");
    await press(page, "Save changes");
    await see(page, "Your changes were saved.");
    const { max_clicks, routes } = await stored("given", OWNER_KEY);
    assert.deepEqual([max_clicks, routes], [null, []]);
  }));

testBothWays("ticked links are expired, and deleted once confirmed", {}, async (page, mode) => {
  const key = await newTeam(`many-${mode}`);
  const codes = ["a", "b", "c"].map((it) => `${it}-${mode}`);
  for (const alias of codes) await api("POST", "/links", { url: "example.com", alias }, key);
  const states = () => Promise.all(codes.map(async (it) => (await stored(it, key)).state));
  await signIn(page, key, "/links");
  await page.getByLabel("All on this page").check();
  await press(page, "Expire now");
  await see(page, "Expired 3 links.");

  for (const code of codes.slice(1)) await page.getByLabel(`Tick /${code}`).check();
  await press(page, "Delete…");
  await page.reload();
  await api("PATCH", `/account/links/${codes[1]}`, { url: "example.com/moved" }, key);
  await press(page, "Delete 2 links");
  await see(page, "Nothing was deleted");
  assert.deepEqual(await states(), ["expired", "expired", "expired"]);
  await control(page, "Delete 2 links").dblclick();
  await see(page, "Deleted 2 links.");
  assert.deepEqual(await states(), ["expired", "disabled", "disabled"]);
});

testBothWays("a QR code is refused or scans", { refusals: [422] }, async (page, mode) => {
  const [key, alias] = [await newTeam(`qr-${mode}`), `qr-${mode}`];
  await api("POST", "/links", { url: "example.com", alias, starts_at: "2099-01-01" }, key);
  await signIn(page, key, `/links/${alias}`);
  await press(page, "QR code options");
  await page.getByLabel("Code colour").fill("#ffcc00");
  await page.getByLabel("Size").fill("300");
  await page.getByLabel("Error correction").selectOption("H");
  await press(page, "Download PNG");
  await see(page, "too alike to scan");
  await page.getByLabel("Code colour").fill("#b00020");
  await page.getByLabel("Background").fill("#fff3d6");
  const { name, bytes } = await download(page, "Download PNG");
  assert.equal(name, `${alias}.png`);

  await browse({}, async (blank) => {
    const pixels = await blank.evaluate(readPixels, [...bytes]);
    assert.deepEqual(pixels.slice(0, 3), [0xff, 0xf3, 0xd6]);
    const found = decodeQr(Uint8ClampedArray.from(pixels), 300, 300);
    assert.equal(found?.data, `${SHORT_BASE}/${alias}`);
  });
});

/** Runs in the page. */
async function readPixels(file) {
  const picture = await createImageBitmap(new Blob([Uint8Array.from(file)]));
  const canvas = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
  canvas.drawImage(picture, 0, 0);
  return [...canvas.getImageData(0, 0, picture.width, picture.height).data];
}
