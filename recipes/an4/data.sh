# shellcheck shell=bash
# The download and prepare stages for AN4.

url=${AN4_URL:-https://github.com/cmusphinx/an4/archive/refs/heads/master.tar.gz}

# list_utterances CORPUS train|test: a manifest's rows, from lines of "<s> TEXT </s> (ID)".
list_utterances() {
    local list=$1/etc/an4_$2 path line id text audio=''
    for path in "$list".{fileids,transcription}; do
        [ -f "$path" ] || fail "$path is missing, so $1 is not AN4's folder"
    done
    while IFS=$'\t' read -r path line; do
        id=${path##*/}
        [[ $line == *"($id)" ]] || fail "$list.transcription has no line for $id in its place"
        text=${line%"($id)"} text=${text#<s>} text=${text%</s>*}
        find_audio "$1/wav/$path"
        path=${path%/*}
        printf '%s\t%s\t%s\t%s\n' "$id" "$audio" "$text" "${path##*/}"
    done < <(paste "$list.fileids" "$list.transcription" | tr -d '\r')
}

# Every ninth training speaker is for validation, which makes two women and six men.
write_manifest() {
    printf 'id\taudio\ttext\tspeaker\n'
    if [ "$2" = test ]; then
        list_utterances "$1" test
    else
        list_utterances "$1" train | LC_ALL=C sort -s -t $'\t' -k 4,4 | awk -F '\t' -v part="$2" '
            $4 != last { last = $4; speakers++ }
            (speakers % 9 == 5) == (part == "valid")'
    fi
}

# prepare_data CORPUS WORK: leaves train.tsv, valid.tsv and test.tsv in WORK/data. CORPUS may be empty.
prepare_data() {
    local corpus=$1 work=$2 part
    if [ -z "$corpus" ] && [ ! -e "$work/data/test.tsv" ]; then
        corpus=$work/corpus
        unpack "$url" "$corpus"
    fi
    for part in train valid test; do
        produce "$work/data/$part.tsv" write_manifest "$(realpath -m -- "${corpus:-.}")" "$part"
    done
}
