#!/bin/sh
# Lets one Deskhand program make the user namespaces that its sandbox is built from.
# Ubuntu 24.04 and later allow that only to a program whose AppArmor profile says so.
# Usage, as root: apparmor.sh add|remove PROGRAM
set -eu
umask 022

fail() {
  echo "$0: $1" >&2
  exit 1
}

[ $# = 2 ] || fail "usage: apparmor.sh add|remove PROGRAM"
root=${DPKG_ROOT:-} # dpkg sets it when it installs into another system's folder
profiles=$root/etc/apparmor.d
# AppArmor knows a program by its real path.
program=$(realpath --canonicalize-missing -- "$root$2")
program=${program#"$root"}
case $program in
  *[]\"\\*?^@{}[]* | *[[:cntrl:]]*) fail "AppArmor would read $program as a pattern; move the program" ;;
esac
name=$(printf %s "${program#/}" | tr -c 'A-Za-z0-9_-' .)
file=$profiles/$name

# The profile confines nothing. The program's helpers, which are itself started again, keep it.
profile() {
  cat <<EOF
# Written by Deskhand's apparmor.sh. Put your own rules into local/$name.
abi <abi/4.0>,
include <tunables/global>

profile $name "$program" flags=(unconfined) {
  userns,

  include if exists <local/$name>
}
EOF
}

parser() { apparmor_parser --base "$profiles" --skip-cache "$@"; }
is_apparmor_on() { [ -d "$root/sys/kernel/security/apparmor" ]; }

case $1 in
  add)
    [ -f "$root$program" ] || fail "there is no program $program"
    # A profile that an older parser cannot read would make apparmor.service fail at every boot.
    if ! profile | parser --skip-kernel-load >/dev/null 2>&1; then
      echo "Deskhand needs no AppArmor profile on this system."
      exit 0
    fi
    profile >"$file"
    if is_apparmor_on; then parser --replace "$file"; fi
    ;;
  remove)
    [ -e "$file" ] || exit 0
    trap 'rm -f "$file"' EXIT # also if it was not loaded
    if is_apparmor_on; then parser --remove "$file"; fi
    ;;
  *) fail "usage: apparmor.sh add|remove PROGRAM" ;;
esac
