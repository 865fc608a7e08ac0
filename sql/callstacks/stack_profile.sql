-- Call trees that are built from the stacks of samples. A tree has a node for each callsite, and one more for each
-- function that is inlined there. Stacks that begin in different functions give separate trees.
--
-- A node's id is 1024 times its callsite's, plus the number of inlined functions between it and the innermost one.
-- Every macro walks up from its input by id, so its cost does not depend on the size of the profile.
--
-- OFFSET 0 keeps SQLite from merging a macro into its caller's join, where it would walk the stacks or copy the tree
-- for every outer row.

-- Finds every callsite on the stacks of the given rows. It returns each callsite once, in the column id.
--
-- Example:
--   SELECT count(*) AS callsites FROM _callstacks_reached!(perf_sample);
CREATE PERFETTO MACRO _callstacks_reached(
  -- Rows with a callsite_id. NULLs are ignored.
  samples TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH RECURSIVE _perfsql_reached(id) AS (
    SELECT callsite_id FROM $samples
    UNION
    SELECT c.parent_id FROM _perfsql_reached r CROSS JOIN _profile!(stack_profile_callsite) c ON c.id = r.id
  )
  SELECT id FROM _perfsql_reached WHERE id IS NOT NULL
);

-- Builds the call tree of the given rows' stacks, without any counts. It returns a row for each node, with the columns
-- id, parent_id, callsite_id, name, mapping_name, source_file, line_number, inlined and
-- is_leaf_function_in_callsite_frame.
--
-- Example:
--   SELECT id, parent_id, name FROM _callstacks_for_stack_profile_samples!(perf_sample) ORDER BY id LIMIT 3;
CREATE PERFETTO MACRO _callstacks_for_stack_profile_samples(
  -- Rows with a callsite_id. NULLs are ignored.
  samples TableOrSubquery
)
RETURNS TableOrSubquery AS (
  SELECT
    c.id * 1024 + coalesce(s.id - s.symbol_set_id, 0) AS id,
    iif(s.inlined, c.id * 1024 + s.id - s.symbol_set_id + 1, c.parent_id * 1024) AS parent_id,
    c.id AS callsite_id,
    coalesce(s.name, f.deobfuscated_name, f.name, 'unknown') AS name,
    m.name AS mapping_name,
    s.source_file,
    s.line_number,
    s.inlined,
    s.id IS s.symbol_set_id AS is_leaf_function_in_callsite_frame
  FROM _callstacks_reached!($samples) r
  CROSS JOIN _profile!(stack_profile_callsite) c ON c.id = r.id
  CROSS JOIN _profile!(stack_profile_frame) f ON f.id = c.frame_id
  LEFT JOIN _profile!(stack_profile_mapping) m ON m.id = f.mapping
  LEFT JOIN _profile!(stack_profile_symbol) s ON s.symbol_set_id = f.symbol_set_id
  LIMIT -1 OFFSET 0
);

-- Builds the call tree of the given rows' stacks, with an aggregate of your choice. The aggregate is computed over the
-- rows of each callsite, and is shown at that callsite's innermost node. Other nodes get 0. The columns are id,
-- parent_id, name, mapping_name, source_file, line_number and the column that you name.
--
-- Example:
--   SELECT name, threads FROM _callstacks_with_self!(perf_sample, count(DISTINCT utid), threads)
--     ORDER BY threads DESC, id LIMIT 3;
CREATE PERFETTO MACRO _callstacks_with_self(samples TableOrSubquery, aggregate Expr, column_name ColumnName)
RETURNS TableOrSubquery AS (
  WITH _perfsql_self AS MATERIALIZED (
    SELECT callsite_id, $aggregate AS self FROM $samples GROUP BY callsite_id
  )
  SELECT n.id, n.parent_id, n.name, n.mapping_name, n.source_file, n.line_number,
    iif(n.is_leaf_function_in_callsite_frame, coalesce(s.self, 0), 0) AS $column_name
  FROM _callstacks_for_stack_profile_samples!(_perfsql_self) n
  LEFT JOIN _perfsql_self s USING (callsite_id)
);

-- Builds the call tree of the given samples, and counts each sample at the innermost node of its stack. The columns are
-- id, parent_id, name, mapping_name, source_file, line_number and self_count.
--
-- Example:
--   SELECT name, self_count FROM _callstacks_for_callsites!(
--     (SELECT callsite_id FROM perf_script WHERE event = 'cpu-clock')) ORDER BY self_count DESC, id LIMIT 3;
CREATE PERFETTO MACRO _callstacks_for_callsites(
  -- A row for each sample, with its callsite_id.
  samples TableOrSubquery
)
RETURNS TableOrSubquery AS _callstacks_with_self!($samples, count(*), self_count);

-- Builds the same tree as _callstacks_for_callsites!, but sums the input's column `value` instead of counting rows. The
-- sum is in the column self_value.
--
-- Example:
--   SELECT name, self_value FROM _callstacks_for_callsites_weighted!(
--     (SELECT callsite_id, period AS value FROM perf_script WHERE event = 'cpu-clock'))
--     ORDER BY self_value DESC, id LIMIT 3;
CREATE PERFETTO MACRO _callstacks_for_callsites_weighted(
  -- Rows with callsite_id and value.
  samples TableOrSubquery
)
RETURNS TableOrSubquery AS _callstacks_with_self!($samples, sum(value), self_value);

-- Adds up the counts in a tree. It returns each node's id and cumulative_count, which is the sum of self_count over the
-- node and all its descendants.
--
-- Example:
--   WITH node(id, parent_id, self_count) AS (VALUES (1, NULL, 1), (2, 1, 10), (3, 1, 100))
--     SELECT * FROM _callstacks_self_to_cumulative!(node) ORDER BY id;
CREATE PERFETTO MACRO _callstacks_self_to_cumulative(
  -- Rows with id, parent_id and self_count.
  nodes TableOrSubquery
)
RETURNS TableOrSubquery AS (
  SELECT node_id AS id, total AS cumulative_count
  FROM _tree_totals((SELECT _tree_nodes(id, parent_id, self_count) FROM $nodes))
  LIMIT -1 OFFSET 0
);
