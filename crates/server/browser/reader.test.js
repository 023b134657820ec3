// The web reader in a real browser. Each test has a reader of its own.

import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { Demo, navigating, postIds, posting, violations } from "./harness.js";

/** @import { Page } from "playwright-core" */

const PHONE = { viewport: { width: 360, height: 740 } };
const scratch = mkdtempSync(join(tmpdir(), "ebbtide-test-"));
const demo = await Demo.start({ TMPDIR: scratch, EBBTIDE_DATA: join(scratch, "real"), EBBTIDE_SERVER_LISTEN: "unread" });
const [ana, bo, chidi, dara, elif, femi] = demo.greeting.readers;

after(async () => {
  await demo.stop();
  assert.deepEqual(readdirSync(scratch), [], "the demo leaves nothing behind, and makes no data folder");
  rmdirSync(scratch);
});
afterEach(async () => {
  await Promise.all(demo.browser.contexts().map((context) => context.close()));
  assert.deepEqual(demo.faults.splice(0), []);
});

/**
 * Presses the first button or link with this name, and waits for the page that it loads.
 * @param {Page} page
 * @param {string} name
 */
function follow(page, name) {
  const control = page.getByRole("button", { name, exact: true }).or(page.getByRole("link", { name, exact: true }));
  return navigating(page, () => control.first().click());
}

/** @param {Page} page */
function overflows(page) {
  return page.evaluate(() => document.documentElement.scrollWidth > document.documentElement.clientWidth);
}

test("the demo's link signs in, offers readers and says that it is simulated", async () => {
  const page = await demo.window();
  await page.goto(demo.greeting.sign_in);
  assert.equal(await page.locator(".readers li").count(), demo.greeting.readers.length);
  await follow(page, "Preview");
  assert.equal((await postIds(page)).length, 20);
  assert.match(await page.locator("main").innerText(), /simulated[^]*preview/);
  await page.getByRole("button", { name: "Like" }).first().click();
  await page.getByRole("status").getByText("nothing is recorded").waitFor();

  await follow(page, "Sign out");
  await page.goto(demo.greeting.sign_in);
  assert.match(await page.getByRole("alert").innerText(), /has been used/);
  await page.getByLabel("With a token").fill(demo.greeting.token);
  await follow(page, "Sign in");
  assert.equal(await page.title(), "Now · Ebbtide");
});

test("a reader's session reaches only what is theirs", async () => {
  const page = await demo.openWith("insider", [{ text: "For followers" }]);
  assert.deepEqual(await postIds(page), ["insider-0"]);
  await demo.send([{ type: "user", id: "outsider" }]);
  const headers = { Authorization: `Bearer ${demo.greeting.token}` };
  const { token } = await (await fetch(`${demo.greeting.url}/v1/readers/outsider/tokens`, { method: "POST", headers })).json();

  // The window still has the cookie with the operator's choice of reader.
  await page.request.post("/sign-in", { form: { token }, maxRedirects: 0 });
  assert.equal((await page.goto("/posts/insider-0"))?.status(), 404);
  assert.equal((await page.goto("/readers"))?.status(), 403);
  assert.equal((await page.request.post("/feedback", { form: { post: "insider-0", do: "like" } })).status(), 404);
  await page.goto("/status");
  assert.deepEqual(await page.locator("main h2").allInnerTexts(), ["Sources", "Model", "Accuracy against time order"]);
  await page.context().clearCookies();
  await page.goto("/interests");
  assert.equal(await page.title(), "Sign in · Ebbtide");
});

test("paging reaches a definite end without a repeat or a gap, while posts arrive", async () => {
  const page = await demo.openWith("pager", Array(45).fill({ text: "Low water" }));
  const shown = await postIds(page);
  while (await page.getByRole("link", { name: "Next page" }).count()) {
    await demo.send([{ type: "post", id: `late-${shown.length}`, author: "pager-author", audience: "followers" }]);
    await follow(page, "Next page");
    shown.push(...(await postIds(page)));
  }
  assert.deepEqual(shown.sort(), Array.from({ length: 45 }, (_, n) => `pager-${n}`).sort());
  await page.getByRole("heading", { name: "That is everything" }).waitFor();
});

test("posts scrolled past are gone after a refresh, and the rest are not", async () => {
  const page = await demo.openWith("scroller", Array(20).fill({ text: "High water" }));
  const before = await postIds(page);
  await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted))));
  await page.mouse.wheel(0, 900);
  const deadline = Date.now() + 60_000;
  while ((await (await page.request.get("/")).text()).includes(`"${before[0]}"`)) {
    assert(Date.now() < deadline, "the first post was never recorded as seen");
    await page.waitForTimeout(100);
  }
  await page.reload();
  const later = await postIds(page);
  assert(!later.includes(before[0]) && later.includes(before[19]));
});

