-- Critical paths, which are the chains of nodes for which a node waited. Node ids must rise with time, and an edge's
-- weight must be the difference between the ids of its two nodes.

INCLUDE PERFETTO MODULE graphs.search;

-- Finds the nodes on each root's critical path. It searches depth first from the root, and stops after the node at
-- which the sum of the edges' weights exceeds the root's capacity. It returns distinct rows of root_id, parent_id and
-- id. It reads only the edges that start between the lowest root id minus capacity and the highest root id plus
-- capacity.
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

-- Shows which node each root was waiting for at each moment of the idle time before the root. A node on the root's
-- critical path accounts for the time from its own start to the next node's start. One more row covers the root's own
-- time. The columns are root_id, id, ts and dur.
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
