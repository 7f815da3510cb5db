// A branded domain, from the console to a visitor's report.
import assert from "node:assert/strict";
import { test } from "node:test";

import { LANDING, browse, control, press, see, signIn } from "./browser.js";
import { clickWithoutWaiting, slowly } from "./habits.js";
import { ADMIN_KEY, SHORT_BASE, api, eventually, shorthop } from "./instance.js";

const options = { refusals: [404, 422] };

test("an owner makes, finds, changes and deletes links there, and a visitor reports one", () =>
  browse(options, async (page) => {
    const key = await shorthop("keys", "create", "--name", "shop");
    await api("POST", "/admin/domains", { host: "shop.example", account: "shop" }, ADMIN_KEY);
    await api("POST", "/links", { url: "example.com/usual", alias: "usual" }, key);
    await signIn(page, key, "/login?next=/");
    await page.getByLabel("Long URL").fill(`${LANDING}/menu`);
    await page.getByLabel("Short domain").selectOption("shop.example");
    await page.getByLabel("Custom ending").fill("été/menu.pdf/qr");
    await page.reload();
    await press(page.locator("main"), "Shorten");
    await see(page, "or end in /qr");
    await page.getByLabel("Custom ending").fill("été/menu.pdf");
    await press(page.locator("main"), "Shorten");
    await see(page, "http://shop.example/été/menu.pdf");
    await eventually("the QR code", () => page.locator("img.qr").evaluate((it) => it.naturalWidth));
    await press(page, "Manage");
    await page.getByLabel("Title").fill("Summer menu");
    await press(page, "Save changes");
    await see(page, "Your changes were saved.");
    await page.locator("#clicks a").first().click();
    await see(page, "Summer menu");

    await page.goto("/bulk");
    await page.getByLabel("Long URLs").fill("example.com/one\nnot a URL");
    await page.getByLabel("Short domain").selectOption("shop.example");
    await press(page, "Shorten all");
    await page.getByLabel("Line 2").fill("example.com/two");
    await press(page, "Send corrected lines");
    await see(page, "Shortened 2 of 2");
    await page.goto("/links");
    assert.equal(await page.getByLabel("Short domain").inputValue(), "");
    await page.getByLabel("Short domain").selectOption("shop.example");
    await press(page, "Search");
    await page.waitForURL(/domain=shop/);
    assert.equal(await page.locator(".rows li").count(), 3);
    const list = page.url();

    const preview = `${SHORT_BASE.replace("go.", "shop.")}/été/menu.pdf+`;
    await page.goto(preview);
    await press(page, "Continue to this site");
    await see(page, "You have arrived");
    await page.goto(preview);
    await press(page, "Report this link");
    await see(page, "We have your report");

    await page.goto(list);
    await press(page, "shop.example/été/menu.pdf");
    await press(page, "Delete…");
    await press(page, "Delete link");
    await see(page, "Deleted shop.example/été/menu.pdf.");
    assert.equal(await page.locator(".rows li").count(), 2);
  }));

test("the console acts on the branded link, not on its namesake", () =>
  browse(options, async (page) => {
    await api("POST", "/admin/domains", { host: "twin.example" }, ADMIN_KEY);
    for (const domain of ["", "twin.example"]) {
      await api(
        "POST",
        "/links",
        { url: `example.com/${domain}`, alias: "same", domain },
        ADMIN_KEY,
      );
    }
    await signIn(page, ADMIN_KEY, "/login?next=/admin/domains");
    await press(page, "twin.example");
    await press(page, "Its links");
    await press(page, "twin.example/same");
    await press(page, "Disable link");
    await see(page, "Disabled twin.example/same.");
    await press(page, "Erase…");
    await press(page, "Erase for good");
    await see(page, "This link was erased");
    assert.equal((await api("GET", "/links/same")).url, "https://example.com/");
  }));

test("a domain's form keeps its text against another tab, and removes it once", () =>
  browse(options, async (page) => {
    await shorthop("domains", "add", "tabs.example");
    await signIn(page, ADMIN_KEY, "/login?next=/admin/domain?host=tabs.example");
    const other = await page.context().newPage();
    await other.goto("/admin/domain?host=tabs.example");
    for (const [tab, url, says] of [
      [page, "example.com/first", "Your changes were saved."],
      [other, "example.com/second", "has been changed elsewhere"],
    ]) {
      await tab.getByLabel("Home page").fill(url);
      await press(tab, "Save");
      await see(tab, says);
    }
    await see(other, "https://example.com/first");
    await press(other, "Save");
    await see(other, "Your changes were saved.");
    await other.reload();
    assert.equal(await other.getByLabel("Home page").inputValue(), "https://example.com/second");

    await slowly(page, 250, () => clickWithoutWaiting(page, control(page, "Remove domain"), 2));
    await see(page, "Removed tabs.example.");
    await page.goBack();
    await see(page, "There is no branded domain");
  }));