test("going back keeps the order, the scroll position and what was pressed", async () => {
  for (const [reader, path] of [[bo, "/"], [chidi, "/catch-up?hours=72"]]) {
    const page = await demo.open(reader);
    await page.goto(path);
    const before = await postIds(page);
    const post = page.locator("article").nth(9);
    await posting(page, "/feedback", () => post.getByRole("button", { name: "Like" }).click());
    await demo.send(before.slice(0, 9).map((id) => ({ type: "seen", user: reader, post: id, time: new Date() })));
    await post.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const scrolled = await page.evaluate(() => scrollY);
    await navigating(page, () => post.locator(":scope > .byline a").click());
    assert.equal((await postIds(page))[0], before[9]);

    await page.goBack();
    assert.deepEqual(await postIds(page), before);
    await page.waitForFunction((wanted) => wanted > 0 && Math.abs(scrollY - wanted) < 3, scrolled);
    assert.equal(await post.getByRole("button", { name: "Like" }).getAttribute("aria-pressed"), "true");
    await page.waitForURL(path);
    await page.reload();
    assert(!(await postIds(page)).includes(before[0]));
  }
});

test("more and less act in place, explain the next page and can be taken back", async () => {
  const page = await demo.open(dara);
  const post = page.locator("article").first();
  await post.getByRole("button", { name: "Less" }).click();
  await post.locator(".body").waitFor({ state: "hidden" });
  await post.getByRole("button", { name: "More" }).click();
  await post.getByRole("button", { name: "Less", pressed: false }).waitFor();
  await page.reload();
  assert.match((await page.locator(".why").allTextContents()).join(), /you asked for more like this/);

  await page.goto("/interests");
  assert.deepEqual(await page.locator("#requests .state").allInnerTexts(), ["More"]);
  await follow(page, "Take back");
  assert.equal(await page.locator("#requests li").count(), 0);
  await follow(page, "Undo");
  assert.equal(await page.locator("#requests li").count(), 1);
});

test("tags, lifespans and mutes can be edited and undone, and change the page", async () => {
  const page = await demo.openWith("editor", [{ text: "Kelp forests" }, { text: "Lichen walls" }]);
  assert.match(await page.locator("main").innerText(), /not yet personal/);
  const timeline = async () => {
    const other = await demo.open("editor");
    await other.goto("/?order=time");
    return (await postIds(other)).sort();
  };
  await page.goto("/interests");
  await page.getByLabel("New tag").fill("  Kelp ");
  await follow(page, "Add tag");
  await follow(page, "Remove the tag kelp");
  await page.getByText("Removed the tag “kelp”.").waitFor();
  await follow(page, "Undo");
  await page.getByRole("button", { name: "Remove the tag kelp" }).waitFor();

  for (const hours of ["3", "9"]) {
    await page.getByLabel("Word for a lifespan").fill("kelp");
    await page.locator("#lifespans").getByLabel("Hours").fill(hours);
    await follow(page, "Set lifespan");
  }
  await follow(page, "Undo");
  await page.getByRole("button", { name: "kelp · 3 hours" }).waitFor();

  await page.getByLabel("Word to mute").fill("lichen");
  await follow(page, "Mute");
  assert.deepEqual(await timeline(), ["editor-0"]);
  await follow(page, "Undo");
  assert.deepEqual(await timeline(), ["editor-0", "editor-1"]);

  await page.goto("/posts/editor-0");
  await page.getByText("Why this?").first().click();
  assert.match(await page.locator(".why ul").innerText(), /matches your tag kelp/i);
  await follow(page, "Mute this account");
  assert.deepEqual(await timeline(), []);
  await follow(page, "Unmute editor-author");
  assert.deepEqual(await timeline(), ["editor-0", "editor-1"]);
});

test("catch up is grouped, ends, and is also a feed", async () => {
  const page = await demo.open(elif);
  await follow(page, "Catch up");
  assert.match(await page.locator(".heading").innerText(), /since your last visit, \d+ hours ago/);
  assert((await page.locator(".subject").count()) > 1);
  await page.getByRole("heading", { name: "You are caught up" }).waitFor();

  await follow(page, "Get this in a feed reader");
  await follow(page, "Make an address");
  const address = await page.getByLabel("Your feed's address").inputValue();
  await demo.send([{ type: "user", id: elif, name: "<b>\u0001&" }]);
  const blank = await demo.window();
  const feed = await blank.evaluate((xml) => {
    const parsed = new DOMParser().parseFromString(xml, "application/xml");
    return [parsed.querySelector("feed > title")?.textContent, parsed.querySelectorAll("entry").length];
  }, await (await fetch(address)).text());
  assert.deepEqual(feed, ["Catch up for <b>&", 20]);
  await follow(page, "Turn the feed off");
  assert.equal((await fetch(address)).status, 401);
});

