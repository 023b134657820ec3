# The web reader in Chromium, with axe, and the lints of its script.
.ci/apt chromium
cd crates/server/browser
npm ci --no-audit --no-fund
npm run --silent lint
npm test --silent
