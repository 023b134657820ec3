# Floors for one fold of own-posts on the Weibo log, and discovery on a log with no follows.
.ci/apt jq
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# expect CONDITION FILE…: the condition holds of the rankers in these results.
expect() {
  jq --slurp --exit-status "map(.rankers) | add | $1" "${@:2}" >/dev/null || {
    echo "not true: $1" >&2
    cat "${@:2}" >&2
    return 1
  }
}

export EBBTIDE_DATA="$work/weibo"
"$EBBTIDE_BIN" import "$EBBTIDE_SHARED/data/weibo.jsonl.zst"
# UEMR trains on one thread and takes as long as all the others.
"$EBBTIDE_BIN" eval own-posts --folds 1 --json --ranker uemr >"$work/uemr.json" &
uemr=$!
"$EBBTIDE_BIN" eval own-posts --folds 1 --json --ranker lc,lpc,ilcausr,ctr,bpacmr,lealpc,default >"$work/rest.json"
wait "$uemr"
# The floor for `default` is above what the linear SVM reaches, which is too slow to run here.
for floor in lc:0.55 lpc:0.55 ilcausr:0.58 lealpc:0.69 bpacmr:0.76 uemr:0.78 ctr:0.80 default:0.885; do
  expect ".[\"${floor%:*}\"].p15 >= ${floor#*:}" "$work"/{uemr,rest}.json
done

export EBBTIDE_DATA="$work/no-follows"
"$EBBTIDE_BIN" simulate --follows 0 | "$EBBTIDE_BIN" import -
"$EBBTIDE_BIN" eval discover --json --ranker default,hot >"$work/discover.json"
expect '.default.recall50 > .hot.recall50' "$work/discover.json"
"$EBBTIDE_BIN" train
"$EBBTIDE_BIN" profile ana --json | jq --exit-status '.tags | length > 0'
"$EBBTIDE_BIN" rank ana --json | jq --exit-status '.items | length == 20'
