// A Bluesky on loopback: the reference PDS and PLC directory, and a stand-in for Jetstream, which they lack.

import { once } from "node:events";
import net from "node:net";
import { AtpAgent, AtUri } from "@atproto/api";
import { TestNetworkNoAppView } from "@atproto/dev-env";
import { WebSocketServer } from "ws";

const LOOPBACK = "127.0.0.1";

// The development servers would listen on every interface, with well-known secrets.
net.Server.prototype.listen = new Proxy(net.Server.prototype.listen, {
  apply(listen, server, [port, ...rest]) {
    const callbacks = rest.filter((argument) => typeof argument === "function");
    return Reflect.apply(listen, server, typeof port === "number" ? [port, LOOPBACK, ...callbacks] : [port, ...rest]);
  },
});

/** @type {(server: { address(): net.AddressInfo | string | null }) => number} */
const portOf = (server) => /** @type {net.AddressInfo} */ (server.address()).port;

/** Ports that were free a moment ago. @param {number} count */
export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map(portOf);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

export async function startNetwork() {
  const stream = new WebSocketServer({ host: LOOPBACK, port: 0 });
  await once(stream, "listening");
  const jetstream = `${LOOPBACK}:${portOf(stream)}`;
  // The PDS wants the addresses of two more services. The stream's port is ours, and refuses plain requests.
  const absent = `http://${jetstream}`;
  const [plcPort, pdsPort] = await freePorts(2);
  const servers = await TestNetworkNoAppView.create({
    plc: { port: plcPort },
    pds: { port: pdsPort, bskyAppViewUrl: absent, modServiceUrl: absent },
  });
  return {
    plc: servers.plc.url,
    jetstream: `ws://${jetstream}/subscribe`,
    isStreaming: () => stream.clients.size > 0,

    /** A new account, signed in. @param {string} name */
    async join(name) {
      const agent = new AtpAgent({ service: servers.pds.url });
      await agent.createAccount({
        handle: `${name}.test`,
        email: `${name}@example.com`,
        password: `${name}'s password`,
      });
      return agent;
    },

    /**
     * Writes a record, tells whoever is on the stream, and returns a reference to it.
     * @param {AtpAgent} agent @param {string} collection @param {object} fields
     */
    async write(agent, collection, fields) {
      const [did, record] = [agent.assertDid, { $type: collection, createdAt: new Date().toISOString(), ...fields }];
      const { uri, cid } = (await agent.com.atproto.repo.createRecord({ repo: did, collection, record })).data;
      const commit = { operation: "create", collection, rkey: new AtUri(uri).rkey, cid, record };
      const frame = JSON.stringify({ did, time_us: Date.now() * 1000, kind: "commit", commit });
      stream.clients.forEach((client) => client.send(frame));
      return { uri, cid };
    },

    async close() {
      stream.clients.forEach((client) => client.terminate());
      stream.close();
      await servers.close();
    },
  };
}
