#!/bin/bash
# Turns a Rocky Linux 8.10 cloud image into the default guest, from prebuilt packages alone.
# Run as root inside the guest; it takes effect at the next boot.
set -euo pipefail

LUSTRE=2.15.8
KERNEL=4.18.0-553.82.1.el8_lustre
# ldiskfs needs the vendor's build of e2fsprogs.
E2FSPROGS=1.47.1.wc2
VENDOR=https://downloads.whamcloud.com/public

# The vendor's packages are unsigned: dnf checks each against the checksum in the repository's
# index, which comes over HTTPS. The priority puts them before Rocky's own kernel and e2fsprogs.
cat >/etc/yum.repos.d/iorig.repo <<END
[lustre-server]
name=Lustre $LUSTRE server
baseurl=$VENDOR/lustre/lustre-$LUSTRE/el8.10/server/
gpgcheck=0
priority=1

[lustre-e2fsprogs]
name=e2fsprogs for Lustre
baseurl=$VENDOR/e2fsprogs/$E2FSPROGS/el8/
gpgcheck=0
priority=1

[docker-ce]
name=Docker Engine
baseurl=https://download.docker.com/linux/rhel/8/x86_64/stable/
gpgcheck=1
gpgkey=https://download.docker.com/linux/rhel/gpg
END

dnf -y --best --setopt=install_weak_deps=False install e2fsprogs \
    "kernel-$KERNEL" "kernel-core-$KERNEL" "kernel-modules-$KERNEL"
dnf -y --setopt=install_weak_deps=False --enablerepo=powertools --allowerasing install \
    lustre kmod-lustre kmod-lustre-osd-ldiskfs lustre-osd-ldiskfs-mount \
    docker-ce docker-ce-cli containerd.io

depmod "$KERNEL.x86_64"
modinfo -k "$KERNEL.x86_64" lustre osd_ldiskfs >/dev/null
grubby --set-default "/boot/vmlinuz-$KERNEL.x86_64"
echo 'exclude=kernel*' >>/etc/dnf/dnf.conf

sed -i 's/^SELINUX=.*/SELINUX=disabled/' /etc/selinux/config
systemctl enable docker
systemctl mask dnf-makecache.timer kdump.service
echo 'datasource_list: [NoCloud, None]' >/etc/cloud/cloud.cfg.d/99-iorig.cfg
dnf clean all
