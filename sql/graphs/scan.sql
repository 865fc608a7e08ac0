-- Scans, which push values along the edges of a graph with a query of yours, the step. Each row of `init`, and each row
-- that the step gives, goes to the result, and is sent along every edge that leaves its id. The step reads a batch of
-- such messages from `$table`, where id is the destination, and gives id and the listed columns in the same order.

-- Scans in rounds: id and the listed columns. Each batch is all that the round before sent. A node gets a row for each
-- path to it, so on a cycle the step must filter.
--
-- Example:
--   SELECT * FROM _graph_scan!(
--     (SELECT id AS source_node_id, parent_id AS dest_node_id FROM stack_profile_callsite),
--     (SELECT 7 AS id, 0 AS distance), (distance), (SELECT id, distance + 1 FROM $table));
CREATE PERFETTO MACRO _graph_scan(
  -- Rows with source_node_id and dest_node_id. A NULL in either is no edge.
  edges TableOrSubquery,
  -- Rows with id and the listed columns.
  init TableOrSubquery,
  -- Up to 16 columns.
  columns ColumnNameList,
  -- A query in parentheses. It sees tables, views and macros, but not the CTEs around the call.
  step TableOrSubquery
)
RETURNS TableOrSubquery AS _graph_scan_with!($edges, $init, $columns, $step, 0);

-- Like _graph_scan!, but all of a node's messages come in one batch, so the step can group by id. The nodes farthest
-- from one without outgoing edges come first. A cycle that `init` reaches is an error. A node in `init` that also
-- receives messages appears twice.
--
-- Example:
--   SELECT * FROM _graph_aggregating_scan!(
--     (SELECT id AS source_node_id, parent_id AS dest_node_id FROM stack_profile_callsite),
--     (SELECT id, 1 AS leaves FROM stack_profile_callsite
--      WHERE id NOT IN (SELECT parent_id FROM stack_profile_callsite WHERE parent_id IS NOT NULL)),
--     (leaves), (SELECT id, sum(leaves) FROM $table GROUP BY id))
--   ORDER BY leaves DESC, id LIMIT 3;
CREATE PERFETTO MACRO _graph_aggregating_scan(
  edges TableOrSubquery,
  init TableOrSubquery,
  columns ColumnNameList,
  step TableOrSubquery
)
RETURNS TableOrSubquery AS _graph_scan_with!($edges, $init, $columns, $step, 1);

-- Either scan, as `is_aggregating` says.
--
-- Example:
--   SELECT * FROM _graph_scan_with!(
--     (SELECT 1 AS source_node_id, 2 AS dest_node_id), (SELECT 1 AS id), (), (SELECT id FROM $table), 0);
CREATE PERFETTO MACRO _graph_scan_with(
  edges TableOrSubquery,
  init TableOrSubquery,
  columns ColumnNameList,
  step TableOrSubquery,
  is_aggregating Expr
)
RETURNS TableOrSubquery AS (
  SELECT id _for_each!($columns, $_column, $_index, (, _paste!(value_, $_index) AS $_column), ())
  FROM _graph_scan_run(
    (SELECT graph_edges(e.source_node_id, e.dest_node_id) FROM $edges e),
    (SELECT _graph_scan_rows(s.id _for_each!($columns, $_column, $_index, (, s.$_column), ())) FROM $init s),
    _quote!(
      WITH $table AS (
        SELECT id _for_each!($columns, $_column, $_index, (, _paste!(value_, $_index) AS $_column), ())
        FROM _graph_scan_batch)
      SELECT * FROM $step,
      $table),
    $is_aggregating)
  LIMIT -1 OFFSET 0
);
