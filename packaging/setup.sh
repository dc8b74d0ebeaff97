#!/bin/sh
# Installs those of the named Debian or Ubuntu packages that are missing, and says which first.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. Their packages would be: $*"
    exit 0
fi

missing=
for package; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing the missing packages:$missing"
as_root=
if [ "$(id -u)" -ne 0 ] && ! as_root=$(command -v sudo); then
    echo "That needs root, and there is no sudo. As root, run: apt-get install$missing" >&2
    exit 1
fi
# The tests start their own servers. Debian would start each on its public port, and fail where it cannot.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
    trap '$as_root rm -f $policy' EXIT
    trap 'exit 130' HUP INT TERM
    printf '#!/bin/sh\nexit 101\n' | $as_root install /dev/stdin $policy
fi
# One unreachable source fails the update, though the others may have all that is needed.
$as_root apt-get update -qq || true
# shellcheck disable=SC2086 # a list of words
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
