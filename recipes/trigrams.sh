#!/usr/bin/env bash
# Prints a trigram model for `asr transcribe --lm`, which IRSTLM builds from a manifest's text.
#
# usage: trigrams.sh MANIFEST.tsv >FILE.arpa
set -euo pipefail
[ -f "${1:-}" ] || { echo "usage: $0 MANIFEST.tsv >FILE.arpa" >&2 && exit 2; }
command -v irstlm >/dev/null || { echo "$0: this needs irstlm; install that package" >&2 && exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# In small letters, and without the punctuation around words.
awk -F '\t' 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "text") column = i; next }
    !column { print "no column is named text" >"/dev/stderr"; exit 1 }
    { print " " $column " " }' <"$1" |
    LC_ALL=C.UTF-8 sed -E 's/.*/\L&/; s/[[:punct:]]+[[:space:]]/ /g; s/[[:space:]][[:punct:]]+/ /g; s|.*|<s>&</s>|' \
        >"$work/text"
(cd "$work" && irstlm tlm -tr=text -n=3 -lm=wb -ps=no -o=model >log 2>&1) || { cat "$work/log" >&2 && exit 1; }
cat "$work/model"
