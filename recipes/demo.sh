#!/usr/bin/env bash
# Transcribes $AUDIO, or else a synthesised sentence, with the program in the build folder $1.
set -euo pipefail

build=${1:-build}
audio=${AUDIO-}
# The default model would first download 2.5 GB.
model=${ASR_MODEL:-base}
if [ -z "$audio" ]; then
    sentence="The morning train was late again, so we walked along the river and talked about the weather."
    audio=$build/demo.wav
    espeak-ng -v en-us -s 150 -w "$audio" "$sentence"
    echo "Synthesised: $sentence" >&2
fi
echo "Running: $build/asr transcribe -m $model $audio" >&2
exec "$build/asr" transcribe -m "$model" -- "$audio"
