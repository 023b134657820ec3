# The protocols' counts and plain rules against their reference values, and floors under the default ranker.
.ci/apt jq
EBBTIDE_DATA=$(mktemp -d)
export EBBTIDE_DATA
trap 'rm -rf "$EBBTIDE_DATA"' EXIT
"$EBBTIDE_BIN" import "$EBBTIDE_SHARED/data/congress-2020.jsonl.zst"

expect() {
  local protocol=$1 result
  result=$("$EBBTIDE_BIN" eval "$protocol" --cut 2020-07-01 --json --ranker default,random,newest,popular,hot)
  jq --compact-output . <<<"$result"
  for condition in "${@:2}"; do
    jq --exit-status "def near(\$value; \$within): (. - \$value | fabs) <= \$within; $condition" <<<"$result" >/dev/null ||
      { echo "FAILED in $protocol: $condition" >&2; return 1; }
  done
}

expect replay \
  '[.cases, .engagements, .readers, .candidates] == [6661, 16367, 312, 13148474]' \
  '.rankers.random | (.mrr | near(0.0055; 0.001)) and (.s10 | near(0.0073; 0.001))' \
  '.rankers.newest | (.mrr | near(0.1290; 0.001)) and (.s10 | near(0.2728; 0.001))' \
  '.rankers.popular | (.mrr | near(0.0300; 0.001)) and (.s10 | near(0.0680; 0.001))' \
  '.rankers.hot | (.mrr | near(0.1279; 0.001)) and (.s10 | near(0.2437; 0.001))' \
  '.rankers.default.mrr >= 0.527'

# The reference broke ties at random here, so its figures are less exact.
expect catch-up \
  '[.cases, .relevant, .candidates] == [3618, 6622, 3479087]' \
  '.rankers.random.ndcg20 | near(0.012; 0.002)' \
  '.rankers.newest.ndcg20 | near(0.007; 0.002)' \
  '.rankers.popular.ndcg20 | near(0.137; 0.002)' \
  '.rankers.hot.ndcg20 | near(0.031; 0.002)' \
  '.rankers.default.ndcg20 >= 0.563'
