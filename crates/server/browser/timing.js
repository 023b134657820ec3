// Times each first page against the API's reply to the same question.
// `node timing.js URL TOKEN READER` uses a running server; with no arguments it starts the demo.

import assert from "node:assert/strict";
import { Agent, get } from "node:http";
import { startDemo } from "./harness.js";

const ROUNDS = 300;

const demo = process.argv.length > 2 ? undefined : await startDemo();
const [url, token, reader] = demo
  ? [demo.greeting.url, demo.greeting.token, demo.greeting.readers[0]]
  : process.argv.slice(2);
const headers = { Authorization: `Bearer ${token}`, Cookie: "" };
const body = new URLSearchParams({ reader, preview: "true" });
const chosen = await fetch(`${url}/readers`, { method: "POST", headers, body, redirect: "manual" });
headers.Cookie = chosen.headers.getSetCookie()[0].split(";")[0];
const agent = new Agent({ keepAlive: true });

/** @param {string} path */
async function milliseconds(path) {
  const start = performance.now();
  const status = await new Promise((resolve) =>
    get(url + path, { agent, headers }, (reply) => reply.resume().on("end", () => resolve(reply.statusCode))),
  );
  assert.equal(status, 200, path);
  return performance.now() - start;
}

const api = `/v1/readers/${encodeURIComponent(reader)}/timeline`;
const pairs = [
  ["/", api],
  ["/catch-up?hours=24", `${api}?since=${new Date(Date.now() - 86_400_000).toISOString()}`],
  ["/discover", `${api}?scope=discover`],
];
for (const pair of pairs) {
  /** @type {number[][]} */
  const times = [[], []];
  for (let turn = 0; turn < 2 * ROUNDS; turn++) times[turn % 2].push(await milliseconds(pair[turn % 2]));
  const [page, json] = times.map((all) => all.sort((a, b) => a - b)[ROUNDS / 2]);
  console.log(`${pair[0].padEnd(20)} page ${page.toFixed(2)} ms, API ${json.toFixed(2)} ms, ${(page / json).toFixed(2)}x`);
}
demo?.server.kill();
