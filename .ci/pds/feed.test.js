// Follows docs/bluesky.md with the release binary, the reference PDS and Caddy. Bluesky's own client makes the
// requests, and checks each reply against its lexicon.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import http from "node:http";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Agent } from "@atproto/api";
import { freePorts, startNetwork } from "./network.js";

const [POST, LIKE, REPOST] = ["post", "like", "repost"].map((name) => `app.bsky.feed.${name}`);
const SKELETON = "app.bsky.feed.getFeedSkeleton";
const binary = process.env.EBBTIDE_BIN ?? assert.fail("EBBTIDE_BIN must name the ebbtide binary");
const folder = await mkdtemp(`${tmpdir()}/ebbtide-bluesky-`);
process.env.TMPDIR = folder;
const env = {
  PATH: process.env.PATH,
  HOME: folder,
  EBBTIDE_DATA: `${folder}/data`,
  EBBTIDE_TOKEN: "the-operator's-own-token",
};

const network = await startNetwork();
const [ana, bo, cy] = [await network.join("ana"), await network.join("bob"), await network.join("cyd")];
const [publicPort, privatePort] = await freePorts(2);
const [hostname, service] = [`localhost:${publicPort}`, `did:web:localhost%3A${publicPort}`];
const generator = new Agent({ service: `http://${hostname}` });
const [now, catchUp] = ["now", "missed"].map((name) => `at://${cy.did}/app.bsky.feed.generator/ebbtide-${name}`);
const { password } = (await cy.com.atproto.server.createAppPassword({ name: "ebbtide" })).data;

await network.write(ana, "app.bsky.graph.follow", { subject: bo.did });
const earlier = await network.write(bo, POST, { text: "Low water at six" });
const liked = await network.write(cy, POST, { text: "Cockles on the sandbank" });
await network.write(ana, LIKE, { subject: liked });

/** @type {import("node:child_process").ChildProcess[]} */
const children = [];
after(async () => {
  const running = children.filter((child) => child.kill());
  await Promise.all(running.map((child) => once(child, "exit")));
  await network.close();
  await rm(folder, { recursive: true, force: true });
});

/** The result of `ebbtide connect bluesky ARGS`. @param {string[]} args */
async function connect(args, secret = password) {
  const options = { env: { ...env, EBBTIDE_BLUESKY_PASSWORD: secret } };
  return JSON.parse((await promisify(execFile)(binary, ["connect", "bluesky", ...args, "--json"], options)).stdout);
}

/** Repeats a check until it passes, for a minute at most. @param {() => Promise<unknown>} check */
async function eventually(check) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(100)) {
    if (
      await check().then(
        () => true,
        () => false,
      )
    )
      return;
  }
  await check();
}

/** The status of a request whose path is sent as written. @param {number} port @param {string} path */
async function status(port, path) {
  const headers = { host: `localhost:${port}`, authorization: `Bearer ${env.EBBTIDE_TOKEN}` };
  const [reply] = await once(http.get({ host: "127.0.0.1", port, path, headers, agent: false }), "response");
  reply.resume();
  return { code: reply.statusCode, forwarded: "content-type" in reply.headers };
}

/** Ana's first page, with a token that her PDS has signed. */
async function page(feed = now, aud = service) {
  const { token } = (await ana.com.atproto.server.getServiceAuth({ aud, lxm: SKELETON })).data;
  return (await generator.app.bsky.feed.getFeedSkeleton({ feed }, { headers: { authorization: `Bearer ${token}` } }))
    .data.feed;
}

async function publishedRecords() {
  const { records } = (
    await cy.com.atproto.repo.listRecords({ repo: cy.assertDid, collection: "app.bsky.feed.generator" })
  ).data;
  const { feeds } = (await generator.app.bsky.feed.describeFeedGenerator()).data;
  assert.deepEqual(feeds.map(({ uri }) => uri).sort(), records.map(({ uri }) => uri).sort());
  return records;
}

