# Three nodes on three NATS servers, on loopback.
.ci/apt nats-server
PATH="$PATH:/usr/sbin" .ci/ignored cluster:: --nocapture
