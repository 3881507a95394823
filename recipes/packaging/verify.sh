#!/usr/bin/env bash
# Installs HEAD in each of the three ways, in minimal Debian roots, and transcribes with each.
# It needs root, debootstrap, the network and 5 GB, so the tests do not run it.
#
#   verify.sh FOLDER [STEP...]     every step by default; each needs those before it
#
#   bootstrap   makes the minimal root, from $SUITE and $MIRROR if they are set
#   clone       in a copy of it, clones a git URL, runs `make demo`, installs, and makes the packages
#   tests       runs `make test` in that clone
#   tarball     builds and installs the tarball in the same root, with git removed
#   deb         installs the .deb in another copy, without the packages that it only recommends
set -euo pipefail

steps=(bootstrap clone tests tarball deb)
project=$(realpath "$(dirname "$0")/../..")

# Runs the commands on standard input in the root $1. Its mounts and processes end with it.
inside() {
    local name passed=() commands
    for name in CFLAGS MAKEFLAGS {http,https,no}_proxy HF_ENDPOINT HF_HUB_{ETAG,DOWNLOAD}_TIMEOUT; do
        [ -z "${!name-}" ] || passed+=("$name=${!name}")
    done
    commands="mount -t proc proc /proc; mount -t devpts devpts /dev/pts; cd /root; $(cat)"
    unshare --mount --pid --fork --kill-child chroot "$folder/$1" \
        env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
        "${passed[@]}" bash -euxo pipefail -c "$commands" </dev/null
}

copy_minimal_root() {
    rm -rf --one-file-system "${folder:?}/$1"
    cp -a "$folder/minimal" "$folder/$1"
}

# The asr on the path of the root $1 must be the file $2, and must hear the demo's sentence.
expect_transcript() {
    cp "$folder/demo.wav" "$folder/$1/tmp/"
    inside "$1" <<END
        [ "\$(command -v asr)" = $2 ]
        cd /tmp
        asr transcribe -m tiny --beam 1 demo.wav | grep -i 'along the river'
END
}

step_bootstrap() {
    rm -rf --one-file-system "$folder/minimal"
    debootstrap --variant=minbase "${SUITE:-bookworm}" "$folder/minimal" ${MIRROR:+"$MIRROR"}
    # The roots reach the network as this machine does, so they trust what it trusts.
    if [ -d /usr/local/share/ca-certificates ]; then
        cp -rL /usr/local/share/ca-certificates "$folder/minimal/usr/local/share/"
    fi
    echo force-unsafe-io >"$folder/minimal/etc/dpkg/dpkg.cfg.d/disposable"
    inside minimal <<<"apt-get -qq update"
}

step_clone() {
    copy_minimal_root source
    git clone --quiet --bare --no-local "$project" "$folder/source/srv/asr.git"
    inside source <<'END'
        apt-get -qq install --no-install-recommends git make
        git clone file:///srv/asr.git
        cd asr
        make demo | grep -i 'along the river'
        make -s install deb dist
        cd ..
        mv asr moved
END
    cp "$folder"/source/root/moved/build/{demo.wav,asr_*.deb,asr-*.tar.gz} "$folder"
    expect_transcript source /usr/local/bin/asr
    inside source <<<"mv moved asr; make -s -C asr uninstall"
}

step_tests() {
    inside source <<<"cd asr; make test"
}

step_tarball() {
    "$project/recipes/packaging/dist.sh" "$folder/again"
    cmp "$folder"/again/asr-*.tar.gz "$folder"/asr-*.tar.gz
    cp "$folder"/asr-*.tar.gz "$folder/source/tmp/"
    inside source <<'END'
        apt-get -qq purge git
        [ ! -e /usr/local/bin/asr ]
        tar -xf /tmp/asr-*.tar.gz
        make -s -C asr-*/ install
        rm -r asr-*/
END
    expect_transcript source /usr/local/bin/asr
}

step_deb() {
    copy_minimal_root binary
    cp "$folder"/asr_*.deb "$folder/binary/tmp/"
    inside binary <<<"apt-get -qq install --no-install-recommends /tmp/asr_*.deb"
    expect_transcript binary /usr/bin/asr
    inside binary <<'END'
        apt-get -qq purge asr
        [ -z "$(find /usr -name asr -o -name 'asr.*' -o -name _asr -o -name 'libasr.*')" ]
END
}

usage() {
    echo "usage, as root: $0 FOLDER [STEP...], where the steps are ${steps[*]}" >&2
    exit 2
}

if [ $# -lt 1 ] || [ "$(id -u)" != 0 ]; then usage; fi
for step in "${@:2}"; do
    [[ " ${steps[*]} " == *" $step "* ]] || usage
done
mkdir -p -- "$1"
folder=$(realpath -- "$1")
[ $# -eq 1 ] || steps=("${@:2}")
for step in "${steps[@]}"; do
    "step_$step"
    echo "ok $step"
done
