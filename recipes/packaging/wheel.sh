#!/usr/bin/env bash
# For `make wheel`: with its tools in the folder $1, writes a wheel that holds the libraries that it
# needs into the folder $2, and prints its path.
set -euo pipefail

tools=$(realpath -m -- "$1")
folder=$(realpath -m -- "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
export PATH=$tools/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1
pip install --quiet 'auditwheel>=6.3,<7' 'patchelf>=0.17,<0.18'
pip wheel --quiet --no-deps --wheel-dir "$work/plain" .
auditwheel repair --wheel-dir "$work/whole" "$work"/plain/*.whl 2>"$work/log" ||
    { cat "$work/log" >&2 && exit 1; }
mkdir -p "$folder"
mv "$work"/whole/*.whl "$work"
wheel=$(basename "$work"/*.whl)
mv "$work/$wheel" "$folder"
echo "$folder/$wheel"
