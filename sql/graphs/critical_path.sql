-- Critical paths in a graph whose node ids rise with time, and whose weights are differences of ids.

INCLUDE PERFETTO MODULE graphs.search;

-- The distinct rows root_id, parent_id, id of a bounded search from each root, up to and including the node that
-- exceeds its capacity. Edges that start further than that from every root's id are not read.
--
-- Example:
--   WITH edge(source_node_id, dest_node_id, edge_weight) AS (VALUES (3, 2, 1), (2, 1, 1))
--     SELECT * FROM _critical_path!(edge, (SELECT 3 AS root_node_id, 2 AS capacity)) ORDER BY id;
CREATE PERFETTO MACRO _critical_path(
  -- Rows with source_node_id, dest_node_id and edge_weight.
  edges TableOrSubquery,
  -- Rows with root_node_id and capacity.
  roots TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_roots AS MATERIALIZED (SELECT r.root_node_id AS id, r.capacity FROM $roots r),
  _perfsql_edges(edges) AS (
    SELECT _graph_weighted_edges(e.source_node_id, e.dest_node_id, e.edge_weight) FROM $edges e
    WHERE e.source_node_id BETWEEN (SELECT min(id - capacity) FROM _perfsql_roots)
      AND (SELECT max(id + capacity) FROM _perfsql_roots)
  )
  SELECT DISTINCT root_node_id AS root_id, parent_node_id AS parent_id, node_id AS id
  FROM _graph_bounded_dfs(
    (SELECT edges FROM _perfsql_edges), (SELECT _graph_roots(id, capacity) FROM _perfsql_roots), TRUE)
);

-- Who held up each root: root_id, id, ts and dur. Each node on a root's path owns the time up to the next one's start,
-- within the idle time before the root. The root owns its own time.
--
-- Example:
--   WITH edge(source_node_id, dest_node_id, edge_weight) AS (VALUES (3, 2, 1), (2, 1, 1)),
--     node(id, ts, dur, idle_dur) AS (VALUES (1, 0, 10, 0), (2, 10, 10, 10), (3, 20, 10, 20))
--     SELECT * FROM _critical_path_intervals!(edge, (SELECT 3 AS root_node_id, 2 AS capacity), node) ORDER BY ts;
CREATE PERFETTO MACRO _critical_path_intervals(
  edges TableOrSubquery,
  roots TableOrSubquery,
  -- Rows with id, ts, dur and idle_dur.
  nodes TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_path_roots AS MATERIALIZED (SELECT r.root_node_id, r.capacity FROM $roots r),
  _perfsql_path_edges AS (SELECT * FROM $edges),
  _perfsql_path_nodes AS NOT MATERIALIZED (SELECT n.id, n.ts, n.dur, n.idle_dur FROM $nodes n),
  _perfsql_path AS (SELECT root_id, id FROM _critical_path!(_perfsql_path_edges, _perfsql_path_roots)),
  _perfsql_pieces AS (
    SELECT p.root_id, p.id, max(n.ts, r.ts - r.idle_dur) AS ts,
      min(lead(n.ts) OVER (PARTITION BY p.root_id ORDER BY p.id), r.ts) AS end_ts
    FROM _perfsql_path p
    CROSS JOIN _perfsql_path_nodes n ON n.id = p.id
    CROSS JOIN _perfsql_path_nodes r ON r.id = p.root_id
  )
  SELECT root_id, id, ts, end_ts - ts AS dur FROM _perfsql_pieces WHERE end_ts > ts
  UNION ALL
  SELECT n.id, n.id, n.ts, n.dur FROM _perfsql_path_roots r CROSS JOIN _perfsql_path_nodes n ON n.id = r.root_node_id
);
