#!/usr/bin/env bash
# Rebuilds a table of the README, training each row on one thread.
#
# usage: table.sh [--corpus FOLDER] [--work FOLDER] [--jobs N] [--set SET] TABLE [ROW...] [KEY=VALUE...]
#
#   TABLE      methods, seeds, attention or toolbox
#   ROW        only these (default all); windowed comes with guided, and a row of seeds is a seed
#   KEY=VALUE  changes to every row, which need a --work of their own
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
# shellcheck source=recipes/an4/toolbox.sh
source "$here/toolbox.sh"

corpus='' work=$project/build/an4 jobs=$(nproc) set=test
option_names='corpus work jobs set'
parse_options "$@"
table=${operands[0]:-} data=$work/data rows=() changes=()
for operand in "${operands[@]:1}"; do
    if [[ $operand == *=* ]]; then changes+=("$operand"); else rows+=("$operand"); fi
done

# Each row's keys, on top of its table's file or of a preset of its own.
declare -A presets=([conformer]=conformer)
declare -A keys=(
    [attention-only]='ctc_weight=0 guide=none'
    [diagonal-guide]='ctc_weight=0 guide=diagonal'
    [ctc]='guide=none'
    [ctc-guide]='guide=ctc'
    [scheduled-sampling]='guide=ctc scheduled_sampling=0.3'
    [conformer]='seed=1'

    [start]='guide=none epochs=45'
    [ordinary]='guide=none'
    [guided]='guide=ctc'
    [location]='guide=none attention=location'
    [hard]='guide=ctc attention=hard'
    [chunk]='guide=ctc attention=chunk'
    [lookback]='guide=ctc attention=lookback'

    [warm]='epochs=45'
    [base]='decoder=attention'
    [multi-view]='views=consistent'
    [copy]='copy=true'
    [transducer]='decoder=transducer'
    [chunked]='decoder=transducer encoder_chunk=8 encoder_context=32'
    [mask-ctc]='decoder=mask-ctc'
    [cmlm]='decoder=cmlm vocabulary=300'
    [one-pass]='decoder=one-pass vocabulary=300'
)

declare -A running=() # rows by process

