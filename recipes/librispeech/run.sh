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
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=recipes/common.sh
source "$here/../common.sh"
# shellcheck source=recipes/librispeech/data.sh
source "$here/data.sh"

corpus='' train=train-clean-100 valid=dev-clean test=test-clean,test-other
config=librispeech-100 work=$project/build/librispeech name=model threads=$(nproc)
option_names='corpus train valid test config work name threads'
parse_options "$@"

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
