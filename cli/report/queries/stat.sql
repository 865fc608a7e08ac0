WITH run AS (
  SELECT total(length) AS elapsed FROM (SELECT max(ts + dur) AS length FROM perf_stat GROUP BY file_id)
), counters AS (
  -- The file has duration_time once for each thread, so its values do not add up.
  SELECT event, event_id, unit, elapsed, iif(event = 'duration_time', elapsed, sum(value)) AS value,
         100.0 * sum(time_running) / sum(time_enabled) AS counted_pct
  FROM perf_stat, run
  WHERE ${events}
  GROUP BY event_id
)
SELECT event AS counter, value, unit, iif(unit = 'ns', 1, 1e9) * value / elapsed AS per_second,
       elapsed AS elapsed_dur, counted_pct
FROM counters
ORDER BY event_id
