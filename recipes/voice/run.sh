#!/usr/bin/env bash
# Trains an English voice, and has a recogniser judge it: download, prepare, train, speak, score.
#
# usage: run.sh [OPTIONS] [KEY=VALUE...]
#
#   --corpus      a folder of recordings, each beside a .txt of its words; or a manifest with the
#                 columns id, audio and text, in that order (default: download the Kathleen voice)
#   --designs     parallel, or all for the autoregressive design too, with and without its guide
#                 (default parallel)
#   --lexicon     in CMUdict's format, or none (default the installed one, or download it)
#   --pronouncer  a model from recipes/cmudict, for the words that the lexicon lacks
#   --judge       the recogniser (default parakeet-ctc)
#   --work        for everything that this writes (default build/voice)
#   --threads     (default every core)
#   KEY=VALUE     changes to the presets
#
# Run it again to resume.
set -euo pipefail
shopt -s inherit_errexit
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=recipes/common.sh
source "$here/../common.sh"
# shellcheck source=recipes/finetuning.sh
source "$here/../finetuning.sh"

corpus='' designs=parallel lexicon='' pronouncer='' judge=parakeet-ctc work=$project/build/voice
threads=$(nproc)
option_names='corpus designs lexicon pronouncer judge work threads'
parse_options "$@"
[[ $designs == parallel || $designs == all ]] || fail "--designs is parallel or all"
data=$work/data installed=/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict
url=${KATHLEEN_URL:-https://github.com/rhasspy/dataset-voice-kathleen/archive/HEAD.tar.gz}

# Prints id, audio and text for each recording.
list_rows() {
    local audio
    if [ -f "$corpus" ]; then
        FOLDER=$(dirname "$(readlink -f "$corpus")") awk -F '\t' -v OFS='\t' \
            'NR > 1 { print $1, ($2 ~ /^\// ? "" : ENVIRON["FOLDER"] "/") $2, $3 }' "$corpus"
        return
    fi
    find "$(readlink -f "$corpus")" -name '*.flac' -o -name '*.wav' -o -name '*.opus' | LC_ALL=C sort |
        while IFS= read -r audio; do
            [ ! -f "${audio%.*}.txt" ] ||
                printf '%s\t%s\t%s\n' "$(basename "${audio%.*}")" "$audio" "$(tr '\t\r\n' ' ' <"${audio%.*}.txt")"
        done
}

# Of 36 sentences, 3 are for the test and 1 for validation.
list_parts() {
    list_rows | awk -v OFS='\t' 'BEGIN { print "part", "id", "audio", "text" }
        { print (NR % 12 == 1 ? "test" : NR % 36 == 2 ? "valid" : "train"), $0 }
        END { exit !NR }' || fail "$corpus: no recordings with their text"
}

# train NAME PRESET [KEY=VALUE...]
train() {
    "$program" train "$2" --train "$data/train.tsv" --valid "$data/valid.tsv" --language en \
        --lexicon "$lexicon" --out "$work/$1" --threads "$threads" "${operands[@]}" "${@:3}" >&2
    [ -z "$pronouncer" ] || ln -sfn "$(readlink -f "$pronouncer")" "$work/$1/pronouncer"
}

# Each of these two fills a folder with ID.wav for each test sentence.
speak() {
    "$program" speak --manifest "$data/test.tsv" --output "$1" --model "$work/$2" --force "${@:3}"
}

espeak() {
    local id text
    mkdir -p "$1"
    tail -n +2 "$data/test.tsv" | while IFS=$'\t' read -r id _ text; do
        espeak-ng -v en-us -w "$1/${id//\//_}.wav" --stdin <<<"$text"
    done
}

# hear NAME [COMMAND...]: the transcripts of what the command says, or else of the recordings.
hear() {
    local manifest=$data/test.tsv
    if [ $# -gt 1 ]; then
        "$2" "$work/speech/$1" "${@:3}" >&2 || return
        manifest=$work/speech/$1/manifest.tsv
        awk -F '\t' -v OFS='\t' '{ file = $1; gsub("/", "_", file) }
            { print $1, (NR == 1 ? "audio" : file ".wav") }' "$data/test.tsv" >"$manifest"
    fi
    "$program" transcribe --model "$judge" --language en --threads "$threads" --manifest "$manifest"
}

# row TITLE NAME [COMMAND...]
row() {
    local heard=$work/heard/${judge//\//_}/$2.tsv
    produce "$heard" hear "${@:2}"
    {
        "$program" score --normalize english "$data/test.tsv" "$heard"
        "$program" score --normalize english --cer "$data/test.tsv" "$heard"
    } | awk -v title="$1" '
        $1 == "WER" { wer = sprintf("%.1f", $2) (NF > 2 ? sprintf(" (%.1f to %.1f)", $5, $7) : "") }
        $1 == "CER" { cer = $2 }
        $5 ~ /^words?:$/ { skipped = $8; added = $10 }
        END { printf "| %s | %s | %.1f | %d | %d |\n", title, wer, cer, skipped, added }'
}

if [ -z "$corpus" ]; then
    corpus=$work/corpus
    unpack "$url" "$corpus"
fi
[ -e "$corpus" ] || fail "$corpus: no such file or folder"
if [ -z "$lexicon" ]; then
    lexicon=$installed
    [ -f "$lexicon" ] || { unpack_packages "$work/lexicon" pocketsphinx-en-us && lexicon=$work/lexicon$installed; }
fi
produce "$data/parts.tsv" list_parts
split_parts "$data"

train parallel voice
if [ "$designs" = all ]; then
    train guided voice-autoregressive
    train unguided voice-autoregressive guide=none
fi
rows=$(
    row 'The recordings' recordings
    row 'Their spectra, through the vocoder' vocoded speak parallel --resynthesize
    row 'Parallel' parallel speak parallel
    row 'Parallel, at speed 1.5' fast speak parallel --speed 1.5
    if [ "$designs" = all ]; then
        row 'Autoregressive' guided speak guided
        row 'Autoregressive, no noise' guided-quiet speak guided --no-noise
        row 'Autoregressive, no guide' unguided speak unguided
        row 'Autoregressive, neither' unguided-quiet speak unguided --no-noise
    fi
    if command -v espeak-ng >/dev/null; then row 'eSpeak NG' espeak espeak; fi
)
echo '| Speech | WER (95% interval) | CER | Skipped | Added or repeated |'
echo '|---|---|---|---|---|'
echo "$rows"
echo "Try it: $program speak -m $work/parallel 'Hello, world.' -o hello.wav" >&2
