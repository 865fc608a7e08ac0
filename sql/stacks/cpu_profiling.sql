-- The samples that measure work on a CPU, and their tree of stacks.

INCLUDE PERFETTO MODULE callstacks.stack_profile;

-- Lists, in time order, the samples that have a stack and whose event measures work on a CPU. Those events are
-- cpu-clock, task-clock, cycles, bus-cycles, ref-cycles, instructions, raw events and events that are specific to a
-- PMU.
--
-- Example:
--   SELECT thread_name, count(*) AS samples FROM cpu_profiling_samples GROUP BY 1 ORDER BY 2 DESC LIMIT 3;
CREATE PERFETTO VIEW cpu_profiling_samples(
  id LONG,
  ts TIMESTAMP,
  utid JOINID(thread.id),
  tid LONG,
  thread_name STRING,
  ucpu LONG,
  cpu LONG,
  callsite_id JOINID(stack_profile_callsite.id),
  source STRING
) AS
SELECT s.id, s.ts, s.utid, t.tid, t.name AS thread_name, s.cpu AS ucpu, s.cpu, s.callsite_id, 'linux.perf' AS source
FROM _profile!(perf_sample) s LEFT JOIN _profile!(thread) t ON t.id = s.utid
-- The + keeps SQLite from reading the samples event by event, which it would then have to sort.
WHERE s.callsite_id IS NOT NULL AND +s.event_id IN (
  -- The numbers are those of perf_event_attr. On a hybrid CPU, the upper half of a hardware event's config is its PMU.
  SELECT id FROM _profile!(perf_event)
  WHERE type = 0 AND config & 0xffffffff IN (0, 1, 6, 9) OR type = 1 AND config IN (0, 1) OR type = 4 OR type > 5
)
ORDER BY s.id;

-- Holds the call tree of cpu_profiling_samples, ordered by id. self_count is the number of samples whose stack ends at
-- the node, and cumulative_count also includes the node's descendants. As in Perfetto, the tree mixes events and counts
-- each sample as 1. Use perf_report to keep events apart and to weigh each sample by its period.
--
-- Example:
--   SELECT name, self_count, cumulative_count FROM cpu_profiling_summary_tree ORDER BY self_count DESC LIMIT 3;
CREATE PERFETTO TABLE cpu_profiling_summary_tree(
  id LONG,
  parent_id LONG,
  name STRING,
  mapping_name STRING,
  source_file STRING,
  line_number LONG,
  self_count LONG,
  cumulative_count LONG
) AS
WITH _perfsql_nodes AS MATERIALIZED (SELECT * FROM _callstacks_for_callsites!(cpu_profiling_samples))
SELECT n.*, t.cumulative_count
FROM _perfsql_nodes n JOIN _callstacks_self_to_cumulative!(_perfsql_nodes) t USING (id)
ORDER BY n.id;
