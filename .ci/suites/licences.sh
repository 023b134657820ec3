# The dependencies' licences and sources, and the banned crates of deny.toml.
export PATH="$PWD/target/cargo-deny/bin:$PATH"
command -v cargo-deny >/dev/null ||
  micromamba create --yes --quiet --prefix "$PWD/target/cargo-deny" --channel conda-forge cargo-deny=0.19
cargo deny check licenses bans sources
