// The servers under test, which ../it/chromium.rs has started and describes in the environment.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

export const { SITE_BASE, SHORT_BASE, ADMIN_KEY, OWNER_KEY, OWNER_NAME, LISTED_HOST } = process.env;

/** The same server under the name that people also type. */
export const BY_ADDRESS = SITE_BASE.replace("localhost", "127.0.0.1");

export const PHONE = "Mozilla/5.0 (Android 15; Mobile; rv:140.0) Gecko/140.0 Firefox/140.0";
export const DESKTOP = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

/** Calls the API, which must accept. */
export async function api(method, path, body, key, from = "192.0.2.1") {
  const headers = { "X-Forwarded-For": from, ...(key && { Authorization: `Bearer ${key}` }) };
  const options = { method, headers, body: body && JSON.stringify(body) };
  const response = await fetch(`${BY_ADDRESS}/v1${path}`, options);
  const text = await response.text();
  assert.ok(response.ok, `${method} ${path}: ${text}`);
  return text && JSON.parse(text);
}

/** Runs a `shorthop` command, which must succeed, and returns what it printed. */
export async function shorthop(...words) {
  const { program, env, cwd } = JSON.parse(process.env.COMMAND);
  return (await promisify(execFile)(program, words, { env, cwd })).stdout.trim();
}

/** Asks for a short link without following it, and returns the status. */
export async function click(code, headers = {}) {
  const url = `${SHORT_BASE.replace("go.example", "127.0.0.1")}/${code}`;
  const response = await fetch(url, { redirect: "manual", headers });
  await response.arrayBuffer();
  return response.status;
}

/** Clicks and changes of state take up to a second to arrive. */
export async function eventually(what, holds) {
  const deadline = Date.now() + 60_000;
  while (!(await holds())) {
    assert.ok(Date.now() < deadline, `waited in vain: ${what}`);
    await setTimeout(50);
  }
}

/** Makes a wave of 100 links on each domain, from ten addresses, and waits until all are found. */
export async function flood(domains) {
  const urls = domains.flatMap((name) => Array.from({ length: 10 }, (_, n) => `${name}/${n}`));
  for (let sender = 0; sender < 10; sender++) {
    for (let start = 0; start < urls.length; start += 100) {
      const own = urls.slice(start, start + 100).map((url) => `s${sender}.${url}`);
      await api("POST", "/links/bulk", { urls: own }, undefined, `198.51.100.${sender}`);
    }
  }
  await eventually("the waves", async () => {
    const { waves } = await api("GET", "/admin/waves", undefined, ADMIN_KEY);
    return domains.every((name) => waves.some((it) => it.domain === name));
  });
}
