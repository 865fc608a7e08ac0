#!/bin/sh
# Prints C source that holds the given text files. The files in sql/ become the modules of the standard library. A
# file in cli/ becomes a string named after its path, such as cli_help_topics_txt. Any other file becomes a string with
# only the file's name, such as flamegraph_js.
set -eu

quote() { tr -d '\r' <"$1" | sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/'; }

modules=
for file; do
  case $file in
    sql/*) modules="$modules $file" && continue ;;
    cli/*) name=$file ;;
    *) name=$(basename "$file") ;;
  esac
  echo "const char $(echo "$name" | tr ./- ___)[] = \"\""
  quote "$file"
  echo ';'
done

[ "$modules" ] || exit 0
echo '#include "ext/perfetto/library.h"'
echo 'const Module library_modules[] = {'
for file in $modules; do
  name=${file#sql/}
  printf '{"%s",\n' "$(echo "${name%.sql}" | tr / .)"
  quote "$file"
  echo '},'
done
echo '{0}};'
