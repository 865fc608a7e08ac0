INCLUDE PERFETTO MODULE graphs.critical_path;
CREATE TABLE e(source_node_id, dest_node_id, edge_weight);
INSERT INTO e VALUES (1, 2, 2), (1, 3, 2), (2, 4, 1), (4, 3, 5);

-- test: depth first is preorder
SELECT * FROM graph_reachable_dfs!(e, (SELECT 1 AS node_id));
--> 1|NULL
--> 2|1
--> 4|2
--> 3|4

-- test: the node that crosses the target is kept with is_floor
SELECT group_concat(node_id) FROM graph_reachable_weight_bounded_dfs!(e, (SELECT 1 AS root_node_id, 3 AS root_target_weight), 0);
SELECT group_concat(node_id) FROM graph_reachable_weight_bounded_dfs!(e, (SELECT 1 AS root_node_id, 3 AS root_target_weight), 1);
--> 1,2,4
--> 1,2,4,3

-- test: siblings follow their sort keys
WITH n(node_id, node_parent_id, sort_key) AS (VALUES (1, NULL, 5), (2, NULL, 1), (3, 1, 'b'), (4, 1, 'a'))
SELECT * FROM graph_next_sibling!(n);
--> 2|1
--> 1|NULL
--> 4|3
--> 3|NULL

-- test: the pieces of a path fill the idle time of its root
WITH chain(source_node_id, dest_node_id, edge_weight) AS (VALUES (9, 7, 2), (7, 4, 3), (4, 2, 2)),
  n(id, ts, dur, idle_dur) AS (VALUES (2, 0, 1, NULL), (4, 10, 1, 1), (7, 40, 1, 1), (9, 60, 20, 35))
SELECT * FROM _critical_path_intervals!(chain, (SELECT 9 AS root_node_id, 4 AS capacity), n) ORDER BY ts;
--> 9|4|25|15
--> 9|7|40|20
--> 9|9|60|20

-- test: a search may start from each row of a join
SELECT dest_node_id, count(*) FROM e o JOIN graph_reachable_bfs(
  (SELECT graph_edges(source_node_id, dest_node_id) FROM e), (SELECT graph_nodes(x) FROM (SELECT o.dest_node_id AS x)))
WHERE o.source_node_id = 1 GROUP BY 1;
--> 2|3
--> 3|1

-- test: a NULL start
SELECT * FROM graph_reachable_bfs!(e, (SELECT NULL AS node_id));
--> error: graph_nodes got NULL as a node

-- test: a fraction is no node
SELECT graph_edges(1.5, 2);
--> error: graph_edges got 1.5 as a node

-- test: NULL is no set
SELECT * FROM graph_reachable_dfs(NULL, (SELECT graph_nodes(1)));
--> error: argument 1 of graph_reachable_dfs is NULL

-- test: sets in the wrong order
SELECT * FROM graph_reachable_dfs((SELECT graph_nodes(1)), (SELECT graph_edges(1, 2)));
--> error: pass (SELECT graph_edges(source, dest) FROM ...)

-- test: an input without the named column does not borrow the result's
SELECT * FROM graph_reachable_dfs!(e, (SELECT 1 AS id));
--> error: no such column: s.node_id
