#!/usr/bin/env bash
# Trains the built-in speech detector: download, prepare, train. It needs Debian's apt.
#
# usage: run.sh [--corpus FOLDER] [--work FOLDER]
#
#   --corpus    the folder of a LibriSpeech set (default: download train-clean-5)
#   --work      for everything that this writes (default build/speech-detector)
#
# Run it again to resume. Then copy WORK/run/weights.f32 to models/vad, and build.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=recipes/common.sh
source "$here/../common.sh"

corpus='' work=$project/build/speech-detector
option_names='corpus work'
parse_options "$@"

# Unpacks a package without installing it.
fetch() {
    [ ! -d "$work/$1" ] || return 0
    mkdir -p "$work/$1.partial"
    (cd "$work/$1.partial" && apt-get download "$1" && dpkg-deb -x ./*.deb . && rm ./*.deb) >&2 ||
        fail "cannot download the package $1"
    mv "$work/$1.partial" "$work/$1"
}

# list_files KIND GROUP FOLDER PATHS [EXCEPT]: the last two are regular expressions.
list_files() {
    (cd "$3" && find . -type f) | LC_ALL=C sort | KIND=$1 GROUP=$2 FOLDER=$3 awk -v paths="$4" -v except="${5:-^$}" '
        /\.(flac|mp3|oga|ogg|opus|wav)$/ && $0 ~ paths && $0 !~ except {
            print ENVIRON["KIND"] "\t" ENVIRON["GROUP"] "\t" ENVIRON["FOLDER"] substr($0, 2) }'
}

list_sounds() {
    local kind group package paths except
    if [ -z "$corpus" ]; then
        corpus=$work/librispeech
        unpack "${OPENSLR_URL:-https://www.openslr.org/resources}/31/train-clean-5.tar.gz" "$corpus"
    fi
    # Two groups, so that it is drawn twice as often as the others.
    list_files speech read "$corpus" '[02468]\\.'
    list_files speech read-too "$corpus" '[13579]\\.'
    while IFS=$'\t' read -r kind group package paths except; do
        fetch "$package"
        list_files "$kind" "$group" "$work/$package" "$paths" "$except"
    done < <(tail -n +2 "$here/sources.tsv")
}

produce "$work/sounds.tsv" list_sounds
make -s -C "$project" build/train-detector
"$project/build/train-detector" "$work/sounds.tsv" "$work/run"
