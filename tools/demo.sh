#!/bin/bash
# Shows the profile in $PERF_DATA, or takes a tour of the bundled recordings.
set -euo pipefail

PATH=$PWD/bin:$PATH
picture=build/flamegraph.svg

# Prints a heading and a command as it would be typed, and then runs the command.
show() {
  local heading=$1 word line=''
  shift
  for word; do
    [[ $word =~ ^[[:alnum:]./=,_-]+$ ]] || word="'${word//\'/\'\\\'\'}'"
    line+=" $word"
  done
  printf '\n== %s\n$%s\n' "$heading" "$line"
  "$@"
}

# A profile without samples, as from perf stat, has no flame graph. The command says so.
show_flame_graph() {
  if show 'A flame graph' perfsql flamegraph -i "$1" -o "$picture"; then
    echo "Open $picture in a browser to zoom and search."
  fi
}

show_own_profile() {
  show 'The functions that cost the most' perfsql report -i "$PERF_DATA" -n 15
  show 'The busiest threads' perfsql threads -i "$PERF_DATA" -n 10
  show 'Reasons to distrust the numbers' perfsql health -i "$PERF_DATA"
  show_flame_graph "$PERF_DATA"
}

show_tour() {
  local before=examples/recorded/before.db after=examples/recorded/after.db
  echo 'A small server, examples/shop.c, answers most requests at once, but a few take a hundred times as long. Why?'
  show 'Where the CPU time goes' perfsql report -i $before -n 3
  show 'The hot line' perfsql source find_item -i $before --source examples
  show 'What the slowest request in the log was waiting for, in SQL' perfsql $before --readonly=1 -header -column \
    '.import --csv examples/recorded/before.csv request' '
  SELECT thread.name AS thread, path.state, round(sum(path.dur) / 1e6, 1) AS ms
  FROM (SELECT tid + 0 AS tid, start_ns + 0 AS ts, max(dur_ns + 0) AS dur FROM request) AS slowest,
       perf_critical_path(perf_utid(slowest.tid, slowest.ts), slowest.ts, slowest.dur) AS path
  JOIN thread USING (utid) GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 2'
  show 'What the fix changed' perfsql diff $before $after -n 2
  show_flame_graph $before
  printf '\n%s\n' 'docs/tutorial.md takes you through these steps, from recording the program to proving the fix.'
}

if [[ ${PERF_DATA:-} ]]; then show_own_profile; else show_tour; fi
