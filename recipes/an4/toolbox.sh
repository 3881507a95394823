# shellcheck shell=bash
# How table.sh measures the rows of the toolbox.

# The header and the utterances of a set that spell something: three or more letters, and no word.
spelled_rows() {
    awk -F '\t' 'NR == 1 || $3 ~ /^ *[A-Z] [A-Z]( [A-Z])+ *$/' "${data:?}/$1.tsv"
}

# What the set spells, and as distractors all that the training set does.
list_phrases() {
    { spelled_rows "${set:?}" && spelled_rows train; } | awk -F '\t' '$3 != "text" { print $3 }' | sort -u
}

# The set ten times over, to be long enough to time.
repeat_set() {
    awk -F '\t' 'NR == 1 { print; next } { for (i = 0; i < 10; i++) print i "-" $0 }' "$data/$set.tsv"
}

# seconds ROW [OPTION...]: the least of three runs.
seconds() {
    local TIMEFORMAT=%3R
    for _ in 1 2 3; do
        { time "${program:?}" transcribe --model "${work:?}/toolbox/$1" --threads 1 \
            --manifest "$data/$set-repeated.tsv" "${@:2}" >/dev/null 2>&1; } 2>&1
    done | sort -n | head -n 1
}

# off_cell ROW [OPTION...]: the WER, and how many transcripts differ from those in the file `heard`.
off_cell() {
    local with=${heard:?}
    cell "$1" "$set" "${@:2}"
    printf ' %d |' "$(diff "$with" "$heard" | grep -c '^>' || true)"
}

# The same weights, read as a model without views.
drop_views() {
    local from=$work/toolbox/multi-view to=$work/toolbox/no-views
    mkdir -p "$to"
    cp "$from"/{model.safetensors,tokenizer.json} "$to"
    sed 's/"views": "[a-z]*"/"views": "none"/' "$from/config.json" >"$to/config.json"
}

toolbox_row() {
    local own=() off=("$1" --decoder ctc)
    case $1 in
    base) own=(--decoder attention) off=() ;;
    multi-view) drop_views && own=(--decoder attention) off=(no-views --decoder attention) ;;
    copy) own=(--decoder attention "${listed[@]}") off=(copy --decoder attention) ;;
    esac
    printf '| %s |' "$1"
    with_interval=1 cell "$1" "$set" "${own[@]}"
    if [ ${#off[@]} = 0 ]; then printf ' | |'; else off_cell "${off[@]}"; fi
    if [ ${#own[@]} = 0 ]; then printf ' |'; else cell "$1" "$set" "${own[@]:2}"; fi
    echo "$(seconds "$1" "${own[@]}") $(seconds "$1" --decoder ctc) $(wc -l <"$data/$set-repeated.tsv")" |
        awk '{ printf " %.2f |\n", 1000 * ($1 - $2) / ($3 - 1) }'
}

copying_table() {
    local decoder
    echo '| WER on spelled names | No list | Pointer | Boosting | Both |'
    echo '|---|---|---|---|---|'
    for decoder in attention joint; do
        printf '| %s |' $decoder
        cell copy "$set-spelled" --decoder $decoder
        cell copy "$set-spelled" --decoder $decoder "${listed[@]}"
        cell base "$set-spelled" --decoder $decoder "${listed[@]:0:2}"
        cell copy "$set-spelled" --decoder $decoder "${listed[@]:0:2}"
        echo
    done
}

# toolbox_tables ROW...
toolbox_tables() {
    local row listed=(--phrases "$data/$set-phrases.txt" --phrase-bonus 0)
    produce "$data/$set-spelled.tsv" spelled_rows "$set"
    produce "$data/$set-phrases.txt" list_phrases
    produce "$data/$set-repeated.tsv" repeat_set
    echo '| Method | WER | Switched off | Transcripts changed | Joint with CTC | Milliseconds |'
    echo '|---|---|---|---|---|---|'
    for row in "$@"; do toolbox_row "$row"; done
    if [[ " $* " == *" copy "* && " $* " == *" base "* ]]; then
        echo
        copying_table
    fi
}
