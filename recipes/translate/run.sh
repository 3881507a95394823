#!/usr/bin/env bash
# Teaches Whisper to put telephone prompts into English, and scores it before and after: download,
# prepare, fine-tune, decode, score.
#
# usage: run.sh [OPTIONS] [KEY=VALUE...]
#
#   --language  of the speech: es or fr (default es)
#   --corpus    a folder where the packages are unpacked, with usr/ in it (default: download them)
#   --model     to start from (default tiny)
#   --work      for everything that this writes, in a folder for each language (default build/translate)
#   --name      of the adapted model's folder there (default model)
#   --threads   (default every core)
#   KEY=VALUE   changes to the settings of asr finetune
#
# Run it again to resume.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=recipes/common.sh
source "$here/../common.sh"
# shellcheck source=recipes/finetuning.sh
source "$here/../finetuning.sh"
# shellcheck source=recipes/translate/data.sh
source "$here/data.sh"

language=es corpus='' model=tiny work=$project/build/translate name=model threads=$(nproc)
option_names='language corpus model work name threads'
parse_options "$@"
[[ $language =~ ^(es|fr)$ ]] || fail "--language $language: give es or fr"
work=$work/$language
data=$work/data

prepare_data "$corpus" "$work" "$language"
"$program" finetune -m "$model" -l "$language" --task translate --train "$data/train.tsv" \
    --valid "$data/valid.tsv" --out "$work/$name" --threads "$threads" "${operands[@]}"
for which in stock adapted; do
    decode "$which" test "$data/test.tsv" --language "$language" --task translate
    echo "The $which model:"
    "$program" score --bleu --normalize none "$data/test.tsv" "$heard"
done
