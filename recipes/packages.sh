#!/usr/bin/env bash
# The system packages that the project uses.
#
#   packages.sh check GROUP...     names those that are missing, and fails if any is
#   packages.sh install GROUP...   installs those that are missing, with apt or dnf
#   packages.sh modules GROUP...   prints their pkg-config names
set -euo pipefail

# Groups, the Debian package, and how to tell on any system that it is there.
# What is also in `program` is linked into asr, but not into libasr.
table='
build            make                   command  make
build            gcc                    command  cc
build            libc6-dev              header   stdio.h
build            pkg-config             command  pkg-config
build            libsndfile1-dev        module   sndfile
build            libmpg123-dev          module   libmpg123
build            libopusfile-dev        module   opusfile
build            libogg-dev             module   ogg
build            libsoxr-dev            module   soxr
build            libfftw3-dev           module   fftw3f
build            libjansson-dev         module   jansson
build            libpcre2-dev           module   libpcre2-8
build            libutf8proc-dev        module   libutf8proc
build            libicu-dev             module   icu-uc
build            libicu-dev             module   icu-i18n
build            libcurl4-openssl-dev   module   libcurl
build            libssl-dev             module   libcrypto
build            zlib1g-dev             module   zlib
build            libzip-dev             module   libzip
build            libexpat1-dev          module   expat
build            libpng-dev             module   libpng
build            libxxhash-dev          module   libxxhash
build            libinih-dev            module   inih
build            libopencc-dev          module   opencc
build            libcsv-dev             header   csv.h
build,program    libmicrohttpd-dev      module   libmicrohttpd
build,program    libwslay-dev           header   wslay/wslay.h
demo,test,bench  ca-certificates        file     /etc/ssl/certs/*.crt
demo,test,bench  ffmpeg                 command  ffmpeg
test             curl                   command  curl
demo,test        espeak-ng              command  espeak-ng
test,gpu         libcmocka-dev          module   cmocka
test,bench       pocketsphinx-testdata  file     /usr/share/pocketsphinx/test/data/librivox
demo,test        pocketsphinx-en-us     file     /usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict
test             sctk                   command  sctk
test,dist        git                    command  git
test             mandoc                 command  mandoc
test             zsh                    command  zsh
test             fish                   command  fish
test             bsdutils               command  script
test             chromium               command  chromium
mpi              libopenmpi-dev         module   ompi-c
mpi              openmpi-bin            command  mpirun
deb              dpkg-dev               command  dpkg-shlibdeps
lint             clang-format           command  clang-format
lint             clang-tidy             command  clang-tidy
lint             shellcheck             command  shellcheck
lint             node-typescript        command  tsc
lint,bench,wheel python3-venv           python   ensurepip
npm              npm                    command  npm
fuzz             clang                  command  clang
fuzz             libclang-rt-dev        fuzzer   clang
cross            qemu-user              command  qemu-aarch64
cross            gcc-aarch64-linux-gnu  command  aarch64-linux-gnu-gcc
cross            libc6-dev-arm64-cross  file     /usr/aarch64-linux-gnu/include/stdio.h
cross            libsimde-dev           header   simde/simde-common.h
'

usage() {
    echo "usage: $0 check|install|modules build|program|demo|test|lint|npm|mpi|fuzz|cross|bench|gpu|deb|dist|wheel..." >&2
    exit 2
}

# Prints "package kind name" for each row in any of the groups.
rows_of() {
    local groups package kind name wanted
    while read -r groups package kind name; do
        for wanted in "$@"; do
            if [[ ,$groups, == *,$wanted,* ]]; then
                echo "$package $kind $name"
                break
            fi
        done
    done <<<"$table"
}

is_present() {
    local flags
    read -ra flags <<<"${CPPFLAGS-}"
    case $1 in
    command) command -v "$2" ;;
    module) pkg-config --exists "$2" ;;
    header) cc "${flags[@]}" -E -x c - <<<"#include <$2>" ;;
    fuzzer) "$2" -fsanitize=fuzzer -x c - -o /dev/null <<<"int LLVMFuzzerTestOneInput;" ;;
    file) compgen -G "$2" ;;
    python) python3 -c "import $2" ;;
    esac >/dev/null 2>&1
}

uses_dnf() {
    ! command -v apt-get >/dev/null && command -v dnf >/dev/null
}

# dnf finds a package by what it provides.
name_here() {
    uses_dnf || { echo "$1" && return; }
    case $2 in
    module) echo "pkgconfig($3)" ;;
    command) echo "/usr/bin/$3" ;;
    header) echo "/usr/include/$3" ;;
    *) echo "$1" ;;
    esac
}

find_missing() {
    local package kind name
    missing=()
    while read -r package kind name; do
        is_present "$kind" "$name" || missing+=("$(name_here "$package" "$kind" "$name")")
    done < <(rows_of "$@")
}

check() {
    find_missing "$@"
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "These packages are missing: ${missing[*]}" >&2
    if command -v apt-get >/dev/null || uses_dnf; then
        echo "Install them with: $0 install $*" >&2
    else
        echo "Those are Debian's names; install this system's equivalents." >&2
    fi
    return 1
}

install() {
    find_missing "$@"
    [ ${#missing[@]} -gt 0 ] || return 0
    local tool=apt-get as_root=()
    ! uses_dnf || tool=dnf
    command -v $tool >/dev/null || check "$@"
    if [ "$(id -u)" != 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo here. As root, run: $tool install$(printf ' %q' "${missing[@]}")" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    if uses_dnf; then
        "${as_root[@]}" dnf -q -y --setopt=install_weak_deps=False install "${missing[@]}" >&2
    else
        local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
        # One broken source fails the update, though the others may have all that is needed.
        "${apt[@]}" update >&2 || true
        "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
    fi
    check "$@"
}

[ $# -ge 2 ] || usage
action=$1
shift
for group in "$@"; do
    [[ $group =~ ^(build|program|demo|test|lint|npm|mpi|fuzz|cross|bench|gpu|deb|dist|wheel)$ ]] || usage
done
case $action in
check) check "$@" ;;
install) install "$@" ;;
modules) rows_of "$@" | sed -n 's/^[^ ]* module //p' ;;
*) usage ;;
esac
