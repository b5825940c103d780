#!/usr/bin/env bash
# Runs a command with TOOLRAIL_TEST_POSTGRES_URL set to a throw-away PostgreSQL on loopback, and exits as it does.
# Uses the PostgreSQL on PATH or Debian's, and as root installs Debian's if there is none.
set -euo pipefail

if [ $# -eq 0 ]; then
  echo "Usage: scripts/with-postgres.sh COMMAND [ARGUMENT...]" >&2
  exit 2
fi

find_initdb() {
  command -v initdb || find /usr/lib/postgresql -name initdb 2>/dev/null | sort -V | tail -n 1 | grep .
}

if ! initdb=$(find_initdb); then
  if [ "$(id -u)" -ne 0 ] || ! command -v apt-get >/dev/null; then
    echo "PostgreSQL was not found. Install it, and put initdb on PATH." >&2
    exit 2
  fi
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql >&2
  initdb=$(find_initdb)
fi
pg_ctl=$(dirname "$initdb")/pg_ctl

folder=$(mktemp -d /tmp/toolrail-postgres.XXXXXX)

# PostgreSQL will not run as root.
as_owner() {
  if [ "$(id -u)" -eq 0 ]; then (cd "$folder" && runuser -u nobody -- "$@"); else "$@"; fi
}

stop() {
  if [ -f "$folder/data/postmaster.pid" ]; then as_owner "$pg_ctl" stop -s -D "$folder/data" -m immediate || true; fi
  rm -rf "$folder"
}
trap stop EXIT

password=$(node -p 'crypto.randomUUID()')
echo "$password" >"$folder/password"
if [ "$(id -u)" -eq 0 ]; then chown -R nobody "$folder"; fi
as_owner "$initdb" -D "$folder/data" -U toolrail --pwfile "$folder/password" -A scram-sha-256 \
  -E UTF8 --no-locale --no-sync >/dev/null

port=$(node -e 'const server = net.createServer().listen(0, "127.0.0.1", () => {
  process.stdout.write(String(server.address().port));
  server.close();
})')
if ! as_owner "$pg_ctl" start -s -w -D "$folder/data" -l "$folder/log" \
  -o "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=200"; then
  cat "$folder/log" >&2
  exit 2
fi

TOOLRAIL_TEST_POSTGRES_URL="postgres://toolrail:$password@127.0.0.1:$port/postgres" "$@"
