# `cargo install` from a git URL, and from the output of `cargo package`, gives a program whose demo runs anywhere.
.ci/apt curl jq
root=$PWD
work=$(mktemp -d)
# Each install replaces the test build's program, so it is put back.
cp -p "$EBBTIDE_BIN" "$work/tested"
trap 'kill $(jobs -p) 2>/dev/null || true; mv "$work/tested" "$EBBTIDE_BIN"; rm -rf "$work"' EXIT

# The test build's dependencies are reused. To save minutes, Ebbtide's own crates are barely optimised.
# Cargo takes installed sources to be unchanging, so a setting that follows them keeps an earlier run's build out.
units=$((256 + $(git ls-files crates | xargs cat | cksum | cut -d' ' -f1) % 1000000))
{
  for manifest in crates/*/Cargo.toml; do
    name=$(sed -n '0,/^name = /s/^name = //p' "$manifest")
    case $name in *-models\") level=2 ;; *-engine\" | *-text\") level=1 ;; *) level=0 ;; esac
    echo "profile.dev.package.$name.opt-level = $level"
    echo "profile.dev.package.$name.codegen-units = $units"
  done
} >"$work/quick.toml"
# A package leaves the workspace's profiles behind, and without them every dependency would be compiled again.
sed -n '/^\[profile/,$p' Cargo.toml >"$work/profiles.toml"

install_and_run() {
  local name=$1
  shift
  cargo install --quiet --debug --locked --config "$work/profiles.toml" --config "$work/quick.toml" \
    --target-dir "$root/target" --root "$work/$name" "$@"
  # Nothing may be read from the sources at run time.
  rm -rf "$work/source"
  "$work/$name/bin/ebbtide" demo --no-open --json >"$work/$name.json" &
  local demo=$!
  until [ -s "$work/$name.json" ]; do kill -0 $demo && sleep 0.2 || return 1; done
  read -r url token reader < <(jq -r '[.url, .token, .readers[0]] | join(" ")' "$work/$name.json")
  local get=(curl --fail --silent --show-error --location --noproxy '*' --header "Authorization: Bearer $token")
  "${get[@]}" "$url/v1/readers/$reader/timeline" | jq --exit-status '.items | length == 20' >/dev/null
  "${get[@]}" "$url/" | grep -i '<html' >/dev/null
  kill $demo
  wait $demo
  echo "Installed from $name, and ran the demo, by $SECONDS s"
}

mkdir "$work/source"
git ls-files | xargs cp --parents --target-directory "$work/source"
cargo package --quiet --workspace --exclude xtask --no-verify --allow-dirty --target-dir "$work/packed"
cd "$work"

git -C source init --quiet
git -C source add --force .
git -C source -c user.name=CI -c user.email=ci@example.org commit --quiet --message 'The working tree'
install_and_run git --git "file://$work/source" ebbtide

# The unpacked packages stand in for a registry.
mkdir -p source/.cargo
for package in packed/package/*.crate; do
  name=$(basename "$package" | sed 's/-[0-9].*//')
  mkdir "source/$name"
  tar --extract --file "$package" --directory "source/$name" --strip-components 1
  [ "$name" = ebbtide ] || echo "patch.crates-io.$name.path = '$name'" >>source/.cargo/config.toml
done
cp "$root/Cargo.lock" source/ebbtide/
(cd source/ebbtide && cargo update --quiet --offline --workspace)
install_and_run packages --path source/ebbtide
