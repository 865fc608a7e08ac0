-- Searches in directed graphs. Node ids are any 64-bit integers, and a node's edges are tried in input order.
--
-- OFFSET 0 keeps SQLite from merging a macro into its caller's join, where it would copy the sets for every outer row.

-- Finds the nodes that can be reached from the start nodes, by a depth-first search that begins with the last start
-- node. It returns each node once, in the order found. The columns are node_id and parent_node_id, which is NULL for a
-- node at which the search started.
--
-- Example:
--   SELECT * FROM graph_reachable_dfs!(
--     (SELECT id AS source_node_id, parent_id AS dest_node_id FROM stack_profile_callsite), (SELECT 7 AS node_id));
CREATE PERFETTO MACRO graph_reachable_dfs(
  -- Rows with source_node_id and dest_node_id. A row in which either is NULL is skipped.
  edges TableOrSubquery,
  -- Rows with node_id.
  starts TableOrSubquery
)
RETURNS TableOrSubquery AS _graph_search!(graph_reachable_dfs, $edges, $starts);

-- Works like graph_reachable_dfs!, but searches breadth first. It returns all the start nodes in their input order,
-- then their neighbours, and so on.
--
-- Example:
--   WITH edge(source_node_id, dest_node_id) AS (VALUES (1, 2), (1, 3), (2, 4))
--     SELECT * FROM graph_reachable_bfs!(edge, (SELECT 1 AS node_id));
CREATE PERFETTO MACRO graph_reachable_bfs(edges TableOrSubquery, starts TableOrSubquery)
RETURNS TableOrSubquery AS _graph_search!(graph_reachable_bfs, $edges, $starts);

-- Does the work of the two macros above. It collects the edges and the start nodes into sets, and passes them to the
-- table function that `search` names.
--
-- Example:
--   WITH edge(source_node_id, dest_node_id) AS (VALUES (1, 2), (1, 3), (2, 4))
--     SELECT * FROM _graph_search!(graph_reachable_dfs, edge, (SELECT 1 AS node_id));
CREATE PERFETTO MACRO _graph_search(search Expr, edges TableOrSubquery, starts TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT node_id, parent_node_id FROM $search(
    (SELECT graph_edges(e.source_node_id, e.dest_node_id) FROM $edges e),
    (SELECT graph_nodes(s.node_id) FROM $starts s))
  LIMIT -1 OFFSET 0
);

-- Finds each node's next sibling, which is the node with the same parent that follows it in the order of sort_key. The
-- columns are node_id and next_node_id, which is NULL for the last sibling. Rows are ordered by parent, and then by
-- sort_key.
--
-- Example:
--   WITH node(node_id, node_parent_id, sort_key) AS (VALUES (1, NULL, 0), (2, 1, 20), (3, 1, 10))
--     SELECT * FROM graph_next_sibling!(node);
CREATE PERFETTO MACRO graph_next_sibling(
  -- Rows with node_id, node_parent_id and sort_key.
  nodes TableOrSubquery
)
RETURNS TableOrSubquery AS (
  SELECT node_id, lead(node_id) OVER (PARTITION BY node_parent_id ORDER BY sort_key, node_id) AS next_node_id
  FROM $nodes
  ORDER BY node_parent_id, sort_key, node_id
);

-- Runs a separate depth-first search from each root. A search stops once the weights of all the edges that it has
-- followed add up to more than the root's target. The columns are root_node_id, node_id and parent_node_id.
--
-- Example:
--   WITH edge(source_node_id, dest_node_id, edge_weight) AS (VALUES (1, 2, 5), (2, 3, 5), (3, 4, 5))
--     SELECT * FROM graph_reachable_weight_bounded_dfs!(edge, (SELECT 1 AS root_node_id, 7 AS root_target_weight), TRUE);
CREATE PERFETTO MACRO graph_reachable_weight_bounded_dfs(
  -- Rows with source_node_id, dest_node_id and edge_weight.
  edges TableOrSubquery,
  -- Rows with root_node_id and root_target_weight.
  roots TableOrSubquery,
  -- Whether to include the node at which the sum of the weights exceeds the target.
  is_floor Expr
)
RETURNS TableOrSubquery AS (
  SELECT root_node_id, node_id, parent_node_id FROM _graph_bounded_dfs(
    (SELECT _graph_weighted_edges(e.source_node_id, e.dest_node_id, e.edge_weight) FROM $edges e),
    (SELECT _graph_roots(r.root_node_id, r.root_target_weight) FROM $roots r),
    $is_floor)
  LIMIT -1 OFFSET 0
);
