#!/usr/bin/env bash
# Runs a command beside a throwaway PostgreSQL, which listens only on a socket in a private folder.
# The tests find it in POSTGRES_DSN. Needs Debian's postgresql, or initdb on the PATH.
set -euo pipefail
PATH="$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)"
bin="$(dirname "$(command -v initdb)")"
folder="$(mktemp -d /tmp/postgres.XXXXXX)"
owner=()
if [ "$(id -u)" = 0 ]; then # PostgreSQL refuses to run as root.
  chown postgres "$folder"
  owner=(runuser -u postgres --)
fi
server() { (cd "$folder" && ${owner[@]+"${owner[@]}"} "$bin/$1" -D "$folder/data" "${@:2}" >/dev/null); }
trap 'server pg_ctl -m immediate stop || true; rm -rf "$folder"' EXIT

server initdb -U postgres -A trust -E UTF8 --locale C --no-sync
server pg_ctl -w -l "$folder/log" -o "-c listen_addresses= -c fsync=off -k $folder" start
POSTGRES_DSN="host=$folder user=postgres" "$@"
