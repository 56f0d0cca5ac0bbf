#!/bin/sh
# Installs the program, its menu entry, its icon, its shell completions and the script for AppArmor.
# Usage: install.sh PROGRAM PREFIX [DESTDIR]
set -eu
umask 022
here=$(dirname "$0")
program=$1 prefix=$2
into=${3:-}$prefix

# put MODE NAME takes the file from standard input. It replaces, and so never writes into, a running program.
put() {
  mkdir -p "$(dirname "$into/$2")"
  cat >"$into/$2.new"
  chmod "$1" "$into/$2.new"
  mv -f "$into/$2.new" "$into/$2"
}

put 755 bin/deskhand <"$program"
put 755 share/deskhand/apparmor.sh <"$here/apparmor.sh"
put 644 share/icons/hicolor/scalable/apps/deskhand.svg <"$here/../../assets/icon.svg"
# The desktop's PATH may lack the prefix.
{ grep -v '^Exec=' "$here/deskhand.desktop"; printf 'Exec="%s/bin/deskhand"\n' "$prefix"; } | put 644 share/applications/deskhand.desktop
for entry in bash:bash-completion/completions/deskhand zsh:zsh/site-functions/_deskhand fish:fish/vendor_completions.d/deskhand.fish; do
  script=$("$program" completion "${entry%%:*}")
  printf '%s\n' "$script" | put 644 "share/${entry#*:}"
done
