#!/bin/sh
# Drains this node when a GPU is missing, hangs, or has uncorrected memory errors, and undoes its own
# drain when the check passes: a node's record, with its drain, outlives the machine.
# $1 is the timeout of nvidia-smi in seconds, which is below slurmd's timeout for the whole check.
export PATH="$PATH:/usr/local/bin:/usr/bin:/bin:/usr/local/nvidia/bin"
node=${SLURMD_NODENAME:-$(hostname)}
record=$(scontrol show node "$node")
reason=$(echo "$record" | sed -n 's/^ *Reason=//p')
prefix="GPU check:"

# Another reason is kept, so that a later pass cannot undo an administrator's or the operator's drain.
drain_node() {
  case $reason in
    "" | "$prefix"*) ;;
    *) echo "$record" | grep -q '^ *State=[A-Z_+]*DRAIN' && exit ;;
  esac
  scontrol update "NodeName=$node" State=DRAIN "Reason=$prefix $1"
  exit
}

# Gres looks like gpu:8 or gpu:h100:8(S:0-1), and may follow other resources.
expected=$(echo "$record" | sed -n 's/^ *Gres=\(.*,\)\{0,1\}gpu:\([^ (,]*:\)\{0,1\}\([0-9][0-9]*\).*/\3/p')
[ -n "$expected" ] || exit 0
if ! command -v nvidia-smi >/dev/null; then
  echo "$prefix this image has no nvidia-smi, so nothing is checked" >&2
  exit 0
fi

# A file, since a process that is blocked in the driver would keep a pipe open indefinitely.
errors=$(mktemp) || exit
trap 'rm -f "$errors"' EXIT
timeout -s KILL "$1" nvidia-smi --query-gpu=ecc.errors.uncorrected.volatile.total --format=csv,noheader >"$errors" 2>/dev/null ||
  drain_node "nvidia-smi fails or hangs"
found=$(grep -c . "$errors")
[ "$found" -ge "$expected" ] || drain_node "$found of $expected GPUs answer"
if grep -q '^[1-9]' "$errors"; then
  drain_node "uncorrected memory errors"
fi
case $reason in
  "$prefix"*) scontrol update "NodeName=$node" State=UNDRAIN ;;
esac