test("the keyboard moves, explains, likes and changes section", async () => {
  const page = await demo.open(femi);
  const second = page.locator("article").nth(1);
  for (const key of "jjjkwl") await page.keyboard.press(key);
  await second.locator(".why[open]").waitFor();
  await second.getByRole("button", { name: "Like", pressed: true }).waitFor();
  await page.keyboard.press("?");
  await page.getByRole("heading", { name: "Keys" }).waitFor();
  await navigating(page, () => page.keyboard.press("5"));
  assert.equal(await page.title(), "Status · Ebbtide");
});

test("without the script, the buttons still work", async () => {
  const page = await demo.openWith("plain", [{ text: "No script" }], { javaScriptEnabled: false });
  await follow(page, "Bookmark");
  assert.equal(await page.getByRole("button", { name: "Bookmark" }).getAttribute("aria-pressed"), "true");
});

test("markup in a post, name or tag stays text, under a strict policy", async () => {
  const markup = `"'><img src=x onerror=alert(1)><script>alert(2)</script>`;
  const script = "javascript:alert(3)";
  await demo.send([
    { type: "user", id: "inert-author", name: markup, handle: markup, avatar: script },
    { type: "user", id: "inert", name: markup },
    { type: "tag", user: "inert", word: markup },
  ]);
  const media = [{ url: script, preview_url: script, alt: markup }];
  const page = await demo.openWith("inert", [{ id: markup, text: markup, warning: markup, lang: markup, url: script, media }]);
  await page.locator(".warning > summary").click();
  assert.equal(await page.locator(".text").innerText(), markup);
  await posting(page, "/feedback", () => page.getByRole("button", { name: "More" }).click());
  const undo = new URLSearchParams({ kind: "tag", subject: markup });
  for (const path of ["/?order=time", `/posts/${encodeURIComponent(markup)}`, `/interests?${undo}`]) {
    const policy = (await page.goto(path))?.headers()["content-security-policy"] ?? "";
    assert(policy.startsWith("default-src 'none'; script-src 'self'; style-src 'self';"), policy);
    assert((await page.locator("main").innerText()).includes(markup), path);
    assert.equal(await page.locator("body script, [onerror], img[src=x], [href^=javascript], [src^=javascript]").count(), 0);
  }
});

test("Arabic runs right to left, Chinese wraps, and long words stay on a phone's screen", async () => {
  const texts = ["مد عالٍ عند الظهر #بحر", "今天中午有大潮".repeat(20), "w".repeat(300)];
  await demo.send([{ type: "user", id: "scripts-author", name: "名".repeat(80), handle: "h".repeat(80) }]);
  const page = await demo.openWith("scripts", texts.map((text) => ({ text })), PHONE);
  assert.equal(await page.locator("[data-post=scripts-0] .text:dir(rtl), [data-post=scripts-1] .text:dir(ltr)").count(), 2);
  assert(!(await overflows(page)));
  const parts = page.locator("[data-post=scripts-0] > :is(.byline, .body, .why, .actions)");
  const tops = await parts.evaluateAll((all) => all.map((part) => part.getBoundingClientRect().top));
  assert.deepEqual(tops, tops.toSorted((a, b) => a - b), "a post's parts stand in their order");
});

test("errors are explained, and a lost connection is not taken for success", async () => {
  const page = await demo.openWith("unlucky", [{ text: "Ebb" }]);
  await page.context().setOffline(true);
  await page.getByRole("button", { name: "Like" }).click();
  await page.getByRole("status").getByText("cannot be reached").waitFor();
  await page.getByRole("button", { name: "Like", pressed: false }).waitFor();
  await page.context().setOffline(false);
  await demo.send([{ type: "delete", post: "unlucky-0" }]);
  for (const [path, words] of [["/posts/unlucky-0", /was deleted/], ["/catch-up?hours=x", /from 1 to 336/], ["/nowhere", /Not found/]]) {
    await page.goto(String(path));
    assert.match(await page.locator("main").innerText(), /** @type {RegExp} */ (words));
  }
});

for (const [mode, options] of Object.entries({ "light desktop": {}, "dark phone": { ...PHONE, colorScheme: /** @type {const} */ ("dark") } })) {
  test(`axe finds nothing on any page, and none overflows: ${mode}`, async () => {
    const page = await demo.open(ana, options);
    const paths = ["/", "/catch-up", "/discover", "/posts/p5000", "/interests?kind=tag&subject=tide", "/status", "/readers", "/feed", "/sign-in", "/posts/none"];
    for (const path of paths) {
      await page.goto(path);
      await page.locator("details").evaluateAll((all) => all.slice(0, 4).forEach((one) => one.setAttribute("open", "")));
      assert.deepEqual(await violations(page), []);
      assert(!(await overflows(page)), path);
    }
  });
}
