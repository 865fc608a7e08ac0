-- Scans, which compute a value for each node from the nodes that lead to it. A scan begins with the rows of `init`. It
-- adds each row to the result, and sends a copy along every edge that leaves the row's node. A query of yours, called
-- the step, reads a batch of these copies from `$table`, where id is the node at which a copy arrived. The step must
-- return id and the listed columns, in that order. Its rows are added to the result and sent on in the same way.

-- Runs a scan in which each batch holds everything that the previous batch sent. It returns id and the listed columns.
-- A node gets a row for each path that leads to it, so a scan of a cycle ends only if the step filters rows out.
--
-- Example:
--   SELECT * FROM _graph_scan!(
--     (SELECT id AS source_node_id, parent_id AS dest_node_id FROM stack_profile_callsite),
--     (SELECT 7 AS id, 0 AS distance), (distance), (SELECT id, distance + 1 FROM $table));
CREATE PERFETTO MACRO _graph_scan(
  -- Rows with source_node_id and dest_node_id. A row in which either is NULL is skipped.
  edges TableOrSubquery,
  -- Rows with id and the listed columns.
  init TableOrSubquery,
  -- Up to 16 columns.
  columns ColumnNameList,
  -- A query in parentheses. It sees tables, views and macros, but not the CTEs around the call.
  step TableOrSubquery
)
RETURNS TableOrSubquery AS _graph_scan_with!($edges, $init, $columns, $step, 0);

-- Runs a scan in which all the copies for a node arrive in the same batch, so that the step can group by id. The nodes
-- with the longest path to a dead end come first. It is an error if `init` leads to a cycle. A node that is in `init`
-- and also receives copies appears twice.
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

-- Does the work of the two macros above. It acts as _graph_aggregating_scan! if is_aggregating is 1, and as
-- _graph_scan! if it is 0.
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
