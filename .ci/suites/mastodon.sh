#!/usr/bin/env bash
# A Mastodon reader's first day, against a real snac on loopback.
set -euo pipefail
.ci/apt curl jq libcurl4 libssl3 python3

work=$(mktemp -d)
started=()
finish() {
  local status=$?
  [ $status -eq 0 ] || tail -n 30 "$work"/*.log >&2
  kill -KILL "${started[@]}" 2>/dev/null || true
  wait 2>/dev/null || true
  rm -rf "$work"
}
trap finish EXIT
cd "$work"

check() {
  local what=$1 deadline=$((SECONDS + 120))
  shift
  until "$@" >/dev/null 2>&1; do
    [ $SECONDS -lt $deadline ] || { echo "never happened: $what" >&2; exit 1; }
    sleep 0.2
  done
  echo "ok at $SECONDS s: $what"
}
http() { curl --silent --show-error --fail --noproxy '*' --max-time 60 "$@"; }

# Debian 12 has snac only in backports. Lists of our own leave the system's alone, and unpacking starts no service.
mkdir -p apt/{sources,lists/partial}
sed '/^$/q' /etc/apt/sources.list.d/debian.sources | sed 's/^Suites:.*/Suites: bookworm-backports/' >apt/sources/backports.sources
apt=(apt-get -qq -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)" -o Dir::Etc::SourceList=/dev/null
  -o "Dir::Etc::SourceParts=$work/apt/sources" -o "Dir::State::Lists=$work/apt/lists" -o "Dir::Cache=$work/apt")
"${apt[@]}" update
"${apt[@]}" download snac2
dpkg-deb -x snac2_*.deb package
snac=package/usr/bin/snac

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
host=127.0.0.1:$port server=http://127.0.0.1:$port
printf '127.0.0.1\n%s\n%s\n\n\n' "$port" "$host" | $snac init snac >/dev/null
# snac delivers to itself over HTTP, which takes spare threads.
jq '.protocol = "http" | .num_threads = 32 | .disable_email_notifications = true | .disable_inbox_collection = true' \
  snac/server.json >settings && mv settings snac/server.json
declare -A password token
for user in alice bob; do password[$user]=$($snac adduser snac $user | sed -n 's/^User password is //p'); done
$snac httpd snac 2>snac.log &
started+=($!)
check "snac is up" http "$server/api/v1/instance"
for user in alice bob; do
  token[$user]=$(http "$server/oauth/x-snac-get-token" -d login=$user --data-urlencode "passwd=${password[$user]}")
done

as() { http -H "Authorization: Bearer ${token[$1]}" "$server/api/$2" "${@:3}"; }
# Whether the JSON that a command prints passes a jq test.
gives() { "${@:2}" | jq -e "$1"; }
prints() { [[ $("${@:2}") == *"$1"* ]]; }
parameter() { sed -E "s/.*[?&]$1=([^&]*).*/\1/" <<<"$2"; }
# Stands in for alice at snac's approval page: approve PAGE REDIRECT [CURL OPTION…]
approve() {
  http "$server/oauth/x-snac-login" -d login=alice --data-urlencode "passwd=${password[alice]}" \
    -d "cid=$(parameter client_id "$1")" -d "state=$(parameter state "$1")" --data-urlencode "redir=$2" "${@:3}"
}

bob=$(as alice "v2/search?resolve=true&type=accounts&q=$server/bob" | jq -r '.accounts[0].id')
as alice "v1/accounts/$bob/follow" -d '' >/dev/null
check "alice follows bob" grep 'confirmed follow' snac.log
post=$(as bob v1/statuses -d 'status=Spring tide at noon' | jq -r .uri)
as alice v1/statuses -d visibility=direct -d 'status=A whispered word' >/dev/null
check "snac has delivered" prints 'Spring tide' as alice v1/timelines/home

export EBBTIDE_DATA=$work/data EBBTIDE_TOKEN=operator-token-for-this-suite EBBTIDE_MASTODON_POLL_SECONDS=1
refusal=$(EBBTIDE_MASTODON_TOKEN=wrong "$EBBTIDE_BIN" connect mastodon "$server" --no-serve 2>&1) && exit 1
check "a wrong token is refused" prints 'refused the token' echo "$refusal"

mkfifo code
"$EBBTIDE_BIN" connect mastodon "$server" --write --no-open --listen 127.0.0.1:0 <>code >ebbtide.log 2>&1 &
started+=($!)
check "connect asks for approval" grep 'Approve Ebbtide at' ebbtide.log
{ approve "$(sed -n 's/^Approve Ebbtide at //p' ebbtide.log)" urn:ietf:wg:oauth:2.0:oob; echo; } >code
check "connect opens the reader" grep 'Your timeline is at' ebbtide.log
link=$(sed -n 's/^Your timeline is at //p' ebbtide.log)
reader=${link%%/sign-in*}
browse() { http --cookie cookies --cookie-jar cookies "$@"; }
timeline() { http -H "Authorization: Bearer $EBBTIDE_TOKEN" "$reader/v1/readers/acct:alice@$host/timeline?plain=true"; }
browse "$link" >/dev/null
check "bob's post is in the ranked page" gives "any(.items[]; .post == \"$post\")" timeline
check "and in the web reader" prints 'Spring tide at noon' browse "$reader/"

as bob v1/statuses -d 'status=Neap tide next week' >/dev/null
for press in like:favourited bookmark:bookmarked repost:reblogged; do
  browse "$reader/feedback" -d "do=${press%:*}" --data-urlencode "post=$post" >/dev/null
  check "snac shows it ${press#*:}" gives "any(.[] | .reblog // .; .uri == \"$post\" and .${press#*:})" as alice v1/timelines/home
done
check "a later post arrives" prints 'Neap tide' timeline
check "reply leads to snac" prints "$server/alice/admin?q=" \
  browse --get "$reader/connect/mastodon/reply" --data-urlencode "post=$post" --write-out '%{redirect_url}'

rm cookies
page=$(browse "$reader/connect/mastodon" --data-urlencode "server=$server" --write-out '%{redirect_url}')
browse "$(approve "$page" "$reader/connect/mastodon/callback" --output /dev/null --write-out '%{redirect_url}')" >/dev/null
check "a second browser signs in from the web reader" prints 'Neap tide' browse "$reader/"

check "snac's home timeline has the direct message" prints whispered as alice v1/timelines/home
"$EBBTIDE_BIN" export >events.jsonl
check "Ebbtide has not" test "$(grep -c whispered events.jsonl)" -eq 0
check "each engagement counts once" gives '[.likes, .reposts, .bookmarks, .follows] == [1, 1, 1, 1]' "$EBBTIDE_BIN" stats --json
"$EBBTIDE_BIN" connect mastodon --disconnect "alice@$host"
check "the account is gone" gives 'length == 0' "$EBBTIDE_BIN" connect mastodon --list --json
