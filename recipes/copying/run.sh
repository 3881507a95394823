#!/usr/bin/env bash
# Trains a text model with and without copying, on generated requests whose answers repeat names.
#
# usage: run.sh [OPTIONS] [KEY=VALUE...]
#
#   --work      for everything that this writes (default build/copying)
#   --rows      to train on (default 6000)
#   --threads   (default every core)
#   KEY=VALUE   changes to model.ini
#
# Run it again to resume.
set -euo pipefail
shopt -s inherit_errexit
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=recipes/common.sh
source "$here/../common.sh"

work=$project/build/copying rows=6000 threads=$(nproc)
option_names='work rows threads'
parse_options "$@"
[[ $rows =~ ^[1-9][0-9]*$ ]] || fail "--rows: give a number"
data=$work/data

# write_manifest ROWS SEED FIRST: names are of the 1,000 characters from that code point on.
write_manifest() {
    LC_ALL=C awk -v rows="$1" -v state="$2" -v first="$3" '
        function below(limit) { state = state * 48271 % 2147483647; return state % limit }
        function name(text, left, code) {
            for (left = 2 + below(3); left; left--) {
                code = first + below(1000)
                text = text sprintf("%c%c%c", 224 + int(code / 4096), 128 + int(code / 64) % 64, 128 + code % 64)
            }
            return text
        }
        BEGIN {
            split("call pay meet thank", verbs, " ")
            split("today tomorrow tonight soon", times, " ")
            print "id\tsource\ttext"
            for (row = 1; row <= rows; row++) {
                who = name(); whom = name(); verb = verbs[1 + below(4)]; time = times[1 + below(4)]
                form = below(4)
                if (form == 0) source = who " will " verb " " whom " " time
                if (form == 1) source = time " please " verb " " whom " for " who
                if (form == 2) source = "not " name() " but " who " should " verb " " whom " " time
                if (form == 3) source = whom " wants " who " to " verb " them " time
                print row "\t" source "\t( " verb " ( who " who " ) ( whom " whom " ) " time " )"
            }
        }'
}

# row true|false
row() {
    local model=$work/copy-$1
    "$program" train "$here/model.ini" --train "$data/train.tsv" --valid "$data/valid.tsv" \
        --out "$model" --threads "$threads" "copy=$1" "${operands[@]}" >&2
    printf '| %s |' "$1"
    for set in unseen seen; do
        produce "$model/$set.tsv" answer_all "$program" "$data/$set.tsv" --model "$model" \
            --threads "$threads"
        paste "$data/$set.tsv" "$model/$set.tsv" |
            awk -F '\t' 'NR > 1 { right += $3 == $5 } END { printf " %.1f%% |", 100 * right / (NR - 1) }'
    done
    echo
}

produce "$data/train.tsv" write_manifest "$rows" 11 20000
produce "$data/valid.tsv" write_manifest $((rows / 30 + 1)) 22 21000
produce "$data/unseen.tsv" write_manifest $((rows / 6 + 1)) 33 22000
produce "$data/seen.tsv" write_manifest $((rows / 6 + 1)) 44 20000
table=$(row true && row false)
echo '| Copy | New names of new characters | New names of known characters |'
echo '|---|---|---|'
echo "$table"
