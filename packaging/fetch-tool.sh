#!/bin/sh
# Installs conda-forge packages in COMMAND.env, and writes COMMAND, which runs one of their programs.
# Usage: fetch-tool.sh COMMAND PROGRAM_PATTERN PACKAGE...
set -eu

command=$1 pattern=$2
shift 2

if ! command -v micromamba >/dev/null; then
    echo "Fetching $* from conda-forge needs micromamba; see docs/building.md." >&2
    exit 1
fi
echo "Installing $* from conda-forge into $command.env"
rm -rf "$command.env"
micromamba create --yes --prefix "$command.env" --override-channels --channel conda-forge "$@"
program=$(find "$command.env/bin" -name "$pattern" | grep -m 1 .)

# A compiler must use the system's C library and headers, as the libraries that are linked do, and not conda's.
triplet=$(uname -m)-linux-gnu
case $program in
*-gcc) options="--sysroot=/ -idirafter /usr/include/$triplet -B/usr/lib/$triplet" ;;
*/clang-[0-9]*) options="--no-default-config --sysroot=/ --target=$triplet" ;;
*/clang-tidy) options="--extra-arg=--sysroot=/ --extra-arg=--target=$triplet" ;;
*) options= ;;
esac
printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$program" "$options" >"$command"
chmod +x "$command"
