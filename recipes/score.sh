#!/usr/bin/env bash
# Scores transcripts: recipes/score.sh [OPTIONS] REF HYP [HYP2], with the options of `asr score`.
# It runs $ASR_PROGRAM, else this checkout's build, else the installed asr.
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "$0")")")
program=${ASR_PROGRAM:-$root/build/asr}
if [ -z "${ASR_PROGRAM:-}" ] && [ ! -x "$program" ] && ! program=$(command -v asr); then
    echo "$0: asr is neither built nor installed; run 'make' in $root" >&2
    exit 1
fi
exec "$program" score "$@"
