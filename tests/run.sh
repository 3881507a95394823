#!/usr/bin/env bash
# Runs cmocka programs, showing a line for each and the whole output of any that fails.
# TEST_JOBS of them run at once: by default one for each core, and at most 4.
set -u
cores=$(nproc)
jobs=${TEST_JOBS:-$((cores < 4 ? cores : 4))}
XDG_STATE_HOME=$(mktemp -d) || exit
export XDG_STATE_HOME
trap 'rm -rf "$XDG_STATE_HOME"' EXIT
tallies=$XDG_STATE_HOME/tallies
: >"$tallies"

# Appends to the tallies how many tests passed, programs failed and tests were skipped.
run_program() {
    local program=$1 output status good skips failed=0
    output=$("$program" 2>&1 </dev/null)
    status=$?
    good=$(grep -c '^\[       OK \]' <<<"$output")
    skips=$(sed -n 's/^\[  SKIPPED \] \([A-Za-z_][A-Za-z_0-9]*\)$/\1/p' <<<"$output" | sort -u)
    if [ "$status" -ne 0 ] || [ "$good$skips" = 0 ]; then
        failed=1
        printf '%s\nFAILED %s\n' "$output" "$program"
    else
        printf '%s\n' "$(printf 'ok %4d  %s\n' "$good" "$program" && grep '^SKIPPED' <<<"$output")"
    fi
    echo "$good $failed $(wc -w <<<"$skips")" >>"$tallies"
}

# Not with `&`, whose commands ignore the interrupts that some tests send.
export -f run_program
export tallies
# shellcheck disable=SC2016 # the inner shell expands $1
printf '%s\0' "$@" | xargs -0 -n 1 -P "$jobs" bash -c 'run_program "$1"' bash

awk -v programs=$# '{ passed += $1; failed += $2; skipped += $3 }
    END {
        failed += programs - NR
        printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
        exit failed || !passed
    }' "$tallies"
