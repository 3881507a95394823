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

# seconds ROW [OPTION...]
seconds() {
    local TIMEFORMAT=%3R
    { time "${program:?}" transcribe --model "${work:?}/toolbox/$1" --threads 1 \
        --manifest "$data/$set.tsv" "${@:2}" >/dev/null 2>&1; } 2>&1
}

# milliseconds_cell ROW [OPTION...]: what the decoder adds to CTC's best path, for one utterance.
# That is a small difference, so the two take turns and each one's least time counts.
milliseconds_cell() {
    for _ in {1..10}; do echo "$(seconds "$@") $(seconds "$1" --decoder ctc)"; done |
        awk -v lines="$(wc -l <"$data/$set.tsv")" '
            NR == 1 || $1 < own { own = $1 }
            NR == 1 || $2 < bare { bare = $2 }
            END { printf " %.1f |", 1000 * (own - bare) / (lines - 1) }'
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
    milliseconds_cell "$1" "${own[@]}"
    echo
}

# A list that helps the names may still harm the rest, so the whole set is scored too.
copying_table() {
    local decoder part
    echo '| Decoder | Utterances | No list | Pointer | Boosting, on base |'
    echo '|---|---|---|---|---|'
    for decoder in attention joint; do
        for part in "$set-spelled" "$set"; do
            printf '| %s | %s |' $decoder "$part"
            cell copy "$part" --decoder $decoder
            cell copy "$part" --decoder $decoder "${listed[@]}"
            cell base "$part" --decoder $decoder "${listed[@]}"
            echo
        done
    done
}

# toolbox_tables ROW...
toolbox_tables() {
    local row listed=(--phrases "$data/$set-phrases.txt")
    produce "$data/$set-spelled.tsv" spelled_rows "$set"
    produce "$data/$set-phrases.txt" list_phrases
    echo '| Method | WER | Switched off | Transcripts changed | Joint with CTC | Milliseconds |'
    echo '|---|---|---|---|---|---|'
    for row in "$@"; do toolbox_row "$row"; done
    if [[ " $* " == *" copy "* && " $* " == *" base "* ]]; then
        echo
        copying_table
    fi
}
