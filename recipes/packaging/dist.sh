#!/usr/bin/env bash
# Writes the last commit as a tarball in the folder $1, and prints its path. A commit always gives
# the same bytes.
set -euo pipefail

folder=$(realpath -m -- "${1:?usage: $0 FOLDER}")
cd "$(dirname "$0")/../.."
if [ ! -e .git ]; then
    echo "The tarball is made from a git clone, and $PWD is not one." >&2
    exit 1
fi
recipes/packages.sh check dist
git diff --quiet HEAD || echo "Uncommitted changes are left out of the tarball." >&2

name=asr-$(git show HEAD:src/include/asr.h | sed -n 's/^#define ASR_VERSION "\(.*\)"/\1/p')
tarball=$folder/$name.tar.gz
mkdir -p "$folder"
trap 'rm -f "$tarball.part"' EXIT
# These settings of the user's would otherwise change the archive.
git -c tar.umask=022 -c core.autocrlf=false -c core.eol=lf -c core.attributesFile=/dev/null \
    archive --prefix="$name/" HEAD | GZIP='' gzip -9n >"$tarball.part"
mv "$tarball.part" "$tarball"
echo "$tarball"
