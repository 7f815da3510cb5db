// A page that asks Chromium to load a short link before anyone clicks it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { chromium } from "playwright-core";

import { BY_ADDRESS, DESKTOP, api, eventually } from "./instance.js";

const pages = createServer((request, response) => {
  const code = request.url.split("/offer/")[1];
  const rules = JSON.stringify({ prefetch: [{ urls: [`${BY_ADDRESS}/${code}`] }] });
  const offer = `<script type="speculationrules">${rules}</script><a href="${BY_ADDRESS}/${code}">Go</a>`;
  response.setHeader("Content-Type", "text/html");
  response.end(`<!doctype html>${code ? offer : "You have arrived"}`);
});

test("the prefetch is no click, and the click is one", async (t) => {
  await once(pages.listen(0, "127.0.0.1"), "listening");
  t.after(() => pages.close());
  const landing = `http://landing.example:${pages.address().port}`;
  // A profile of its own, since a private window prefetches less.
  const browser = await chromium.launchPersistentContext("", {
    executablePath: process.env.CHROMIUM,
    args: [
      "--host-resolver-rules=MAP *.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--no-proxy-server",
      "--disable-gpu",
      `--user-agent=${DESKTOP}`,
      // Only secure pages are prefetched.
      `--unsafely-treat-insecure-origin-as-secure=${landing}`,
    ],
  });
  t.after(() => browser.close());

  const { code } = await api("POST", "/links", { url: `${landing}/end` });
  const clicks = async () => (await api("GET", `/links/${code}`)).clicks;
  const page = await browser.newPage();
  const [devtools, outcomes] = [await browser.newCDPSession(page), []];
  devtools.on("Preload.prefetchStatusUpdated", ({ status }) => outcomes.push(status));
  await devtools.send("Preload.enable");
  await page.goto(`http://127.0.0.1:${pages.address().port}/offer/${code}`);
  await eventually("the prefetch", () => outcomes.some((it) => ["Ready", "Failure"].includes(it)));
  assert.ok(outcomes.includes("Running"), `nothing was prefetched: ${outcomes}`);

  await page.getByText("Go").click();
  await page.getByText("You have arrived").waitFor();
  await eventually("the click", async () => (await clicks()) > 0);
  await setTimeout(1000);
  assert.equal(await clicks(), 1);
});
