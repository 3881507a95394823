# shellcheck shell=bash
# The download and prepare stages for LibriSpeech. The caller sets `corpus`, which may be empty, and `work`.

mirror=${OPENSLR_URL:-https://www.openslr.org/resources}

# Sets `folder` to where a set's speakers are.
find_set() {
    folder=${corpus:-}/$1
    if [ -z "$corpus" ]; then
        local resource=12
        [[ $1 != train-clean-5 && $1 != dev-clean-2 ]] || resource=31 # Mini LibriSpeech
        unpack "$mirror/$resource/$1.tar.gz" "${work:?}/corpus/$1"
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
