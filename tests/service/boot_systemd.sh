#!/bin/sh
# Runs a real systemd as PID 1 of new namespaces, with nothing but this project's units. Needs root.
#   boot_systemd.sh FOLDER CGROUP
# FOLDER/files is laid over an empty root that has the machine's /usr, read-only. CGROUP is an empty
# cgroup (version 2), which is all of the hierarchy that this systemd sees.
set -eu
folder=$1

if [ $$ -ne 1 ]; then
    echo $$ >"$2/cgroup.procs"
    exec unshare --pid --mount --net --uts --ipc --cgroup --fork --kill-child --propagation private "$0" "$folder"
fi

root=$folder/root
mkdir "$root"
mount -t tmpfs -o mode=755 tmpfs "$root"
cd "$root"
mkdir -p dev etc/systemd/system old opt proc root run sys tmp usr var/cache var/log var/tmp
for name in bin lib lib64 sbin; do
    ln -s "usr/$name" "$name"
done
mount --bind -o ro /usr usr
mount -t tmpfs -o ro tmpfs usr/lib/systemd/system-generators
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs dev
for name in null zero full random urandom; do
    cp -a "/dev/$name" dev/
done
chmod 1777 tmp var/tmp
grep '^root:' /etc/passwd >etc/passwd
grep '^root:' /etc/group >etc/group
cp /etc/ld.so.cache etc/
cp -L /etc/os-release etc/
cp -a /etc/alternatives etc/
cp -R "$folder/files/." .

pivot_root . old
umount -l /old
# Within this namespace only. systemd mounts a unit's credentials from a child process.
mount --make-rshared /
exec env -i container=freqnorm-test SYSTEMD_UNIT_PATH=/etc/systemd/system \
    /usr/lib/systemd/systemd --unit=test.target --log-target=journal --show-status=no
