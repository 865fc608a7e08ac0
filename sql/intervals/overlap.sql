-- Counting, merging and flattening intervals that overlap.
--
-- A CAST gives a computed ts the affinity without which SQLite cannot index it for a join.

INCLUDE PERFETTO MODULE intervals.intersect;

-- Counts how many intervals of each group are open over time. It returns a row for each moment at which an interval of
-- the group starts or ends. The columns are ts, value and group_name, where value is the number of intervals that are
-- open just after ts. Rows are ordered by ts, and then by group. An interval whose dur is -1 never ends.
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

-- Counts how many intervals are open over time. It works like intervals_overlap_count_by_group! with all the intervals
-- in one group, and returns the columns ts and value.
--
-- Example:
--   SELECT * FROM intervals_overlap_count!((SELECT * FROM thread_state WHERE state = 'R'), ts, dur);
CREATE PERFETTO MACRO intervals_overlap_count(intervals TableOrSubquery, ts_column ColumnName, dur_column ColumnName)
RETURNS TableOrSubquery AS (
  SELECT ts, value FROM intervals_overlap_count_by_group!($intervals, $ts_column, $dur_column, NULL)
);

-- Does the work of the two macros below. It takes the intervals that meet the condition, and merges those that are in
-- the same partition and at most epsilon apart.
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

-- Merges intervals that overlap, touch or are at most epsilon apart. It returns the columns ts and dur, in time order.
-- An interval whose dur is -1 never ends.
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

-- Merges intervals that overlap or touch, if their partition columns are equal. It returns ts, dur and the partition
-- columns. An interval whose dur is -1 never ends, and one whose dur is less than -1 is left out.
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

-- Prepares nested intervals for _intervals_flatten!. A root is an outermost interval, and its children are the
-- intervals that are nested in it at any depth. The result has a row for each child, with the columns root_id, root_ts,
-- root_dur, id, parent_id, ts and dur. A root that is no child's parent gets one row, in which the last four columns
-- are NULL. Intervals without a positive dur are left out.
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

-- Finds the innermost interval at each moment of each root. The columns are root_id, id, ts and dur. The time after a
-- child's start belongs to that child, and the time after its end belongs to its parent.
--
-- If several children start or end at the same moment, the starting child with the smallest id decides who owns the
-- time that follows. If none starts, the longest of the ending children decides. Input rows without a positive dur are
-- ignored, and every row of the result has a positive dur.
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

-- Prepares nested intervals for _intervals_flatten! when the children have no root_id. It returns a row for each root
-- and child that overlap and have equal keys. In that row, ts and dur describe the overlap, and id is the child's id.
-- parent_id is the child's parent, or the root if the child has none. The other columns are root_id, root_ts, root_dur
-- and the key. Intervals without a positive dur are left out.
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

-- Tells whether any intervals of a table overlap. It returns one row with the column has_overlaps, which is 1 if an
-- interval ends after the next one starts, and 0 otherwise. You can use the call as a table or as a value. Intervals
-- whose dur is -1 are ignored.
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
