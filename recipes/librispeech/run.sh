#!/usr/bin/env bash
# Trains a recogniser on LibriSpeech and scores it: download, prepare, train, decode, score.
#
# usage: run.sh [OPTIONS] [KEY=VALUE...]
#
#   --corpus    the folder that holds the sets (default: download them)
#   --train     sets, with commas (default train-clean-100)
#   --valid     sets (default dev-clean); if empty, training speakers are held out
#   --test      sets, each scored alone (default test-clean,test-other)
#   --config    a preset or a file (default librispeech-100)
#   --work      for everything that this writes (default build/librispeech)
#   --name      of the model's folder there (default model)
#   --threads   (default every core)
#
# Run it again to resume.
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$(readlink -f "$0")")/../common.sh"

corpus='' train=train-clean-100 valid=dev-clean test=test-clean,test-other
config=librispeech-100 work=$project/build/librispeech name=model threads=$(nproc)
option_names='corpus train valid test config work name threads'
parse_options "$@"
mirror=${OPENSLR_URL:-https://www.openslr.org/resources}

# Sets `folder` to where a set's speakers are.
find_set() {
    folder=$corpus/$1
    if [ -z "$corpus" ]; then
        local resource=12
        [[ $1 != train-clean-5 && $1 != dev-clean-2 ]] || resource=31 # Mini LibriSpeech
        unpack "$mirror/$resource/$1.tar.gz" "$work/corpus/$1"
        folder=$work/corpus/$1/$1
    fi
    [ -d "$folder" ] || fail "$folder: no such folder"
    folder=$(realpath -- "$folder")
}

# Each chapter has a file of "ID TEXT" lines beside its recordings.
write_manifest() {
    local set list id text audio=''
    printf 'id\taudio\ttext\tspeaker\n'
    for set in ${1//,/ }; do
        find_set "$set"
        for list in "$folder"/*/*/*.trans.txt; do
            [ -f "$list" ] || fail "$folder has no transcripts, so it is not a set of LibriSpeech"
            while read -r id text || [ -n "$id" ]; do
                find_audio "${list%/*}/$id"
                printf '%s\t%s\t%s\t%s\n' "$id" "$audio" "${text%$'\r'}" "${id%%-*}"
            done <"$list"
        done
    done
}

for sets in "$train" $valid ${test//,/ }; do
    produce "$work/data/$sets.tsv" write_manifest "$sets"
done
"$program" train "$config" --train "$work/data/$train.tsv" ${valid:+--valid "$work/data/$valid.tsv"} \
    --out "$work/$name" --language en --threads "$threads" "${operands[@]}"
for set in ${test//,/ }; do
    produce "$work/$name/$set.tsv" "$program" transcribe --model "$work/$name" \
        --threads "$threads" --manifest "$work/data/$set.tsv"
    "$program" score "$work/data/$set.tsv" "$work/$name/$set.tsv"
done
