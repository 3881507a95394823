#!/usr/bin/env bash
# Times two ranks of one thread against two independent runs of one thread, on the same epochs of the
# tiny preset. `make bench-ranks` runs this.
#
# usage: ranks.sh PROGRAM_WITH_MPI MANIFEST
set -euo pipefail
[ -f "${2:-}" ] || { echo "usage: make bench-ranks MANIFEST=train.tsv" >&2 && exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
train=("$1" train tiny --train "$2" -t 1 epochs=4 valid_every=4 average=1)

# The first epoch also computes the features, and the last also validates.
epoch_seconds() {
    awk -F '\t' '$1 == 1 { first = $3 } $1 == 3 { print ($3 - first) / 2 }' "$work/$1/metrics.tsv"
}

"${train[@]}" --out "$work/left" &>"$work/left.log" &
"${train[@]}" --out "$work/right" &>"$work/right.log" || { cat "$work/right.log" >&2 && exit 1; }
wait $!
mpirun --allow-run-as-root -n 2 "${train[@]}" --out "$work/both" &>"$work/both.log" ||
    { cat "$work/both.log" >&2 && exit 1; }
awk -v left="$(epoch_seconds left)" -v right="$(epoch_seconds right)" -v both="$(epoch_seconds both)" 'BEGIN {
    printf "An epoch takes %.1f and %.1f s in two runs, and %.1f s on two ranks: %.0f%% of their throughput.\n",
        left, right, both, 100 / both / (1 / left + 1 / right) }'
