-- Splitting a tree by a property of its nodes.

-- Splits a tree into separate trees for each group. Each node's parent becomes its nearest ancestor in the same group,
-- or NULL if it has none. The columns are id, parent_id and group_key. Rows are in depth-first order, and nodes that
-- are not below the root are left out.
--
-- Example:
--   SELECT * FROM tree_structural_partition_by_group!((
--     SELECT column1 AS id, column2 AS parent_id, column3 AS group_key
--     FROM (VALUES (1, NULL, 7), (2, 1, 8), (3, 2, 7))));
CREATE PERFETTO MACRO tree_structural_partition_by_group(
  -- Rows with id, parent_id and an integer group_key. Exactly one row, the root, must have a parent_id of NULL, unless
  -- the table is empty.
  tree TableOrSubquery
)
RETURNS TableOrSubquery AS (
  SELECT id, parent_id, group_key FROM _tree_partition(
    (SELECT _tree_grouped_nodes(t.id, t.parent_id, t.group_key) FROM $tree t))
  LIMIT -1 OFFSET 0
);
