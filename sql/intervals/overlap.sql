-- Counting, merging and flattening intervals that overlap.
--
-- A CAST gives a computed ts the affinity without which SQLite cannot index it for a join.

INCLUDE PERFETTO MODULE intervals.intersect;

-- For each distinct start or end in each group: ts, value, the number of intervals open after that moment, and
-- group_name. Ordered by ts, then group. A dur of -1 never ends.
--
-- Example:
--   WITH span(id, ts, dur, cpu) AS (VALUES (1, 0, 10, 0), (2, 5, 10, 0), (3, 12, 8, 1))
--     SELECT * FROM intervals_overlap_count_by_group!(span, ts, dur, cpu);
CREATE PERFETTO MACRO intervals_overlap_count_by_group(
  intervals TableOrSubquery,
  ts_column ColumnName,
  dur_column ColumnName,
  group_column ColumnName
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_counted(ts, end_ts, group_name) AS MATERIALIZED (
    SELECT $ts_column, _interval_end($ts_column, $dur_column), $group_column FROM $intervals
  )
  SELECT ts, sum(sum(step)) OVER (PARTITION BY group_name ORDER BY ts) AS value, group_name
  FROM (
    SELECT ts, 1 AS step, group_name FROM _perfsql_counted
    UNION ALL
    SELECT end_ts, -1, group_name FROM _perfsql_counted WHERE end_ts IS NOT NULL
  )
  GROUP BY group_name, ts
  ORDER BY ts, group_name
);

-- The same over all intervals: ts and value.
--
-- Example:
--   SELECT * FROM intervals_overlap_count!((SELECT * FROM thread_state WHERE state = 'R'), ts, dur);
CREATE PERFETTO MACRO intervals_overlap_count(intervals TableOrSubquery, ts_column ColumnName, dur_column ColumnName)
RETURNS TableOrSubquery AS (
  SELECT ts, value FROM intervals_overlap_count_by_group!($intervals, $ts_column, $dur_column, NULL)
);

