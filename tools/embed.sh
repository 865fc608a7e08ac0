#!/bin/sh
# Prints C source that holds the given text files. Those in sql/ become the modules of the standard library, and any
# other, such as flamegraph.js, a string called flamegraph_js.
set -eu

quote() { tr -d '\r' <"$1" | sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/'; }

echo '#include "ext/perfetto/library.h"'
for file; do
  [ "${file#sql/}" = "$file" ] || continue
  echo "const char $(basename "$file" | tr . _)[] ="
  quote "$file"
  echo ';'
done

echo 'const Module library_modules[] = {'
for file; do
  name=${file#sql/}
  [ "$name" != "$file" ] || continue
  printf '{"%s",\n' "$(echo "${name%.sql}" | tr / .)"
  quote "$file"
  echo '},'
done
echo '{0}};'
