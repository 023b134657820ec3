# On the Congress log: `rank` and `serve` agree, shaping keeps the ranker's accuracy, and the API keeps to its document.
.ci/apt curl jq
.ci/pip schemathesis==4.32.5
scratch=$(mktemp -d)
trap 'jobs -p | xargs --no-run-if-empty kill; wait; rm -rf "$scratch"' EXIT
export EBBTIDE_DATA=$scratch/data EBBTIDE_TOKEN=ci-token EBBTIDE_TRAINING_AUTOMATIC=false

"$EBBTIDE_BIN" import "$EBBTIDE_SHARED/data/congress-2020.jsonl.zst"
.ci/ignored shaping_keeps_most --nocapture
# Any model will do from here on, and this one is quick to fit.
"$EBBTIDE_BIN" train --until 2020-02-01

touch "$scratch/log"
"$EBBTIDE_BIN" serve --listen 127.0.0.1:0 2>>"$scratch/log" &
until url=$(grep -Po 'Listening on \K\S+' "$scratch/log"); do
  kill -0 $! || { cat "$scratch/log"; exit 1; }
  sleep 0.1
done
authorization="Authorization: Bearer $EBBTIDE_TOKEN"

at=2020-08-20T18:00:00Z
reader=1017819745880543238
"$EBBTIDE_BIN" rank "$reader" --at $at --limit 3
"$EBBTIDE_BIN" rank "$reader" --at $at --json | jq . >"$scratch/ranked"
curl -fsS --noproxy '*' -H "$authorization" "$url/v1/readers/$reader/timeline?at=$at" | jq . >"$scratch/served"
jq -e '.personal and .question == "now" and (.items | length) == 20' "$scratch/served"
diff "$scratch/ranked" "$scratch/served"

# A cursor, a time and a batch of events are strings to the schema, so data that fits it may still be refused.
cd "$scratch"
NO_PROXY=127.0.0.1 schemathesis run "$url/openapi.json" --header "$authorization" --checks all \
  --exclude-checks positive_data_acceptance --phases examples,coverage,fuzzing --max-examples 20 \
  --generation-deterministic --suppress-health-check all
