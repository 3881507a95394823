# shellcheck shell=bash
# What the recipes share. A stage whose result exists is passed over, and a result gets its name
# only once it is whole, so running a recipe again finishes it.

project=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

fail() {
    echo "$0: $*" >&2
    exit 1
}

# $ASR_PROGRAM, else this checkout's build, else the installed asr.
program=${ASR_PROGRAM:-$project/build/asr}
if [ -z "${ASR_PROGRAM:-}" ] && [ ! -x "$program" ]; then
    program=$(command -v asr) || fail "asr is neither built nor installed; run 'make' in $project"
fi

# The comment at the top of the calling script.
print_help() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# Takes "--NAME VALUE" for each variable named in $option_names, and leaves the rest in `operands`.
parse_options() {
    operands=()
    while [ $# -gt 0 ]; do
        if [ "$1" = -h ] || [ "$1" = --help ]; then
            print_help
            exit
        elif [[ $1 != -* ]]; then
            operands+=("$1")
        elif [[ " ${option_names:?} " == *" ${1#--} "* && $# -ge 2 ]]; then
            printf -v "${1#--}" %s "$2"
            shift
        else
            echo "$0: $1: no such option, or it lacks its value; see --help" >&2
            exit 2
        fi
        shift
    done
}

# produce FILE COMMAND...: keeps the command's output as the file, unless that exists.
produce() {
    local file=$1
    shift
    [ ! -e "$file" ] || return 0
    mkdir -p "$(dirname "$file")"
    "$@" >"$file.partial" || return
    mv "$file.partial" "$file"
}

# Answers a manifest with a text model. A row whose answer is refused, as a loop is, stays empty.
answer_all() {
    local program=$1 manifest=$2 answers
    shift 2
    answers=$("$program" generate --manifest "$manifest" "$@") || { [ $? = 1 ] && [ -n "$answers" ]; } || return
    awk -F '\t' -v OFS='\t' 'NR == FNR { text[$1] = $2; next } { print $1, text[$1] }' \
        - "$manifest" <<<"$answers"
}

# Sets `audio` to the recording that has this path and some extension.
find_audio() {
    for audio in "$1".{flac,wav,sph,opus}; do [ ! -f "$audio" ] || return 0; done
    fail "$1: there is no such .flac, .wav, .sph or .opus file"
}

# unpack URL FOLDER: downloads a .tar.gz archive, resuming if it was begun, into a new folder.
unpack() {
    local url=$1 folder=$2
    [ ! -d "$folder" ] || return 0
    echo "Downloading $url" >&2
    mkdir -p "$folder.partial"
    if [ ! -e "$folder.tar.gz" ]; then
        curl --fail --location --retry 3 --continue-at - --output "$folder.download" "$url" ||
            fail "cannot download $url; if you have the corpus, name its folder with --corpus"
        mv "$folder.download" "$folder.tar.gz"
    fi
    tar -xzf "$folder.tar.gz" -C "$folder.partial" --strip-components=1 ||
        fail "cannot unpack $folder.tar.gz; if it is damaged, delete it and run this again"
    mv "$folder.partial" "$folder"
    rm "$folder.tar.gz"
}
