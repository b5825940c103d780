#!/usr/bin/env bash
# Installs the package as users do, from a tarball and from a git URL, and uses it from ESM and CommonJS.
# The git install takes the last commit, not the working tree.
set -euo pipefail
export LANGSMITH_TRACING=false LANGCHAIN_TRACING_V2=false
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

(cd "$root" && npm pack --silent --pack-destination "$scratch" >/dev/null)
tarball=$(echo "$scratch"/toolrail-*.tgz)
(cd "$root" && npx publint run --strict "$tarball" && npx attw "$tarball" --profile esm-only --exclude-entrypoints policy.schema.json --quiet)

install_app() {
  cd "$(mktemp -d "$scratch/app-XXXXXX")"
  cp "$root"/test/package/* .
  echo '{ "private": true }' >package.json
  npm install --silent --prefer-offline --no-audit --no-fund "$@"
}

for source in "$tarball" "git+file://$root"; do
  install_app "$source"
  node app.mjs
  node app.cjs
  npx --no-install toolrail test "$root"/test/conformance/scenarios/*.yaml
done

peers=$(node -p 'const { peerDependencies: peers, devDependencies: tested } = require(process.argv[1]);
  Object.keys(peers).map((name) => `${name}@${tested[name]}`).join(" ")' "$root/package.json")
# shellcheck disable=SC2086
install_app "$tarball" $peers
node entry-points.cjs
node mastra.cjs

cp hosts.ts hosts.mts
cp hosts.ts hosts.cts
"$root/node_modules/.bin/tsc" --strict --declaration --module nodenext --target es2023 \
  --types node --typeRoots "$root/node_modules/@types" hosts.mts hosts.cts
node hosts.mjs
node hosts.cjs

# Beside frameworks that it does not support, it installs and its command runs. Their hosts stop, bundled or not.
install_app "$tarball" ai@6 langchain@1.2 @langchain/core@1.1 @langchain/langgraph@1.2 @openai/agents-core@0.17
node app.mjs
node old-peers.mjs
"$root/node_modules/.bin/esbuild" old-peers.mjs --bundle --platform=node --log-level=error --outfile="$scratch/bundled.cjs"
node "$scratch/bundled.cjs"
