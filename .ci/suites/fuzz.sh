# The fuzz targets are a workspace of their own. This keeps them compiling; fuzzing itself takes too long for CI.
cp Cargo.lock fuzz/
cargo fmt --manifest-path fuzz/Cargo.toml --check
cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
