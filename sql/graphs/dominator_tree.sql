-- Dominators in directed graphs. A node dominates another if every path from the root to the other passes through it.

-- Finds the nearest dominator of each node that can be reached from the root. The columns are node_id and
-- dominator_node_id, which is NULL for the root. Rows are in depth-first order.
--
-- If there are no edges, there are no rows. If there are edges, the root must lead to at least one other node.
--
-- Example:
--   SELECT * FROM graph_dominator_tree!(
--     (SELECT column1 AS source_node_id, column2 AS dest_node_id
--      FROM (VALUES (1, 2), (1, 3), (2, 4), (3, 4), (4, 5))), 1);
CREATE PERFETTO MACRO graph_dominator_tree(
  -- Rows with source_node_id and dest_node_id. A row in which either is NULL is skipped.
  edges TableOrSubquery,
  -- The id of the root.
  root Expr
)
RETURNS TableOrSubquery AS (
  SELECT node_id, dominator_node_id FROM _graph_dominators(
    (SELECT graph_edges(e.source_node_id, e.dest_node_id) FROM $edges e), $root)
  LIMIT -1 OFFSET 0
);
