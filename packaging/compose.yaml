# Three Ebbtide nodes on three NATS servers. See docs/cluster.md.
#   EBBTIDE_TOKEN=$(openssl rand -hex 32) docker compose --file packaging/compose.yaml up --build
name: ebbtide

x-nats: &nats
  image: nats:2.10
  restart: unless-stopped
  entrypoint:
    - /nats-server
    - --jetstream
    - --store_dir=/data
    - --cluster_name=ebbtide
    - --cluster=nats://0.0.0.0:6222
    - --routes=nats://nats1:6222,nats://nats2:6222,nats://nats3:6222
  networks: [nats]

x-node: &node
  build: ..
  restart: unless-stopped
  stop_grace_period: 5m
  depends_on: [nats1, nats2, nats3]
  environment:
    EBBTIDE_CLUSTER: nats://nats1:4222,nats://nats2:4222,nats://nats3:4222
    EBBTIDE_TOKEN: ${EBBTIDE_TOKEN:?choose the operator's token}
  networks: [default, nats]

services:
  nats1: { <<: *nats, command: [--name=nats1], volumes: ["nats1:/data"] }
  nats2: { <<: *nats, command: [--name=nats2], volumes: ["nats2:/data"] }
  nats3: { <<: *nats, command: [--name=nats3], volumes: ["nats3:/data"] }
  node1: { <<: *node, ports: ["127.0.0.1:7447:7447"], volumes: ["node1:/data"] }
  node2: { <<: *node, ports: ["127.0.0.1:7448:7447"], volumes: ["node2:/data"] }
  node3: { <<: *node, ports: ["127.0.0.1:7449:7447"], volumes: ["node3:/data"] }

networks:
  # NATS has no password here, so only the nodes may reach it.
  nats: { internal: true }

volumes: { nats1: {}, nats2: {}, nats3: {}, node1: {}, node2: {}, node3: {} }
