#!/usr/bin/env bash
# What each machine of scripts/test-machines runs at each boot, in place of a site's own set-up.
set -euo pipefail
grep -q wattle_test_machine /proc/cmdline || { echo "run scripts/test-machines, not this" >&2 && exit 2; }

modprobe virtio_net
busybox ip address add 10.0.2.15/24 dev eth0
busybox ip link set eth0 up
if [[ ! -e /root/.ssh/authorized_keys ]]; then
  install -D -m 600 /payload/key.pub /root/.ssh/authorized_keys
  # Without PAM these commands are no logins, which would keep the machine on.
  echo 'UsePAM no' >/etc/ssh/sshd_config.d/test.conf
  printf '127.0.0.1 localhost\n10.0.2.2 head node db.example\n' >/etc/hosts
  rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
  echo 'deb [trusted=yes] file:/payload/apt ./' >/etc/apt/sources.list
fi
systemctl start ssh.service
echo 'machine: up'
