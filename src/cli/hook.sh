#!/bin/sh
# `toolrail hook`, as --install writes it. Claude Code starts it for every event, and loading toolrail and the policy
# would take most of the time. So it starts Node from a snapshot that has both loaded, once there is one.
state=${XDG_STATE_HOME:-}
case $state in /*) ;; *) state=$HOME/.local/state ;; esac
key=$(printf '%s\n' "@BUILD@" "$0" "$@" | cksum)
snapshot=$state/toolrail/snapshots/${key%%[!0-9]*}

# Claude Code takes a refusal with other text round it for no answer, and runs the call. So the answer gets a descriptor
# of its own, and what a logger or a preloaded module prints goes to standard error. On Windows, Node would not inherit it.
if [ "${OS:-}" != Windows_NT ]; then
  exec 3>&1 1>&2
  export TOOLRAIL_HOOK_OUTPUT=3
fi

if [ -f "$snapshot" ]; then
  node --snapshot-blob "$snapshot" -- "$@"
  status=$?
  case $status in 0 | 2) exit $status ;; esac
  # It is of another Node or another policy, and has not read the event. If it had, what follows finds none, and blocks.
  rm -f "$snapshot"
fi
TOOLRAIL_HOOK_SNAPSHOT=$snapshot exec node "${0%/*}/main.js" hook "$@"
