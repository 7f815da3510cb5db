// Titles and tags as people use them: in two tabs, with Back, a reload and a double click.
import assert from "node:assert/strict";
import { test } from "node:test";

import { browse, press, see, signIn } from "./browser.js";
import { OWNER_KEY, api } from "./instance.js";

const stored = (code) => api("GET", `/account/links/${code}`, undefined, OWNER_KEY);

for (const javaScriptEnabled of [true, false]) {
  const [code, tag] = javaScriptEnabled ? ["scripted", "Print"] : ["plain", "Web"];

  test(`a link is labelled and found again, JavaScript ${javaScriptEnabled}`, () =>
    browse({ javaScriptEnabled }, async (page) => {
      await signIn(page, OWNER_KEY, "/login?next=/");
      await page.getByLabel("Long URL").fill(`bücher.example/${code}`);
      await page.getByLabel("Custom ending").fill(code);
      await page.getByLabel("Title").fill("Éditions");
      await page.getByLabel("Tags").fill(`${tag}, "Smith, Jones",`);
      await page.getByRole("button", { name: "Shorten" }).dblclick();
      await see(page, "Your short link");
      assert.deepEqual((await stored(code)).tags, [tag, "Smith, Jones"]);

      await press(page, "My links");
      await page.getByRole("searchbox").fill("BÜCHER");
      await page.getByLabel("Order").selectOption("Most clicked");
      await press(page, "Search");
      await page.waitForURL(/sort=clicks/);
      await press(page, tag);
      await see(page, `Tagged ${tag}`);
      await press(page, `/${code}`);
      await see(page, "Save changes");
      await page.goBack();
      await page.reload();
      await see(page, `Tagged ${tag}`);
      assert.equal(await page.getByRole("searchbox").inputValue(), "BÜCHER");
      assert.equal(await page.getByLabel("Order").inputValue(), "clicks");
      assert.equal(await page.locator(".rows li").count(), 1);
    }));
}

test("two tabs that edit different fields both keep their change", () =>
  browse({}, async (page) => {
    const link = { url: "example.com/tabs", alias: "tabs", title: "One\ntwo", tags: ["a, b"] };
    await api("POST", "/links", link, OWNER_KEY);
    await signIn(page, OWNER_KEY, "/login");
    const other = await page.context().newPage();
    await Promise.all([page, other].map((tab) => tab.goto("/links/tabs")));

    await page.getByLabel("Destination", { exact: true }).fill("example.com/moved");
    await page.getByRole("button", { name: "Save changes" }).dblclick();
    await see(page, "Your changes were saved.");
    await other.getByLabel("Tags").press("End");
    await other.getByLabel("Tags").pressSequentially(", c");
    await press(other, "Save changes");
    await see(other, "Your changes were saved.");
    await other.reload();

    const { url, title, tags } = await stored("tabs");
    assert.deepEqual([url, title, tags], ["https://example.com/moved", link.title, ["a, b", "c"]]);
  }));

test("a tag is renamed by a double click, and then removed", () =>
  browse({}, async (page) => {
    await api("POST", "/links", { url: "example.com", alias: "dots", tags: [".."] }, OWNER_KEY);
    await signIn(page, OWNER_KEY, "/links");
    await press(page, "Tags");
    await press(page, "Change ..");
    await page.getByLabel("New name").fill("Dots");
    await page.getByRole("button", { name: "Rename tag" }).dblclick();
    await see(page, "The tag was renamed.");
    await page.reload();
    assert.deepEqual((await stored("dots")).tags, ["Dots"]);

    await press(page, "Change Dots");
    await press(page, "Remove tag");
    await see(page, "The tag was removed.");
    await page.goBack();
    await press(page, "Remove tag");
    await see(page, "already been renamed or removed");
    assert.deepEqual((await stored("dots")).tags, []);
  }));
