#!/bin/sh
# Turns a staged installation into a Debian package.   build.sh STAGE VERSION OUTPUT_FOLDER
# STAGE ends in debian/freqnorm, where dpkg-shlibdeps expects it.
set -eu
umask 022

stage=$1 version=$2 output=$3
here=$(dirname "$0")
docs=$stage/usr/share/doc/freqnorm
maintainer="${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>"
date=$(date -Ru ${SOURCE_DATE_EPOCH:+-d "@$SOURCE_DATE_EPOCH"})

command -v dpkg-shlibdeps >/dev/null || { echo "make deb needs the package dpkg-dev" >&2 && exit 1; }

strip --remove-section=.comment "$stage"/usr/bin/*
strip --remove-section=.comment --strip-unneeded "$stage"/usr/lib/*/libfreqnorm.so.*
{ cat "$docs/NOTICE.md" && echo && cat "$docs/LICENSE"; } >"$docs/copyright"
printf 'freqnorm (%s) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$date" >"$docs/changelog"
gzip -9n "$docs/changelog" "$stage"/usr/share/man/man1/*.1
chmod -R u=rwX,go=rX,a-s "$stage"

install -D -t "$stage/DEBIAN" "$here/postinst" "$here/prerm" "$here/postrm"
echo /etc/freqnorm/freqnormd.json >"$stage/DEBIAN/conffiles"
echo "activate-noawait ldconfig" >"$stage/DEBIAN/triggers"
soname=$(basename "$stage"/usr/lib/*/libfreqnorm.so.*)
echo "libfreqnorm ${soname##*.} freqnorm (>= $version)" >"$stage/DEBIAN/shlibs"
(cd "$stage" && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)

sed "s/^Maintainer:/& $maintainer/" "$here/control" >"$stage/../control"
cp "$docs/changelog.gz" "$stage/.." && gunzip "$stage/../changelog.gz"
# cuFFT is opened at run time, which dpkg-shlibdeps cannot see. Debian calls it libcufftN; NVIDIA's own
# packages provide libcufft.so.N.
cufft=$(grep -aoE 'libcufft\.so\.[0-9]+' "$stage/usr/bin/freqnormd" | head -n 1)
(
    cd "$stage/../.."
    dpkg-shlibdeps debian/freqnorm/usr/bin/* debian/freqnorm/usr/lib/*/libfreqnorm.so.*
    dpkg-gencontrol -Pdebian/freqnorm -Vcuda:Recommends="${cufft:+$cufft | libcufft${cufft##*.}}"
)
dpkg-deb --root-owner-group --build "$stage" "$output"
