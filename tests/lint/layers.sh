#!/usr/bin/env bash
# A folder includes only the folders before it, and each outside library has one home.
set -euo pipefail

layers=(src/include src/base frontend src/text src/store src/comm src/kernels src/search src/score
    src/data src/device src/ops models src/transcribe src/train src/api src/formats src/server src/cli)
# These recognise only through asr.h.
declare -A may_include=([src/formats]=" base text formats " [src/server]=" base formats server "
    [src/cli]=" base store comm data score text train formats server cli ")
declare -A home=([sndfile.h]=frontend [soxr.h]=frontend [mpg123.h]=frontend
    [opusfile.h]=frontend [ogg/]=frontend [fftw3.h]=frontend [pcre2.h]=src/text
    [curl/]=src/store [openssl/]=src/store [immintrin.h]=src/kernels [arm_neon.h]=src/kernels
    [csv.h]=src/data [zlib.h]=src/transcribe [jansson.h]=src/base
    [png.h]=src/transcribe [ini.h]=src/train [opencc.h]=src/text [microhttpd.h]=src/server
    [zip.h]=src/store [mpi.h]=src/comm [cuda_runtime.h]=src/device/cuda [cublas_v2.h]=src/device/cuda)
status=0

complain() {
    echo "$1" >&2
    status=1
}

allowed=" "
for layer in "${layers[@]}"; do
    allowed+="${layer#src/} "
    allowed=${may_include[$layer]-$allowed}
    while IFS=: read -r file included; do
        [[ $allowed == *" $included "* ]] || complain "$file may not include $included/"
    done < <(grep -rHoP '^#include "\K[a-z]+(?=/)' "$layer")
done

for header in "${!home[@]}"; do
    while read -r file; do
        [[ $file == "${home[$header]}"/* ]] || complain "$file: <$header> belongs in ${home[$header]}"
    done < <(grep -rlF "#include <$header" src frontend models)
done

for folder in src/*/; do
    [[ " ${layers[*]} " == *" ${folder%/} "* ]] || complain "$folder has no place in $0"
done
exit "$status"
