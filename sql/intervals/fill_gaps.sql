-- Filling the gaps between intervals, so that they cover the whole recording.

-- Returns the rows that have a positive dur, and adds a row for each gap that a group's rows leave between
-- trace_start() and trace_end(). The columns are ts, dur, the group columns and the data columns, which are NULL in a
-- gap. Rows are ordered by ts, and then by group. Rows that reach outside the recording are not clipped.
--
-- An input row whose ts and dur are NULL only says that its group exists. An empty table gives one row that covers the
-- whole recording.
--
-- Example:
--   SELECT * FROM _intervals_fill_gaps!((cpu), (utid), (SELECT * FROM sched WHERE utid != 0)) LIMIT 4;
CREATE PERFETTO MACRO _intervals_fill_gaps(
  -- The columns that tell groups apart. With () or (NULL) all rows are one group.
  group_columns ColumnNameList,
  data_columns ColumnNameList,
  -- Rows with ts, dur and those columns.
  intervals TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_given AS MATERIALIZED (
    SELECT ts, iif(dur > 0 AND ts IS NOT NULL, dur, NULL) AS dur
      _for_each!($group_columns, $_column, $_index, (, $_column), ())
      _for_each!($data_columns, $_column, $_index, (, $_column), ())
    FROM $intervals
  ),
  -- NULL stands for the recording's start or end.
  _perfsql_uncovered AS (
    SELECT max(ts + dur) OVER (
        PARTITION BY NULL _for_each!($group_columns, $_column, $_index, (, $_column), ())
        ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS _perfsql_from,
      ts AS _perfsql_to _for_each!($group_columns, $_column, $_index, (, $_column), ())
    FROM _perfsql_given WHERE dur IS NOT NULL
    UNION ALL
    SELECT max(ts + dur), NULL _for_each!($group_columns, $_column, $_index, (, $_column), ())
    FROM _perfsql_given GROUP BY NULL _for_each!($group_columns, $_column, $_index, (, $_column), ())
    UNION ALL
    SELECT NULL, NULL _for_each!($group_columns, $_column, $_index, (, NULL), ())
    WHERE NOT EXISTS (SELECT 1 FROM _perfsql_given)
  ),
  _perfsql_bounds(_perfsql_start, _perfsql_end) AS (SELECT start_ts, end_ts FROM _profile!(trace_bounds)),
  _perfsql_filled AS (
    SELECT * FROM _perfsql_given
    UNION ALL
    SELECT coalesce(_perfsql_from, _perfsql_start),
      coalesce(_perfsql_to, _perfsql_end) - coalesce(_perfsql_from, _perfsql_start)
      _for_each!($group_columns, $_column, $_index, (, $_column), ())
      _for_each!($data_columns, $_column, $_index, (, NULL), ())
    FROM _perfsql_bounds CROSS JOIN _perfsql_uncovered
  )
  SELECT * FROM _perfsql_filled WHERE dur > 0
  ORDER BY ts _for_each!($group_columns, $_column, $_index, (, $_column), ())
  LIMIT -1 OFFSET 0
);
