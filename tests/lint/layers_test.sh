#!/usr/bin/env bash
# Breaks each rule of layers.sh in a copy of the tree, and requires its complaint.
set -euo pipefail

checker=$PWD/tests/lint/layers.sh
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r src frontend models "$copy"
cd "$copy"
wanted=()

# plant FILE LINE COMPLAINT
plant() {
    mkdir -p "${1%/*}"
    printf '%b\n' "$2" >>"$1"
    wanted+=("$3")
}

plant src/base/x.c '#include "text/words.h"' 'src/base/x.c may not include src/text'
plant src/device/x.c '#include "ops/ops.h"' 'src/device/x.c may not include src/ops'
plant src/device/cuda/x.cu '#include "search/search.h"' 'x.cu may not include src/search'
plant src/ops/x.c '#include "search/search.h"' 'src/ops/x.c may not include src/search'
plant src/ops/x.c '#include "../search/search.h"' 'include ../search/search.h by its path'
plant models/new/x.c '#include "models/vad/vad.h"' 'models/new/x.c may not include the family'
plant src/train/x.c '#include "models/whisper/whisper.h"' 'x.c may not include the family models/whisper'
plant src/train/x.c '#include "models/native/native.h"' 'x.c may not include the family models/native'
plant src/cli/x.c '#include "decode/model.h"' 'src/cli/x.c may reach src/decode only'
plant src/cli/x.c '#include "transcript/layout.h"' 'src/cli/x.c may reach src/transcript only'
plant src/server/x.c '#include "transcript/layout.h"' 'src/server/x.c may reach src/transcript only'
plant src/server/x.c '#include "models/registry/registry.h"' 'src/server/x.c may reach models/registry'
plant src/new/x.c '' 'src/new has no place'
plant src/text/x.c '#include <zip.h>' '<zip.h> belongs in src/store'
plant src/transcribe/scheduler/x.c 'f(&joint_decoder);' 'names joint_decoder'
plant src/transcribe/scheduler/x.c '#include "decode/decoders/x.h"' 'names decode/decoders/'
plant src/text/x.c 'typedef struct {\n} Tensor;' 'type Tensor is defined in'
plant src/text/x.c 'typedef enum { A } Arena;' 'type Arena is defined in'
plant src/text/x.c 'typedef void Backward(void);' 'type Backward is defined in'
plant src/text/x.c 'struct Device {' 'type Device is defined in'
for i in {1..17}; do plant "src/text/many/$i.c" '' 'src/text/many has 17 modules'; done

if output=$("$checker" 2>&1); then echo "layers.sh passed a broken tree" >&2 && exit 1; fi
for complaint in "${wanted[@]}"; do
    [[ $output == *"$complaint"* ]] || { echo "layers.sh did not say: $complaint" >&2 && exit 1; }
done
