#!/usr/bin/env bash
# Scores transcripts: recipes/score.sh [OPTIONS] REF HYP [HYP2], with the options of `asr score`.
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

exec "$program" score "$@"
