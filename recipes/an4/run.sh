#!/usr/bin/env bash
# Trains a recogniser on AN4 and scores it: download, prepare, train, decode, score.
#
# usage: run.sh [--corpus FOLDER] [--work FOLDER] [--preset NAME] [--name NAME] [--threads N]
#               [KEY=VALUE...]
#
#   --corpus    AN4's folder, with etc/ and wav/ in it (default: download it)
#   --work      for everything that this writes (default build/an4)
#   --preset    tiny or conformer (default tiny)
#   --name      of the model's folder there (default the preset's)
#   KEY=VALUE   changes to the preset
#
# Run it again to resume.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=recipes/common.sh
source "$here/../common.sh"
# shellcheck source=recipes/an4/data.sh
source "$here/data.sh"

corpus='' work=$project/build/an4 preset=tiny name='' threads=$(nproc)
option_names='corpus work preset name threads'
parse_options "$@"
data=$work/data model=$work/${name:-$preset}

prepare_data "$corpus" "$work"
"$program" train "$preset" --train "$data/train.tsv" --valid "$data/valid.tsv" --out "$model" \
    --language en --threads "$threads" "${operands[@]}"
for decoder in auto attention; do
    produce "$model/test-$decoder.tsv" "$program" transcribe --model "$model" \
        --threads "$threads" --decoder "$decoder" --manifest "$data/test.tsv"
    "$program" score "$data/test.tsv" "$model/test-$decoder.tsv"
done
