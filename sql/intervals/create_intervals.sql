-- Intervals from separate tables of starts and ends.

-- Makes an interval from each start to the first end that is later than it. It returns the columns ts and dur, in time
-- order. Several starts may share an end. A start with no later end is left out, and so is any row whose ts is NULL.
--
-- Example:
--   SELECT * FROM _interval_create!((SELECT ts FROM sched WHERE cpu = 0 AND utid != 0),
--     (SELECT ts FROM sched WHERE cpu = 0 AND utid = 0)) LIMIT 3;
CREATE PERFETTO MACRO _interval_create(
  -- Rows with ts, in any order.
  starts TableOrSubquery,
  -- Rows with ts, in any order.
  ends TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_edges(ts, end_ts) AS (SELECT s.ts, NULL FROM $starts s UNION ALL SELECT e.ts, e.ts FROM $ends e),
  -- Going back in time, a start comes before an end of the same moment, and so does not see it.
  _perfsql_paired AS (
    SELECT ts, end_ts, min(end_ts) OVER w - ts AS dur, row_number() OVER w AS position
    FROM _perfsql_edges
    WINDOW w AS (ORDER BY ts DESC, end_ts ROWS UNBOUNDED PRECEDING)
  )
  -- Without the CAST and the GROUP BY, which merges nothing, SQLite 3.40 would not index the result for a join.
  SELECT CAST(ts AS NUMERIC) AS ts, dur FROM _perfsql_paired WHERE end_ts IS NULL AND dur IS NOT NULL
  GROUP BY position
  ORDER BY position DESC
);