-- Merges the intervals that meet a condition, within each partition, across gaps of at most epsilon.
--
-- Example:
--   WITH span(id, ts, dur, cpu) AS (VALUES (1, 0, 10, 0), (2, 5, 10, 0), (3, 12, 8, 1))
--     SELECT * FROM _interval_merge!(span, id != 2, (), 2);
CREATE PERFETTO MACRO _interval_merge(intervals TableOrSubquery, condition Expr, partitions ColumnNameList, epsilon Expr)
RETURNS TableOrSubquery AS (
  WITH _perfsql_merged AS (
    SELECT ts, _interval_end(ts, dur) AS _perfsql_end _for_each!($partitions, $_column, $_index, (, $_column), ())
    FROM $intervals WHERE $condition
  ),
  _perfsql_gaps AS (
    SELECT *, ts - ($epsilon) > max(coalesce(_perfsql_end, 0x7fffffffffffffff)) OVER (
      PARTITION BY NULL _for_each!($partitions, $_column, $_index, (, $_column), ())
      ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS _perfsql_is_first
    FROM _perfsql_merged
  ),
  _perfsql_islands AS (
    SELECT *, total(_perfsql_is_first) OVER (
      PARTITION BY NULL _for_each!($partitions, $_column, $_index, (, $_column), ())
      ORDER BY ts) AS _perfsql_island
    FROM _perfsql_gaps
  )
  SELECT CAST(min(ts) AS NUMERIC) AS ts, iif(count(_perfsql_end) < count(*), -1, max(_perfsql_end) - min(ts)) AS dur
    _for_each!($partitions, $_column, $_index, (, $_column), ())
  FROM _perfsql_islands
  GROUP BY _for_each!($partitions, $_column, $_index, ($_column,), ()) _perfsql_island
  ORDER BY 1
);

-- Merges intervals that overlap, touch or are at most epsilon apart: ts and dur, in time order. A dur of -1 never ends.
--
-- Example:
--   WITH span(id, ts, dur, cpu) AS (VALUES (1, 0, 10, 0), (2, 5, 10, 0), (3, 12, 8, 1))
--     SELECT * FROM interval_merge_overlapping!(span, 0);
CREATE PERFETTO MACRO interval_merge_overlapping(
  -- Rows with ts and dur.
  intervals TableOrSubquery,
  epsilon Expr
)
RETURNS TableOrSubquery AS _interval_merge!($intervals, TRUE, (), $epsilon);

-- Merges intervals that overlap or touch, within each partition: ts, dur and the partition columns. A dur of -1 never
-- ends, and rows with a lower one are left out.
--
-- Example:
--   WITH span(id, ts, dur, cpu) AS (VALUES (1, 0, 10, 0), (2, 5, 10, 0), (3, 12, 8, 1))
--     SELECT * FROM interval_merge_overlapping_partitioned!(span, (cpu));
CREATE PERFETTO MACRO interval_merge_overlapping_partitioned(
  -- Rows with ts, dur and the partition columns.
  intervals TableOrSubquery,
  partitions ColumnNameList
)
RETURNS TableOrSubquery AS _interval_merge!($intervals, dur >= -1, $partitions, 0);

-- The input of _intervals_flatten!: each child beside its root, as root_id, root_ts, root_dur, id, parent_id, ts and
-- dur, and a row that ends in NULLs for each root that is no child's parent. Rows without a positive dur are left out.
--
-- Example:
--   WITH root(id, ts, dur) AS (VALUES (1, 0, 10)), child(root_id, id, parent_id, ts, dur) AS (VALUES (1, 2, 1, 3, 4))
--     SELECT * FROM _intervals_merge_root_and_children!(root, child);
CREATE PERFETTO MACRO _intervals_merge_root_and_children(
  -- Rows with id, ts and dur.
  roots TableOrSubquery,
  -- Rows with root_id, id, parent_id, ts and dur.
  children TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_tops AS MATERIALIZED (SELECT r.id, r.ts, r.dur FROM $roots r WHERE r.dur > 0),
  _perfsql_children AS MATERIALIZED (SELECT c.root_id, c.id, c.parent_id, c.ts, c.dur FROM $children c WHERE c.dur > 0)
  SELECT r.id AS root_id, r.ts AS root_ts, r.dur AS root_dur, c.id, c.parent_id, c.ts, c.dur
  FROM _perfsql_children c CROSS JOIN _perfsql_tops r ON r.id = c.root_id
  UNION ALL
  SELECT id, ts, dur, NULL, NULL, NULL, NULL FROM _perfsql_tops
  WHERE id NOT IN (SELECT parent_id FROM _perfsql_children WHERE parent_id IS NOT NULL)
  LIMIT -1 OFFSET 0
);

-- Which node is innermost at each moment of each root: root_id, id, ts and dur. A child's start labels what follows
-- with its id, and its end with its parent's. At one moment a start beats an end, the smallest id wins among starts,
-- and the longest child among ends. Rows without a positive dur are ignored, and none is made.
--
-- Example:
--   WITH root(id, ts, dur) AS (VALUES (1, 0, 10)), child(root_id, id, parent_id, ts, dur) AS (VALUES (1, 2, 1, 3, 4))
--     SELECT * FROM _intervals_flatten!(_intervals_merge_root_and_children!(root, child)) ORDER BY ts;
CREATE PERFETTO MACRO _intervals_flatten(
  -- Rows as _intervals_merge_root_and_children! gives them.
  nodes TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_nested AS MATERIALIZED (
    SELECT n.root_id, n.root_ts, n.root_ts + n.root_dur AS root_end, n.id, n.parent_id, n.ts, n.dur
    FROM $nodes n WHERE n.root_dur > 0 AND (n.dur > 0 OR n.id IS NULL)
  ),
  -- The winner sorts last among the marks of its moment, which leaves the others no time.
  _perfsql_marks AS (
    SELECT root_id, root_end, label, ts,
      lead(ts) OVER (PARTITION BY root_id ORDER BY ts, is_start, length, id DESC) AS next_ts
    FROM (
      SELECT root_id, root_end, id AS label, ts, 1 AS is_start, 0 AS length, id FROM _perfsql_nested WHERE id IS NOT NULL
      UNION ALL
      SELECT root_id, root_end, coalesce(parent_id, root_id), ts + dur, 0, dur, id FROM _perfsql_nested WHERE id IS NOT NULL
    )
  )
  SELECT * FROM (
    SELECT root_id, iif(next_ts IS NULL, root_id, label) AS id, ts, coalesce(next_ts, root_end) - ts AS dur
    FROM _perfsql_marks
    UNION ALL
    SELECT root_id, root_id, root_ts, min(ts) - root_ts FROM _perfsql_nested WHERE id IS NOT NULL GROUP BY root_id
    UNION ALL
    SELECT root_id, root_id, root_ts, root_end - root_ts FROM _perfsql_nested WHERE id IS NULL
  )
  WHERE dur > 0
  LIMIT -1 OFFSET 0
);

-- The input of _intervals_flatten! where children do not name their root. A row for each root and child that overlap
-- and have equal keys: ts and dur of the overlap, the child's id, its parent_id or else the root's id, root_id,
-- root_ts, root_dur and the key. Rows without a positive dur are left out.
--
-- Example:
--   SELECT * FROM _intervals_merge_root_and_children_by_intersection!(sched,
--     (SELECT id, NULL AS parent_id, ts, 1000 AS dur, utid FROM perf_sample), utid) LIMIT 3;
CREATE PERFETTO MACRO _intervals_merge_root_and_children_by_intersection(
  -- Rows with id, ts, dur and the key.
  roots TableOrSubquery,
  -- Rows with id, parent_id, ts, dur and the key.
  children TableOrSubquery,
  key ColumnName
)
RETURNS TableOrSubquery AS (
  -- Rows are numbered afresh, since several may share an id.
  WITH _perfsql_tops AS MATERIALIZED (
    SELECT CAST(row_number() OVER () AS INTEGER) AS id, r.id AS given_id, r.ts, r.dur, r.$key AS shared
    FROM $roots r WHERE r.dur > 0
  ),
  _perfsql_children AS MATERIALIZED (
    SELECT CAST(row_number() OVER () AS INTEGER) AS id, c.id AS given_id, c.parent_id, c.ts, c.dur, c.$key AS shared
    FROM $children c WHERE c.dur > 0
  )
  SELECT i.ts, i.dur, c.given_id AS id, coalesce(c.parent_id, r.given_id) AS parent_id, r.given_id AS root_id,
    r.ts AS root_ts, r.dur AS root_dur, r.shared AS $key
  FROM _interval_intersect!((_perfsql_tops, _perfsql_children), (shared)) i
  CROSS JOIN _perfsql_tops r ON r.id = i.id_0
  CROSS JOIN _perfsql_children c ON c.id = i.id_1
  LIMIT -1 OFFSET 0
);

-- One row with has_overlaps: 1 if some interval ends after the next one starts, else 0. It serves as a table or as a
-- value. Rows with a dur of -1 are ignored.
--
-- Example:
--   SELECT cpu, _intervals_overlap_in_table!((SELECT * FROM sched WHERE cpu = c.cpu)) AS has_overlaps
--   FROM (SELECT DISTINCT cpu FROM sched) c;
CREATE PERFETTO MACRO _intervals_overlap_in_table(
  -- Rows with ts and dur.
  intervals TableOrSubquery
)
RETURNS TableOrSubquery AS (
  SELECT coalesce(max(overlaps), 0) AS has_overlaps FROM (
    SELECT s.ts + s.dur > lead(s.ts) OVER (ORDER BY s.ts, s.dur) AS overlaps FROM $intervals s WHERE s.dur != -1
  )
);
