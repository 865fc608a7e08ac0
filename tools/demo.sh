#!/bin/sh
# Prints the hottest functions of $PERF_DATA, or of a bundled recording.
set -eu

if [ -n "${PERF_DATA:-}" ]; then
  options=
else
  PERF_DATA=tests/recordings/switch-events.data
  options=symfs=tests/recordings/symfs
fi
path=$(printf '%s\n' "$PERF_DATA" | sed "s/'/''/g")

sqlite3 -bail -header -column :memory: '.load build/perfsql' \
  "SELECT perf_attach('$path', 'perf', '$options') AS samples" '.print' \
  "SELECT event, function, module, round(self_pct, 2) AS self_pct, round(total_pct, 2) AS total_pct
   FROM (SELECT *, row_number() OVER (PARTITION BY event_id ORDER BY self_period DESC) AS place FROM perf_report)
   WHERE place <= 15 AND self_samples > 0 ORDER BY event_id, place" '.print' \
  "SELECT topic, subject, round(pct, 1) AS pct, advice FROM perf_health WHERE coalesce(pct, 100) >= 5" '.print' \
  '.mode list' '.headers off' \
  "SELECT 'The flame graph is in build/flamegraph.svg; open it in a browser.'
   WHERE writefile('build/flamegraph.svg', (
     SELECT perf_flamegraph(coalesce(comm || ';', '') || stack, period, event) FROM perf_script
     WHERE event_id = (SELECT id FROM perf_event WHERE samples ORDER BY type = 2, id LIMIT 1)))"
