#!/usr/bin/env bash
# Checks the layout in docs/architecture.md. Run it from the project's root.
set -euo pipefail
export LC_ALL=C

# A folder includes only those before it. "families" is every other folder in models/.
layers=(
    src/include src/base
    frontend/audio frontend/features src/text src/store src/comm
    src/kernels src/device src/ops
    src/search models/layers models/weights
    src/decode
    families models/registry
    src/transcript src/data src/score
    src/diarize
    src/transcribe src/plot
    src/align src/edit src/prepare src/synthesize src/train
    src/api
    src/server src/cli
)

# Who may include a family's folder, besides models/registry.
declare -A family_users=(
    [models/vad]="src/transcribe"
    [models/speaker]="src/diarize"
    [models/voice]="src/synthesize src/train/tasks/voice"
    [models/native]="src/train/tasks/recognition" # which trains that family from scratch
)

# The ways in recognise only through asr.h.
ways_in="src/cli src/server"
behind_asr_h="frontend models src/kernels src/device src/ops src/search src/decode src/transcribe
    src/plot src/api src/align src/diarize src/score src/synthesize src/transcript"

# The commands' help lists these.
format_names=src/transcript/formats/names.h

# Jansson and utf8proc serve as the C library does, and have no home.
declare -A home=(
    [sndfile.h]=frontend/audio [soxr.h]=frontend/audio [mpg123.h]=frontend/audio
    [opusfile.h]=frontend/audio [ogg/]=frontend/audio [fftw3.h]=frontend/audio
    [iconv.h]="src/base src/server" [pcre2.h]=src/text [opencc.h]=src/text
    [curl/]=src/store [openssl/]="src/store src/server" [zip.h]=src/store [xxhash.h]="src/store src/cli/files"
    [mpi.h]=src/comm [immintrin.h]=src/kernels [arm_neon.h]=src/kernels
    [cuda_runtime.h]=src/device/cuda [cublas_v2.h]=src/device/cuda
    [wslay/]=src/server [unicode/]="src/transcript src/text/spoken" [expat.h]=src/transcript
    [zlib.h]=src/decode [csv.h]=src/data [png.h]=src/plot [ini.h]=src/train [microhttpd.h]=src/server
)

most_modules=16

mapfile -t sources < <(find src frontend models -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' | sort)
declare -A rank
for i in "${!layers[@]}"; do rank[${layers[i]}]=$i; done

# Whether a path lies in one of the folders.
within() {
    local folder
    for folder in $2; do [[ $1 == "$folder"/* ]] && return; done
    return 1
}

# Sets `layer` to a path's first two folders, and `place` to their rank, which may be empty.
locate() {
    local rest=${1#*/}
    layer=${1%%/*}/${rest%%/*}
    place=${rank[$layer]-}
    [[ $place || $layer != models/* ]] || place=${rank[families]}
}

check_include() {
    local file=$1 included=$2 own own_place
    [[ $included == */* ]] || { [[ $included == asr.h ]] && return; }
    [[ $included == frontend/* || $included == models/* ]] || included=src/$included
    locate "$file"
    own=$layer own_place=$place
    locate "$included"
    if [[ $included == *../* || -z $place ]]; then
        echo "$file: include $2 by its path from a layer"
    elif [[ $layer == "$own" || -z $own_place ]]; then
        return
    elif ((place > own_place)); then
        echo "$file may not include $layer, which comes after $own"
    elif ((place == rank[families])) &&
        ! within "$file" "models/registry ${family_users[$layer]-}"; then
        echo "$file may not include the family $layer"
    elif within "$file" "$ways_in" && within "$included" "$behind_asr_h" &&
        [[ $included != "$format_names" ]]; then
        echo "$file may reach $layer only through asr.h"
    fi
}

check_layers() {
    local file included
    for file in "${sources[@]}"; do
        locate "$file"
        [[ $place ]] || echo "$layer has no place in $0"
    done | uniq
    while IFS=: read -r file included; do
        check_include "$file" "$included"
    done < <(grep -HoP '^#\s*include "\K[^"]+' "${sources[@]}")
}

check_homes() {
    local header file
    for header in "${!home[@]}"; do
        while read -r file; do
            within "$file" "${home[$header]}" || echo "$file: <$header> belongs in ${home[$header]}"
        done < <(grep -lF "#include <$header" "${sources[@]}")
    done
}

check_scheduler() {
    local symbols
    symbols=$(grep -oP '^\s*X\(\K\w+' src/decode/decoder.h | paste -sd '|')
    { grep -rHoP "\b($symbols|HEAD_[A-Z_]+)\b|decode/decoders/" src/transcribe/scheduler || :; } |
        sed 's/:/: the scheduler may name no decoder, and names /'
}

# A module is a source file with its header.
check_sizes() {
    printf '%s\n' "${sources[@]%.*}" | sort -u | sed 's,/[^/]*$,,' | sort | uniq -c |
        awk -v most=$most_modules '$1 > most { print $2 " has " $1 " modules, and may have " most }'
}

# Each level of the kernels fills in the same vector types, and a build takes one side of src/comm.
check_type_names() {
    local closing='^\}\s*\K\w+(?=;)' tagged='^(struct|union|enum) \K\w+(?= \{)'
    local one_line='^typedef (?!(struct|union) (\w+) \g{-1};)(.*\} |[^({]*?[ *(])\K(?!__)\w+(?=;|\)?\(| __attr)'
    grep -HoP "$closing|$tagged|$one_line" "${sources[@]}" |
        grep -vE '^src/(kernels/(x86|arm)/|comm/mpi\.c)' | sort -u |
        awk -F: '{ files[$2] = files[$2] " " $1; count[$2]++ }
            END { for (name in count) if (count[name] > 1) print "type " name " is defined in" files[name] }' |
        sort
}

complaints=$(check_layers && check_homes && check_scheduler && check_sizes && check_type_names)
[[ -z $complaints ]] || { echo "$complaints" >&2 && exit 1; }
