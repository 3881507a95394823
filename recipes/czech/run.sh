#!/usr/bin/env bash
# Adapts Whisper to Czech, and scores it before and after: download, prepare, fine-tune, decode, score.
#
# usage: run.sh [OPTIONS] [KEY=VALUE...]
#
#   --corpus    the game's folder, with script/ and sound/ (default: the installed one, or download it)
#   --model     to start from (default tiny)
#   --work      for everything that this writes (default build/czech)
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
# shellcheck source=recipes/czech/data.sh
source "$here/data.sh"

corpus='' model=tiny work=$project/build/czech name=model threads=$(nproc)
option_names='corpus model work name threads'
parse_options "$@"
data=$work/data

# cell stock|adapted SET [--reference]
cell() {
    decode "$1" "$2${3:-}" "$data/$2.tsv" --language cs "${@:3}"
    wer_cell "$data/$2.tsv" "$heard"
}

prepare_data "$corpus" "$work"
"$program" finetune -m "$model" -l cs --train "$data/train.tsv" --valid "$data/valid.tsv" \
    --out "$work/$name" --threads "$threads" "${operands[@]}"
rows=$(for which in stock adapted; do
    printf '| %s |' "$which"
    cell "$which" test
    cell "$which" joined
    cell "$which" joined --reference
    echo
done)
echo '| WER | Clips | Joined | Joined, --reference |'
echo '|---|---|---|---|'
echo "$rows"

command -v irstlm >/dev/null || { echo 'With irstlm installed, this also tries a language model.' >&2 && exit; }
produce "$data/words.arpa" "$here/../trigrams.sh" "$data/train.tsv"
for which in stock adapted; do
    decode "$which" test-lm "$data/test.tsv" --language cs --lm "$data/words.arpa"
    echo "With trigrams of the training text, $which clips score$(wer_cell "$data/test.tsv" "$heard" | tr -d '|')"
done
