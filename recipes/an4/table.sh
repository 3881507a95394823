#!/usr/bin/env bash
# Rebuilds a table of the README, training each row on one thread.
#
# usage: table.sh [--corpus FOLDER] [--work FOLDER] [--jobs N] [--set SET] TABLE [ROW...]
#
#   TABLE      methods or attention
#   ROW        only these (default all)
#   --jobs     rows to train at once (default one for each core)
#   --set      test or valid: what to score (default test)
#
# --corpus and --work are as for run.sh. Run it again to resume.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=recipes/common.sh
source "$here/../common.sh"
# shellcheck source=recipes/an4/data.sh
source "$here/data.sh"

corpus='' work=$project/build/an4 jobs=$(nproc) set=test
option_names='corpus work jobs set'
parse_options "$@"
table=${operands[0]:-} rows=("${operands[@]:1}") data=$work/data

# Each row's keys, on top of its table's file.
declare -A keys=(
    [attention-only]='ctc_weight=0 guide=none'
    [diagonal-guide]='ctc_weight=0 guide=diagonal'
    [ctc]='guide=none'
    [ctc-guide]='guide=ctc'
    [scheduled-sampling]='guide=ctc scheduled_sampling=0.3'

    [start]='guide=none epochs=45'
    [ordinary]='guide=none'
    [guided]='guide=ctc'
    [location]='guide=none attention=location'
    [hard]='guide=ctc attention=hard'
    [chunk]='guide=ctc attention=chunk'
    [lookback]='guide=ctc attention=lookback'
)

# train_row NAME [OPTION...]
train_row() {
    local own
    read -ra own <<<"${keys[$1]}"
    echo "Training $1; its log is $work/$table/$1.log" >&2
    "$program" train "$here/$table.ini" --train "$data/train.tsv" --valid "$data/valid.tsv" \
        --out "$work/$table/$1" --threads 1 "${own[@]}" "${@:2}" >>"$work/$table/$1.log" 2>&1 ||
        fail "training $1 failed: $(tail -n 1 "$work/$table/$1.log")"
}

# train_rows [OPTION...]
train_rows() {
    local row running=0
    # A script's background jobs ignore Ctrl-C, so it is passed on as SIGTERM.
    trap 'trap "" TERM; kill -TERM 0; wait; exit 130' INT
    for row in "${rows[@]}"; do
        if ((running == jobs)); then wait -n; else running=$((running + 1)); fi
        train_row "$row" "$@" &
    done
    for (( ; running > 0; running--)); do wait -n; done
    trap - INT
}

# decode ROW SET [OPTION...]: sets `heard` to the file of its transcripts.
decode() {
    local label=${*:2}
    heard=$work/$table/$1/${label// /}.tsv
    produce "$heard" "$program" transcribe --model "$work/$table/$1" --threads 1 \
        --manifest "$data/$2.tsv" "${@:3}"
}

# Like decode, and prints a cell with the WER.
cell() {
    decode "$@"
    "$program" score "$data/$2.tsv" "$heard" |
        awk -v full="${with_interval:-}" '$1 == "WER" {
            printf full ? " %.1f (%.1f to %.1f) |" : " %.1f |", $2, $5, $7 }'
}

minutes_of() {
    awk -F '\t' 'FNR > 1 { seconds[FILENAME] = $3 }
        END { for (run in seconds) sum += seconds[run]; printf " %.0f |", sum / 60 }' "$@"
}

methods_row() {
    printf '| %s |' "$1"
    minutes_of "$work/$table/$1/metrics.tsv"
    cell "$1" "$set" --decoder attention --beam 1
    with_interval=1 cell "$1" "$set" --decoder attention
    if [[ ${keys[$1]} == *ctc_weight=0* ]]; then
        printf ' | |'
    else
        cell "$1" "$set" --beam 1
        with_interval=1 cell "$1" "$set"
    fi
    echo
}

# attention_row LABEL ROW [OPTION...]
attention_row() {
    local alone=(--decoder attention "${@:3}") TIMEFORMAT=' %1R |'
    printf '| %s |' "$1"
    minutes_of "$work/$table"/{start,"$2"}/metrics.tsv
    with_interval=1 cell "$2" "$set" "${alone[@]}"
    cell "$2" "$set-joined" "${alone[@]}"
    cell "$2" "$set" "${@:3}"
    { time "$program" transcribe --model "$work/$table/$2" --threads 1 \
        --manifest "$data/$set.tsv" "${alone[@]}" >/dev/null 2>&1; } 2>&1
}

# Joins each five utterances of the set into one recording.
join_fives() {
    local lines first line id audio text texts
    mapfile -t lines < <(tail -n +2 "$data/$set.tsv")
    mkdir -p "$data/$set-joined"
    printf 'id\taudio\ttext\n'
    for ((first = 0; first < ${#lines[@]}; first += 5)); do
        local inputs=() count=0
        texts=''
        for line in "${lines[@]:first:5}"; do
            IFS=$'\t' read -r id audio text _ <<<"$line"
            inputs+=(-i "$audio") count=$((count + 1)) texts+=" $text"
        done
        ffmpeg -nostdin -v error -y "${inputs[@]}" -filter_complex "concat=n=$count:v=0:a=1" \
            "file:$data/$set-joined/$id.wav"
        printf '%s\t%s\t%s\n' "$id" "$set-joined/$id.wav" "$texts"
    done
}

case $table in
methods) [ ${#rows[@]} -gt 0 ] || rows=(attention-only diagonal-guide ctc ctc-guide scheduled-sampling) ;;
attention) [ ${#rows[@]} -gt 0 ] || rows=(ordinary guided location hard chunk lookback) ;;
*) fail "name a table, methods or attention; see --help" ;;
esac
for row in "${rows[@]}"; do [ -n "${keys[$row]:-}" ] || fail "$row: no such row"; done
[[ $jobs =~ ^[1-9][0-9]*$ && $set =~ ^(test|valid)$ ]] || fail "--jobs or --set is wrong; see --help"
prepare_data "$corpus" "$work"
mkdir -p "$work/$table"

if [ "$table" = methods ]; then
    train_rows
    echo '| Training | Minutes | Attention, greedy | Attention, beam 5 | Joint, greedy | Joint, beam 5 |'
    echo '|---|---|---|---|---|---|'
    for row in "${rows[@]}"; do methods_row "$row"; done
    exit
fi
command -v ffmpeg >/dev/null || fail "joining the utterances needs ffmpeg; install it"
produce "$data/$set-joined.tsv" join_fives
train_row start
train_rows --init "$work/$table/start"
echo '| Attention | Minutes | WER | Five joined | Joint with CTC | Seconds |'
echo '|---|---|---|---|---|---|'
for row in "${rows[@]}"; do
    attention_row "$row" "$row"
    [ "$row" != guided ] || attention_row windowed guided --attention monotonic
done
