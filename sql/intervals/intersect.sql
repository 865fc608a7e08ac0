-- Intersections of intervals. An interval includes its start but not its end. A dur of 0 means an instant, and a dur of
-- -1 means that the interval never ends.
--
-- OFFSET 0 keeps SQLite from merging a macro into its caller's join, where it would copy the sets for every outer row.

-- Finds where the intervals of several tables overlap. It returns a row for each way to choose one interval from every
-- table so that all of them overlap and have equal partition columns. ts and dur describe the overlap. id_0 is the id
-- from the first table, id_1 is the id from the second, and so on. The partition columns follow.
--
-- Example:
--   WITH span(id, ts, dur, cpu) AS (VALUES (1, 0, 10, 0), (2, 5, 10, 0), (3, 12, 8, 1))
--     SELECT * FROM _interval_intersect!((span, (SELECT 9 AS id, 8 AS ts, 6 AS dur, 0 AS cpu)), (cpu)) ORDER BY id_0;
CREATE PERFETTO MACRO _interval_intersect(
  -- 2 to 16 tables with id, ts, dur and the partition columns.
  tables _TableNameList,
  -- Up to 8 columns, or (). Two values match if their type and value are the same. NULL matches NULL.
  partitions ColumnNameList
)
RETURNS TableOrSubquery AS (
  SELECT ts, dur
    _for_each!($tables, $_table, $_index, (, _paste!(id_, $_index)), ())
    _for_each!($partitions, $_column, $_index, (, _paste!(key_, $_index) AS $_column), ())
  FROM interval_intersect(_for_each!($tables, $_table, $_index, ((
    SELECT _interval_set_typed(s.id, s.ts, s.dur _for_each!($partitions, $_column, $_key, (, s.$_column), ()))
    FROM $_table s)), (,)))
  LIMIT -1 OFFSET 0
);

-- Clips the rows of a table to the one interval that ts and dur give, and leaves out the rows that lie outside it. The
-- columns are id, ts and dur.
--
-- Example:
--   WITH span(id, ts, dur, cpu) AS (VALUES (1, 0, 10, 0), (2, 5, 10, 0), (3, 12, 8, 1))
--     SELECT * FROM _interval_intersect_single!(8, 6, span) ORDER BY id;
CREATE PERFETTO MACRO _interval_intersect_single(
  ts Expr,
  dur Expr,
  -- Rows with id, ts and dur.
  intervals TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_window(ts, dur) AS (SELECT $ts, $dur)
  SELECT id_0 AS id, ts, dur FROM interval_intersect(
    (SELECT interval_set(s.id, s.ts, s.dur) FROM $intervals s),
    (SELECT interval_set(0, w.ts, w.dur) FROM _perfsql_window w))
  LIMIT -1 OFFSET 0
);

-- Cuts time into segments wherever one of the intervals starts or ends. ts and dur describe a segment, and group_id
-- numbers the segments from 1. A segment has a row for each interval that covers it, with that interval's id and an
-- interval_ends_at_ts of 0. It also has a row for each interval that ends where the segment begins, with an
-- interval_ends_at_ts of 1. The last segment's dur is 0, or -1 if some interval never ends.
--
-- Example:
--   WITH span(id, ts, dur, cpu) AS (VALUES (1, 0, 10, 0), (2, 5, 10, 0), (3, 12, 8, 1))
--     SELECT * FROM interval_self_intersect!(span) WHERE NOT interval_ends_at_ts ORDER BY ts, id;
CREATE PERFETTO MACRO interval_self_intersect(
  -- Rows with id, ts and dur.
  intervals TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_spans AS MATERIALIZED (SELECT s.id, s.ts, s.dur, _interval_end(s.ts, s.dur) AS end_ts FROM $intervals s),
  _perfsql_segments AS MATERIALIZED (
    SELECT row_number() OVER w AS id, ts,
      coalesce(lead(ts) OVER w - ts, (SELECT min(min(dur), 0) FROM _perfsql_spans)) AS dur
    FROM (SELECT ts FROM _perfsql_spans UNION SELECT end_ts FROM _perfsql_spans WHERE end_ts IS NOT NULL)
    WINDOW w AS (ORDER BY ts)
  )
  SELECT ts, dur, id_0 AS group_id, id_1 AS id, 0 AS interval_ends_at_ts FROM interval_intersect(
    (SELECT interval_set(g.id, g.ts, g.dur) FROM _perfsql_segments g),
    (SELECT interval_set(s.id, s.ts, s.dur) FROM _perfsql_spans s WHERE s.dur != 0))
  UNION ALL
  SELECT g.ts, g.dur, g.id, s.id, 1 FROM _perfsql_spans s CROSS JOIN _perfsql_segments g ON g.ts = s.end_ts
  LIMIT -1 OFFSET 0
);

-- Works like _interval_intersect! for two tables whose columns are not named id, ts and dur. After each table, give the
-- names of its three columns. The result has ts, dur, id_0, id_1 and the partition columns.
--
-- Example:
--   SELECT * FROM _interval_intersect_with_col_names!(sched, id, ts, dur,
--     (SELECT id AS sample, ts AS taken, 0 AS length, cpu FROM perf_sample), sample, taken, length, (cpu)) LIMIT 3;
CREATE PERFETTO MACRO _interval_intersect_with_col_names(
  table_0 TableOrSubquery,
  id_0 ColumnName,
  ts_0 ColumnName,
  dur_0 ColumnName,
  table_1 TableOrSubquery,
  id_1 ColumnName,
  ts_1 ColumnName,
  dur_1 ColumnName,
  -- Up to 8 columns that both tables have, or ().
  partitions ColumnNameList
)
RETURNS TableOrSubquery AS _interval_intersect!((
  (SELECT $id_0 AS id, $ts_0 AS ts, $dur_0 AS dur _for_each!($partitions, $_column, $_index, (, $_column), ())
   FROM $table_0),
  (SELECT $id_1 AS id, $ts_1 AS ts, $dur_1 AS dur _for_each!($partitions, $_column, $_index, (, $_column), ())
   FROM $table_1)
), $partitions);
