-- Readings of counters as spans of time.

-- Turns each reading of a counter into a span that lasts until the next reading on its track. A track's last span lasts
-- until trace_end(). The columns are id, ts, dur, track_id, value, next_value and delta_value, which is the value minus
-- the previous value. Rows are ordered by track, and then by time.
--
-- If consecutive readings have equal values, only the first two are kept, and also the last if a different value
-- follows. A NULL value stays NULL, and is equal only to another NULL.
--
-- Example:
--   SELECT * FROM counter_leading_intervals!(counter) LIMIT 3;
CREATE PERFETTO MACRO counter_leading_intervals(
  -- Rows with id, ts, track_id and value, in any order.
  counter_table TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_readings AS (SELECT c.id, c.ts, c.track_id, CAST(c.value AS REAL) AS value FROM $counter_table c),
  -- The empty text stands for no reading, since it equals neither a number nor NULL.
  _perfsql_runs AS (
    SELECT *, lag(value, 1, '') OVER w IS value AND lag(value, 2, '') OVER w IS value
      AND lead(value, 1, value) OVER w IS value AS is_repeat
    FROM _perfsql_readings
    WINDOW w AS (PARTITION BY track_id ORDER BY ts, id)
  ),
  _perfsql_kept AS (
    SELECT id, ts, lead(ts) OVER w AS next_ts, track_id, value, lead(value) OVER w AS next_value,
      value - lag(value) OVER w AS delta_value, row_number() OVER w AS position
    FROM _perfsql_runs
    WHERE NOT is_repeat
    WINDOW w AS (PARTITION BY track_id ORDER BY ts, id)
  )
  -- Without the GROUP BY, which merges nothing, SQLite 3.40 would not index the result for a join.
  SELECT id, ts, coalesce(next_ts, (SELECT end_ts FROM _profile!(trace_bounds))) - ts AS dur, track_id, value,
    next_value, delta_value
  FROM _perfsql_kept
  GROUP BY track_id, position
  ORDER BY track_id, position
);
