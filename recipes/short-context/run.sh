#!/usr/bin/env bash
# Teaches Whisper to hear a clip at its real length, and compares its errors and its time with the
# stock model's: download, prepare, fine-tune, decode, score.
#
# usage: run.sh [OPTIONS] [KEY=VALUE...]
#
#   --corpus    the folder that holds LibriSpeech's sets (default: download them)
#   --train     sets, with commas (default train-clean-5)
#   --valid     sets, of which at most 150 utterances are used (default dev-clean-2)
#   --test      sets (default test-clean)
#   --model     to start from (default tiny)
#   --work      for everything that this writes (default build/short-context)
#   --name      of the adapted model's folder there (default model)
#   --threads   (default every core)
#   KEY=VALUE   changes to the settings of asr finetune
#
# Run it again to resume.
set -euo pipefail
shopt -s inherit_errexit
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=recipes/common.sh
source "$here/../common.sh"
# shellcheck source=recipes/finetuning.sh
source "$here/../finetuning.sh"
# shellcheck source=recipes/librispeech/data.sh
source "$here/../librispeech/data.sh"

corpus='' train=train-clean-5 valid=dev-clean-2 test=test-clean
model=tiny work=$project/build/short-context name=model threads=$(nproc)
option_names='corpus train valid test model work name threads'
parse_options "$@"
data=$work/data

# The corpus is in capitals, which take Whisper about twice as many tokens.
in_small_letters() {
    write_manifest "$1" | awk -F '\t' -v OFS='\t' '{ $3 = tolower($3); print }'
}

# shorter_than SECONDS: those rows of the manifest on standard input.
shorter_than() {
    local row audio seconds
    read -r row && echo "$row"
    while IFS= read -r row; do
        IFS=$'\t' read -r _ audio _ <<<"$row"
        seconds=$(ffprobe -v error -show_entries format=duration -of csv=p=0 "file:$audio") || return
        [ "${seconds%.*}" -ge "$1" ] || printf '%s\n' "$row"
    done
}

short_clips() {
    shorter_than 5 <"$1"
}

validation_sample() {
    awk 'NR == FNR { step = int((NR + 148) / 150); next } FNR == 1 || FNR % step == 0' "$1" "$1" |
        shorter_than 30
}

# The wall time of the whole command. The transcripts made before it have filled the model's cache.
seconds_for() {
    local TIMEFORMAT=%2R
    { time "$program" transcribe --model "$chosen" --threads "$threads" --language en \
        --manifest "$@" >/dev/null 2>&1; } 2>&1
}

# cell stock|adapted SET [--full-context]
cell() {
    decode "$1" "$2${3:-}" "$data/$2.tsv" --language en "${@:3}"
    wer_cell --normalize english "$data/$2.tsv" "$heard"
}

# row stock|adapted [--full-context]
row() {
    local seconds
    printf '| %s |' "$*"
    cell "$1" "$test-short" "${@:2}"
    seconds=$(seconds_for "$data/$test-short.tsv" "${@:2}")
    printf ' %s |' "$seconds"
    cell "$1" "$test" "${@:2}"
    echo
}

command -v ffprobe >/dev/null || fail "measuring the clips needs ffprobe; install ffmpeg"
for sets in "$train" "$valid" "$test"; do
    produce "$data/$sets.tsv" in_small_letters "$sets"
done
produce "$data/$valid-sample.tsv" validation_sample "$data/$valid.tsv"
produce "$data/$test-short.tsv" short_clips "$data/$test.tsv"
"$program" finetune -m "$model" -l en --short-context --train "$data/$train.tsv" \
    --valid "$data/$valid-sample.tsv" --out "$work/$name" --threads "$threads" "${operands[@]}"
rows=$(
    row stock --full-context
    row stock
    row adapted
)
echo '| Model | WER, clips under 5 s | Seconds for them | WER, all clips |'
echo '|---|---|---|---|'
echo "$rows"
