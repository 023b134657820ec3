# The feed generator against the reference PDS and Caddy on loopback, and the AT Protocol's own fixtures.
.ci/ignored bluesky_samples
.ci/apt caddy g++ make
cd .ci/pds
npm ci
# No install script has run. The PDS's SQLite is compiled against Node's own headers, without optimising.
npm_config_nodedir=$(node --print 'path.resolve(process.execPath, "../..")') CFLAGS=-O0 CXXFLAGS=-O0 JOBS=max \
  npm --prefix node_modules/better-sqlite3 run build-release >node_modules/build.log 2>&1 ||
  { tail -n 40 node_modules/build.log; exit 1; }
npm run --silent lint
npm test --silent
