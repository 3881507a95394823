# shellcheck shell=bash
# The download and prepare stages for Asterisk's prompts, which have the same ids in every language.

# The most bytes of a prompt: 29 s at 8 kHz.
longest=464000

# list_prompts FILE: "ID TEXT" rows in order, from "ID: TEXT" lines. What is in brackets is not spoken.
# Letters and digits are left out, since there is nothing in them to translate.
list_prompts() {
    gzip -dc "$1" | LC_ALL=C awk '
        /^;/ || /^(letters|phonetic|digits)\// || !match($0, /^[^ ]+: /) { next }
        {
            id = substr($0, 1, RLENGTH - 2); text = substr($0, RLENGTH + 1)
            gsub(/\[[^]]*\]|\([^)]*\)|<[^>]*>|\.\.\./, " ", text)
            gsub(/[ \t\r]+/, " ", text); gsub(/^ | $/, "", text)
            if (text ~ /[A-Za-z]/) print id "\t" text
        }' | LC_ALL=C sort -u -t $'\t' -k 1,1
}

# Of each ten ids, two are for the test and one for validation.
list_parts() {
    local english=$1/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz
    local voices=("$1/usr/share/asterisk/sounds/$2"_*) id text audio number=0
    local -A parts=([0]=test [5]=test [3]=valid)
    [ -f "$english" ] || fail "$english is missing; it is in asterisk-core-sounds-en"
    [ -d "${voices[0]}" ] || fail "${voices[0]} is missing; it is in asterisk-core-sounds-$2-wav"
    printf 'part\tid\taudio\ttranslation\tlanguage\n'
    while IFS=$'\t' read -r id text; do
        audio=${voices[0]}/$id.wav
        [[ -f $audio && $(stat -L -c %s "$audio") -le $longest ]] || continue
        printf '%s\t%s\t%s\t%s\t%s\n' "${parts[$((number % 10))]:-train}" "$id" "$audio" "$text" "$2"
        number=$((number + 1))
    done < <(list_prompts "$english")
}

# prepare_data CORPUS WORK LANGUAGE: leaves train.tsv, valid.tsv and test.tsv in WORK/data.
# CORPUS may be empty.
prepare_data() {
    local corpus=$1 data=$2/data
    if [ -z "$corpus" ] && [ ! -e "$data/parts.tsv" ]; then
        corpus=$2/corpus
        unpack_packages "$corpus" asterisk-core-sounds-en "asterisk-core-sounds-$3-wav"
    fi
    produce "$data/parts.tsv" list_parts "$(realpath -m -- "${corpus:-.}")" "$3"
    split_parts "$data"
}
