// Starts `ebbtide demo` and a Chromium that can reach nothing else.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */
/** @typedef {{ url: string, sign_in: string, token: string, readers: string[] }} Greeting */

const PATIENCE_MS = 60_000;
const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** @param {Record<string, string>} variables */
export async function startDemo(variables = {}) {
  const binary = process.env.EBBTIDE_BIN;
  assert(binary, "set EBBTIDE_BIN to the ebbtide binary");
  const env = { ...process.env, ...variables };
  const server = spawn(binary, ["demo", "--no-open", "--json"], { env, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => server.kill());
  for await (const line of createInterface(server.stdout)) {
    return { server, greeting: /** @type {Greeting} */ (JSON.parse(line)) };
  }
  throw new Error("the demo ended before it was ready");
}

export class Demo {
  /** @type {string[]} Script errors, policy violations and requests to other hosts. */
  faults = [];

  /**
   * @param {import("node:child_process").ChildProcess} server
   * @param {Greeting} greeting
   * @param {Browser} browser
   */
  constructor(server, greeting, browser) {
    this.server = server;
    this.greeting = greeting;
    this.browser = browser;
  }

  /** @param {Record<string, string>} variables */
  static async start(variables = {}) {
    const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    const { server, greeting } = await startDemo(variables);
    return new Demo(server, greeting, await chromium.launch({ executablePath, args: OFFLINE }));
  }

  async stop() {
    await this.browser.close();
    this.server.kill();
    await once(this.server, "exit");
  }

  /**
   * A new window with no cookies.
   * @param {BrowserContextOptions} options
   */
  async window(options = {}) {
    const page = await this.browser.newPage({ baseURL: this.greeting.url, ...options });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.faults.push(error.message));
    page.on("dialog", (dialog) => this.faults.push(`dialog: ${dialog.message()}`));
    page.on("console", (note) => note.text().includes("Content Security Policy") && this.faults.push(note.text()));
    page.on("request", (request) => request.url().startsWith(this.greeting.url) || this.faults.push(request.url()));
    return page;
  }

  /**
   * A new window on this reader's Now page.
   * @param {string} reader
   * @param {BrowserContextOptions} options
   */
  async open(reader, options = {}) {
    const page = await this.window(options);
    await page.request.post("/sign-in", { form: { token: this.greeting.token }, maxRedirects: 0 });
    await page.request.post("/readers", { form: { reader }, maxRedirects: 0 });
    await page.goto("/");
    return page;
  }

  /**
   * A new window for a new reader who follows one author, whose posts these are.
   * @param {string} reader
   * @param {object[]} posts Their ids are `READER-0`, `READER-1` and so on.
   * @param {BrowserContextOptions} options
   */
  async openWith(reader, posts, options = {}) {
    const author = `${reader}-author`;
    await this.send([
      { type: "follow", user: reader, target: author, time: "2020-01-01T00:00:00Z" },
      // Followers-only, so that no other test's Discover page changes.
      ...posts.map((post, n) => ({ type: "post", id: `${reader}-${n}`, author, audience: "followers", ...post })),
    ]);
    return this.open(reader, options);
  }

  /** @param {object[]} events Those without a time happened a minute ago. */
  async send(events) {
    const time = new Date(Date.now() - 60_000).toISOString();
    const body = events.map((event) => JSON.stringify({ time, ...event })).join("\n");
    const headers = { Authorization: `Bearer ${this.greeting.token}`, "Content-Type": "application/x-ndjson" };
    const reply = await fetch(`${this.greeting.url}/v1/events`, { method: "POST", headers, body });
    assert.equal(reply.status, 200, await reply.text());
  }
}

/**
 * Does something, and waits until the server has answered the post to `path` that it causes.
 * @param {Page} page
 * @param {string} path
 * @param {() => Promise<unknown>} action
 */
export async function posting(page, path, action) {
  const [reply] = await Promise.all([page.waitForResponse((reply) => reply.url().endsWith(path)), action()]);
  return reply;
}

/** @param {Page} page */
export function postIds(page) {
  return page.locator("article").evaluateAll((posts) => posts.map((post) => post.getAttribute("data-post") ?? ""));
}

/**
 * Does something that loads a page, and waits for that page.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function navigating(page, action) {
  await Promise.all([page.waitForEvent("load"), action()]);
}

/**
 * What axe finds wrong with the page, of any severity.
 * @param {Page} page
 */
export async function violations(page) {
  await page.evaluate(axe.source);
  /** @type {axe.AxeResults} */
  const results = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  return results.violations.map(({ id, nodes }) => `${page.url()} ${id}: ${nodes[0].html}`);
}
