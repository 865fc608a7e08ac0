-- Trees of perf samples, the data behind flame graphs.

INCLUDE PERFETTO MODULE callstacks.stack_profile;

-- Builds the call tree of the given samples. The columns are id, parentId, name and self_count, which is the number of
-- samples whose stack ends at that callsite.
--
-- Example:
--   SELECT * FROM _perf_callsites_for_samples!((SELECT callsite_id FROM perf_script WHERE event = 'cpu-clock'))
--     ORDER BY self_count DESC, id LIMIT 3;
CREATE PERFETTO MACRO _perf_callsites_for_samples(
  -- A row for each sample, with its callsite_id.
  samples TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_self AS MATERIALIZED (
    SELECT callsite_id, count(*) AS self FROM $samples GROUP BY callsite_id
  )
  SELECT c.id, c.parent_id AS parentId, coalesce(f.deobfuscated_name, f.name, '[unknown]') AS name,
    coalesce(s.self, 0) AS self_count
  FROM _callstacks_reached!(_perfsql_self) r
  CROSS JOIN _profile!(stack_profile_callsite) c ON c.id = r.id
  CROSS JOIN _profile!(stack_profile_frame) f ON f.id = c.frame_id
  LEFT JOIN _perfsql_self s ON s.callsite_id = c.id
  LIMIT -1 OFFSET 0
);

-- Holds the call tree of all the samples, ordered by id. self_count is the number of samples whose stack ends at the
-- node, and cumulative_count also includes the node's descendants. As in Perfetto, the tree mixes events and counts
-- each sample as 1. Use perf_report to keep events apart and to weigh each sample by its period.
--
-- Example:
--   SELECT name, self_count, cumulative_count FROM linux_perf_samples_summary_tree ORDER BY 3 DESC, id LIMIT 3;
CREATE PERFETTO TABLE linux_perf_samples_summary_tree(
  id LONG,
  parent_id LONG,
  name STRING,
  mapping_name STRING,
  source_file STRING,
  line_number LONG,
  self_count LONG,
  cumulative_count LONG
) AS
WITH _perfsql_nodes AS MATERIALIZED (SELECT * FROM _callstacks_for_callsites!(_profile!(perf_sample)))
SELECT n.*, t.cumulative_count
FROM _perfsql_nodes n JOIN _callstacks_self_to_cumulative!(_perfsql_nodes) t USING (id)
ORDER BY n.id;
