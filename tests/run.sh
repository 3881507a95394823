#!/usr/bin/env bash
# Runs cmocka programs, showing a line for each and the whole output of any that fails.
set -u
passed=0 failed=0 skipped=0

for program in "$@"; do
    output=$("$program" 2>&1 </dev/null)
    status=$?
    good=$(grep -c '^\[       OK \]' <<<"$output")
    skips=$(sed -n 's/^\[  SKIPPED \] \([A-Za-z_][A-Za-z_0-9]*\)$/\1/p' <<<"$output" | sort -u)
    passed=$((passed + good))
    skipped=$((skipped + $(wc -w <<<"$skips")))
    if [ "$status" -ne 0 ] || [ "$good$skips" = 0 ]; then
        failed=$((failed + 1))
        printf '%s\nFAILED %s\n' "$output" "$program"
    else
        printf 'ok %4d  %s\n' "$good" "$program"
        grep '^SKIPPED' <<<"$output"
    fi
done

echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