# Lets the trainers save. A script's background jobs do not hear Ctrl-C.
stop_rows() {
    [ ${#running[@]} = 0 ] || kill "${!running[@]}" 2>/dev/null || true
    wait
}
trap stop_rows EXIT
trap 'exit 130' INT TERM HUP

wait_for_a_row() {
    local process status=0
    wait -n -p process "${!running[@]}" || status=$?
    local row=${running[$process]}
    unset "running[$process]"
    [ $status = 0 ] || fail "training $row failed: $(tail -n 1 "$work/$table/$row.log")"
}

# train_rows "ROW..." [OPTION...]
train_rows() {
    local row own
    for row in $1; do
        [ ${#running[@]} -lt "$jobs" ] || wait_for_a_row
        read -ra own <<<"${keys[$row]}"
        echo "Training $row; its log is $work/$table/$row.log" >&2
        "$program" train "${presets[$row]:-$here/$table.ini}" --train "$data/train.tsv" \
            --valid "$data/valid.tsv" --out "$work/$table/$row" --threads 1 \
            "${own[@]}" "${changes[@]}" "${@:2}" >>"$work/$table/$row.log" 2>&1 &
        running[$!]=$row
    done
    while [ ${#running[@]} -gt 0 ]; do wait_for_a_row; done
}

# decode ROW SET [OPTION...]: sets `heard` to the file of its transcripts.
decode() {
    local label=${*:2}
    label=${label//"$data/"/}
    heard=$work/$table/$1/${label// /}.tsv
    produce "$heard" "$program" transcribe --model "$work/$table/$1" --threads 1 \
        --manifest "$data/$2.tsv" "${@:3}" 2>>"$work/$table/$1.log" ||
        fail "decoding with $1 failed: $(tail -n 1 "$work/$table/$1.log")"
}

# Like decode, and prints a cell with the WER.
cell() {
    decode "$@"
    "$program" score "$data/$2.tsv" "$heard" |
        awk -v full="${with_interval:-}" '$1 == "WER" {
            printf full ? " %.1f (%.1f to %.1f) |" : " %.1f |", $2, $5, $7 }'
}

methods_row() {
    printf '| %s |' "$1"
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

# The first validated epoch in which half of the held-out words are right.
aligned_cell() {
    awk -F '\t' 'NR > 1 && $NF ~ /^[0-9]/ && $NF < 50 { epoch = $1; exit }
        END { printf " %s |", epoch ? epoch : "never" }' "$work/$table/$1/metrics.tsv"
}

# seeds_table SEED...: its rows lie among those of the methods, which have seed 1.
seeds_table() {
    local table=methods seed row pair
    local -A pairs=()
    for seed in "$@"; do
        for row in attention-only diagonal-guide; do
            if [ "$seed" != 1 ]; then
                keys[$row-$seed]="${keys[$row]} seed=$seed"
                row+=-$seed
            fi
            pairs[$seed]+=" $row"
        done
    done
    mkdir -p "$work/$table"
    train_rows "${pairs[*]}"
    echo '| Seed | No guide | Aligned in epoch | Diagonal guide | Aligned in epoch |'
    echo '|---|---|---|---|---|'
    for seed in "$@"; do
        printf '| %s |' "$seed"
        read -ra pair <<<"${pairs[$seed]}"
        for row in "${pair[@]}"; do
            with_interval=1 cell "$row" "$set" --decoder attention
            aligned_cell "$row"
        done
        echo
    done
}

# attention_row LABEL ROW [OPTION...]
attention_row() {
    local alone=(--decoder attention "${@:3}") TIMEFORMAT=' %1R |'
    printf '| %s |' "$1"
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
            "file:$data/$set-joined/$id.wav" || return
        printf '%s\t%s\t%s\n' "$id" "$set-joined/$id.wav" "$texts"
    done
}

case $table in
methods) known=(attention-only diagonal-guide ctc ctc-guide scheduled-sampling conformer) ;;
seeds) known=(1 2 3) ;;
attention) known=(ordinary guided location hard chunk lookback) ;;
toolbox) known=(base multi-view copy transducer chunked mask-ctc cmlm one-pass) ;;
*) fail "name a table: methods, seeds, attention or toolbox; see --help" ;;
esac
[ ${#rows[@]} -gt 0 ] || rows=("${known[@]}")
for row in "${rows[@]}"; do
    [[ " ${known[*]} " == *" $row "* ]] || fail "$row: no such row; there are ${known[*]}"
done
[[ $jobs =~ ^[1-9][0-9]*$ && $set =~ ^(test|valid)$ ]] || fail "--jobs or --set is wrong; see --help"
prepare_data "$corpus" "$work"

if [ "$table" = seeds ]; then
    seeds_table "${rows[@]}"
    exit
fi
mkdir -p "$work/$table"
if [ "$table" = methods ]; then
    train_rows "${rows[*]}"
    echo '| Training | Attention, greedy | Attention, beam 5 | Joint, greedy | Joint, beam 5 |'
    echo '|---|---|---|---|---|'
    for row in "${rows[@]}"; do methods_row "$row"; done
    exit
fi
if [ "$table" = toolbox ]; then
    train_rows warm
    train_rows "${rows[*]}" --init "$work/$table/warm"
    toolbox_tables "${rows[@]}"
    exit
fi
command -v ffmpeg >/dev/null || fail "joining the utterances needs ffmpeg; install it"
produce "$data/$set-joined.tsv" join_fives
train_rows start
train_rows "${rows[*]}" --init "$work/$table/start"
echo '| Attention | WER | Five joined | Joint with CTC | Seconds |'
echo '|---|---|---|---|---|'
for row in "${rows[@]}"; do
    attention_row "$row" "$row"
    [ "$row" != guided ] || attention_row windowed guided --attention monotonic
done
