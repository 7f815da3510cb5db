// Opens each URL that is given as an argument, and prints where it ended up as a JSON list. Every
// name under .example leads to the server on PORT, and no other name leads anywhere.
import { chromium } from "playwright-core";

const TABS = 4;
/** How long a page has to send its visitor on. */
const PATIENCE_MS = 4000;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    `--host-resolver-rules=MAP *.example 127.0.0.1:${process.env.PORT}, MAP * ~NOTFOUND`,
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-quic",
  ],
});
const context = await browser.newContext();
const urls = process.argv.slice(2);
const [pending, arrivals] = [urls.entries(), urls.map(() => null)];

async function work() {
  let page = await context.newPage();
  for (const [index, url] of pending) {
    try {
      await page.goto(url, { waitUntil: "commit" });
      await page.waitForURL((at) => at.hostname === "end.example", { timeout: PATIENCE_MS });
      arrivals[index] = page.url();
    } catch {
      // An error page or a late refresh would interrupt the next visit.
      await page.close();
      page = await context.newPage();
    }
  }
}

await Promise.all(Array.from({ length: TABS }, work));
await browser.close();
console.log(JSON.stringify(arrivals));
