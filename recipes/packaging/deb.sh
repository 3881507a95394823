#!/usr/bin/env bash
# For `make deb`: packs the build as version $1 into the folder $2, and prints the package's path.
set -euo pipefail
umask 022

version=$1
folder=$(realpath -m -- "$2")
here=$PWD/recipes/packaging
architecture=$(dpkg --print-architecture)
libdir=usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
# The format demands an address, and the project has none.
maintainer="${DEBFULLNAME:-The asr contributors} <${DEBEMAIL:-nobody@asr.invalid}>"
package=$folder/asr_${version}_$architecture.deb
work=$(mktemp -d)
trap 'rm -rf "$work" "$package.part"' EXIT
root=$work/debian/asr

"$MAKE" -s install DESTDIR="$root" PREFIX=/usr LIBDIR="/$libdir" \
    ZSHDIR=/usr/share/zsh/vendor-completions UNITDIR=/lib/systemd/system
cd "$root"
binaries=("$root/usr/bin/asr" "$root/$libdir/libasr.so.$version")
strip --strip-unneeded --remove-section=.comment "${binaries[@]}"
strip --strip-debug --remove-section=.comment --enable-deterministic-archives "$libdir/libasr.a"
gzip -9n usr/share/man/man1/asr.1
install -D -m 644 "$here/lintian-overrides" usr/share/lintian/overrides/asr

cat usr/share/doc/asr/LICENSE - >usr/share/doc/asr/copyright <<END

These binaries link FFTW, and so fall under the GNU General Public License,
version 2 or later; see /usr/share/common-licenses/GPL-2.
END
gzip -9n >usr/share/doc/asr/changelog.gz <<END
asr ($version) unstable; urgency=medium

  * Build of version $version.

 -- $maintainer  $(date -u -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END

size=$(du -skc --apparent-size lib usr | tail -1 | cut -f1)
mkdir DEBIAN
find lib usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums
echo "libasr ${version%%.*} asr (>= $version)" >DEBIAN/shlibs
echo "activate-noawait ldconfig" >DEBIAN/triggers

# dpkg-shlibdeps expects the layout of a source package.
printf 'Source: asr\n\nPackage: asr\nArchitecture: any\n' >"$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O "${binaries[@]}")
cat >DEBIAN/control <<END
Package: asr
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $size
Depends: ca-certificates, ${depends#shlibs:Depends=}
Recommends: ffmpeg
Section: sound
Priority: optional
Description: speech to text on a CPU
 asr runs Whisper checkpoints as they are published, scores transcripts, and
 trains new recognisers. Models are downloaded when first used. M4A, WebM and
 video need ffmpeg.
 .
 This package has the command, the library and its header.
END

mkdir -p "$folder"
dpkg-deb --root-owner-group --build "$root" "$package.part" >/dev/null
mv "$package.part" "$package"
echo "$package"
