# shellcheck shell=bash
# a report has a user's slice, and the login that kept the host on
# needs:

systemd-run --quiet --unit=login-at-work -p PAMName=login -p User=root -E XDG_SESSION_CLASS=user \
  sh -c 'while :; do :; done'
until loginctl list-sessions | grep -q root; do sleep 0.2; done
status=0
timeout --preserve-status 8 wattle-agent --state-dir /run/reported || status=$?
loginctl terminate-user root
while loginctl list-sessions | grep -q root; do sleep 0.2; done
((status == 0))
wattle report --state-dir /run/reported --by user --csv | grep ',login,root,'
wattle report --state-dir /run/reported --json | grep -A 9 '"kept_on"' | grep '"kind": "login"'
