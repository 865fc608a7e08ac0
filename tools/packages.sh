#!/bin/sh
# Installs what is missing for the named purposes. Tests that need perf or a peer are skipped without it.
# On Debian and Ubuntu it uses apt; elsewhere it lists what to install. --list PURPOSE only prints the names.
set -eu

packages_for() {
  case $1 in
    build) echo gcc libc6-dev make sqlite3 libsqlite3-dev libelf-dev libdw-dev libdebuginfod-dev libzstd-dev liblzma-dev zlib1g-dev libxxhash-dev libiberty-dev ;;
    disassemblers) for package in libzydis-dev libcapstone-dev; do if apt-cache show $package >/dev/null 2>&1; then echo $package; fi; done ;;
    syscalls) echo libseccomp2 ;;
    regex) echo libpcre2-8-0 ;;
    test) echo python3 python3-pytest python3-pytest-xdist g++ binutils lld zstd xz-utils libseccomp2 libpcre2-8-0 "$(packages_for disassemblers)" ;;
    peers) echo chromium python3-pandas zsh man-db clang llvm golang-go mold strace dwz gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user ;;
    packaging) echo ccache git python3-pip python3-setuptools python3-wheel python3-pandas ;;
    bindings) echo golang-go golang-github-mattn-go-sqlite3-dev cargo librust-rusqlite-dev default-jdk-headless libxerial-sqlite-jdbc-java r-cran-rsqlite ;;
    fleet) echo clickhouse-server clickhouse-client ;;
    fuzz) echo clang llvm libclang-rt-dev ;;
    lint) echo clang-format clang-tidy flake8 mypy shellcheck ;;
    perf) if apt-cache show linux-perf >/dev/null 2>&1; then echo linux-perf; else echo linux-tools-generic; fi ;;
    *) echo "usage: $0 build|disassemblers|syscalls|regex|test|lint|perf|peers|packaging|bindings|fleet|fuzz..." >&2; exit 2 ;;
  esac
}

if [ "${1-}" = --list ]; then
  packages_for "$2"
  exit
fi

wanted=
for purpose; do wanted="$wanted $(packages_for "$purpose")"; done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "perfsql needs your system's equivalents of these Debian packages:$wanted"
  exit 0
fi

missing=
for package in $wanted; do
  [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
as_root apt-get update -qq
# shellcheck disable=SC2086 # a list of names
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