test("the guide's proxy exposes the feed's routes and nothing else", async () => {
  const hosts = ["--plc", network.plc, "--jetstream", network.jetstream, "--no-appview", "--allow-private"];
  await connect(["setup", hostname, "--languages", "eo", "--stall-seconds", "600", ...hosts]);
  const guide = await readFile(new URL("../../docs/bluesky.md", import.meta.url), "utf8");
  const recipe = guide.match(/```caddyfile\n(.*?)```/s)?.[1] ?? assert.fail("the guide has no recipe");
  const site = recipe.replace("feed.example.com", `http://${hostname}`).replace(":7447", `:${privatePort}`);
  const options = "{\nadmin off\nauto_https off\ndefault_bind 127.0.0.1\nlog {\nlevel error\n}\n}\n";
  await writeFile(`${folder}/Caddyfile`, options + site);
  children.push(spawn(binary, ["serve", "--listen", `127.0.0.1:${privatePort}`], { env, stdio: ["ignore", 2, 2] }));
  children.push(spawn("caddy", ["run", "--config", `${folder}/Caddyfile`], { env, stdio: ["ignore", 2, 2] }));
  await eventually(async () => assert.equal((await status(publicPort, "/.well-known/did.json")).code, 200));

  const paths = ["/health", "/metrics", "/v1/readers/ana/timeline"];
  for (const path of paths) assert.equal((await status(privatePort, path)).code, 200, path);
  const detours = ["/", "/xrpc/other", "/.well-known/did.json/../../health", "/v1/../.well-known/did.json", "//health"];
  for (const path of [...paths, ...detours])
    assert.deepEqual(await status(publicPort, path), { code: 404, forwarded: false }, path);
});

test("both feeds are published with an app password", async () => {
  await assert.rejects(connect(["publish", cy.assertDid], "wrong"), /app password/);
  assert.deepEqual((await connect(["publish", cy.assertDid])).published, [now, catchUp]);
  const records = await publishedRecords();
  assert.deepEqual(
    records.map(({ value }) => [value.did, value.acceptsInteractions]),
    [
      [service, true],
      [service, true],
    ],
  );
});

test("a real service token is accepted, and the viewer's follows and likes are backfilled", async () => {
  assert.deepEqual((await generator.app.bsky.feed.getFeedSkeleton({ feed: now })).data, { feed: [] });
  await assert.rejects(page(now, "did:web:other.example.com"), { status: 401, error: "BadJwtAudience" });
  for (const feed of [now, catchUp]) {
    await eventually(async () => assert.deepEqual(await page(feed), [{ post: earlier.uri, feedContext: "personal" }]));
  }
  await eventually(async () =>
    assert.match((await promisify(execFile)(binary, ["export"], { env })).stdout, /Cockles/),
  );
  const preview = await connect(["preview", ana.assertDid]);
  assert.deepEqual([preview.items[0].text, preview.items[0].author.handle], ["Low water at six", "bob.test"]);
});

test("what the app reports through the PDS is taken in, and a repost arrives on the stream", async () => {
  await eventually(async () => assert.ok(network.isStreaming()));
  const reposted = await network.write(cy, POST, { text: "Spring tide at noon" });
  const repost = await network.write(bo, REPOST, { subject: reposted });
  const interactions = [{ item: earlier.uri, event: "app.bsky.feed.defs#interactionSeen" }];
  await ana.app.bsky.feed.sendInteractions({ interactions }, { headers: { "atproto-proxy": `${service}#bsky_fg` } });
  const reason = { $type: "app.bsky.feed.defs#skeletonReasonRepost", repost: repost.uri };
  await eventually(async () =>
    assert.deepEqual(await page(), [{ post: reposted.uri, feedContext: "personal", reason }]),
  );
});

test("the feeds are unpublished", async () => {
  await connect(["unpublish", cy.assertDid]);
  assert.deepEqual(await publishedRecords(), []);
});
