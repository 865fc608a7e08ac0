-- Ancestors in a tree or a forest.

INCLUDE PERFETTO MODULE graphs.search;

-- Finds the start nodes and all their ancestors. It returns each node once, in the column id.
--
-- Example:
--   SELECT * FROM _tree_reachable_ancestors_or_self!(stack_profile_callsite, (SELECT 7 AS id));
CREATE PERFETTO MACRO _tree_reachable_ancestors_or_self(
  -- Rows with id and parent_id.
  tree TableOrSubquery,
  -- Rows with id.
  starts TableOrSubquery
)
RETURNS TableOrSubquery AS (
  SELECT node_id AS id FROM graph_reachable_dfs!(
    (SELECT t.id AS source_node_id, t.parent_id AS dest_node_id FROM $tree t), (SELECT s.id AS node_id FROM $starts s))
);
