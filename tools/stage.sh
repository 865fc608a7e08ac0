#!/bin/sh
# Builds perfsql, and puts what a Python or Node package carries in the given folder.
set -eu
folder=$(realpath -m "$1")
cd "$(dirname "$0")/.."

if ! make -s -j"$(nproc)" >&2; then
  echo "perfsql: the build failed. It needs these Debian packages, or your system's equivalents:" >&2
  echo "  apt-get install $(tools/packages.sh --list build)" >&2
  exit 1
fi
install -D -s -m 644 build/perfsql.so "$folder/perfsql.so"
install -D -s -m 755 build/bin/perfsql "$folder/bin/perfsql"
install -D -m 644 -t "$folder/licenses" licenses/*
install -m 644 LICENSE "$folder"
