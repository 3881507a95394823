# shellcheck shell=bash
# What the recipes that fine-tune share. The caller sets `work`, `name`, `model` and `threads`.

# unpack_packages FOLDER PACKAGE...: Debian's packages, as a new folder. Unlike an installation, this
# needs no root, and keeps the files under /usr/share/doc that slim systems drop.
unpack_packages() {
    local folder=$1 package
    shift
    [ ! -d "$folder" ] || return 0
    command -v apt-get >/dev/null ||
        fail "there is no apt-get here; unpack Debian's $* in a folder, and name it with --corpus"
    echo "Downloading $*" >&2
    mkdir -p "$folder.download" "$folder.partial"
    (cd "$folder.download" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@") ||
        fail "cannot download $*; run 'apt-get update' as root, and then this again"
    for package in "$folder.download"/*.deb; do dpkg-deb -x "$package" "$folder.partial"; done
    mv "$folder.partial" "$folder"
    rm -r "$folder.download"
}

# select_part train|valid|test FILE: a manifest, from a table whose first column names each row's part.
# A row whose text or translation is also held out, in any case and punctuation, is not trained on.
select_part() {
    LC_ALL=C awk -F '\t' -v part="$1" '
        function plain(text, i) {
            text = tolower(text)
            for (i in capitals) gsub(capitals[i], smalls[i], text)
            gsub(/[[:punct:] ]|\342\200./, "", text) # curly quotes, dashes and dots too
            return text
        }
        BEGIN {
            split("Á Č Ď É Ě Í Ň Ó Ř Š Ť Ú Ů Ý Ž", capitals, " ")
            split("á č ď é ě í ň ó ř š ť ú ů ý ž", smalls, " ")
        }
        FNR == 1 { for (i = 2; i <= NF; i++) if ($i == "text" || $i == "translation") worded[i] }
        NR == FNR {
            if (FNR > 1 && $1 != "train") for (i in worded) if ($i != "") held[i, plain($i)]
            next
        }
        FNR > 1 && $1 != part { next }
        FNR > 1 && part == "train" { for (i in worded) if ((i, plain($i)) in held) next }
        { print substr($0, length($1) + 2) }' "$2" "$2"
}

# split_parts FOLDER: makes train.tsv, valid.tsv and test.tsv from the parts.tsv there.
split_parts() {
    local part
    for part in train valid test; do
        produce "$1/$part.tsv" select_part "$part" "$1/parts.tsv"
    done
}

# choose stock|adapted: sets `chosen` to that model, and `results` to the folder of its transcripts.
choose() {
    chosen=${work:?}/${name:?} results=$work/$name
    if [ "$1" = stock ]; then
        chosen=${model:?} results=$work/stock/${model//\//_}
    fi
}

# decode stock|adapted LABEL MANIFEST [OPTION...]: sets `heard` to the file of its transcripts.
decode() {
    choose "$1"
    heard=$results/$2.tsv
    produce "$heard" "${program:?}" transcribe --model "$chosen" --threads "${threads:?}" \
        --manifest "$3" "${@:4}"
}

# wer_cell REF HYP [OPTION...]: a cell of a table, with the WER.
wer_cell() {
    "$program" score "$@" | awk '$1 == "WER" { printf " %.1f |", $2 }'
}
