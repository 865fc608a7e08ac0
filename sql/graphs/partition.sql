-- Splitting a tree by a property of its nodes.

-- The nodes that the root reaches, in preorder: id, parent_id and group_key. Each node's parent becomes its nearest
-- ancestor in the same group, or NULL.
--
-- Example:
--   SELECT * FROM tree_structural_partition_by_group!((
--     SELECT column1 AS id, column2 AS parent_id, column3 AS group_key
--     FROM (VALUES (1, NULL, 7), (2, 1, 8), (3, 2, 7))));
CREATE PERFETTO MACRO tree_structural_partition_by_group(
  -- Rows with id, parent_id and an integer group_key. Unless there are none, exactly one has a parent_id of NULL.
  tree TableOrSubquery
)
RETURNS TableOrSubquery AS (
  SELECT id, parent_id, group_key FROM _tree_partition(
    (SELECT _tree_grouped_nodes(t.id, t.parent_id, t.group_key) FROM $tree t))
  LIMIT -1 OFFSET 0
);
