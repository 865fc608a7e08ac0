-- Counter values at samples. For what happened in each slice between two samples, read perf_sample_counters.

-- A row for each sample and each counter value that it has. The values are running totals.
--
-- Example:
--   SELECT sample_id, track_id, counter_value FROM linux_perf_sample_with_counters ORDER BY counter_id LIMIT 3;
CREATE PERFETTO VIEW linux_perf_sample_with_counters(
  sample_id LONG,
  ts TIMESTAMP,
  utid JOINID(thread.id),
  cpu LONG,
  cpu_mode STRING,
  callsite_id JOINID(stack_profile_callsite.id),
  unwind_error STRING,
  perf_session_id JOINID(perf_session.id),
  counter_id JOINID(counter.id),
  track_id JOINID(perf_counter_track.id),
  counter_value DOUBLE
) AS
SELECT s.id AS sample_id, s.ts, s.utid, s.cpu, s.cpu_mode, s.callsite_id, s.unwind_error, s.perf_session_id,
  c.id AS counter_id, c.track_id, c.value AS counter_value
FROM _profile!(perf_sample) s JOIN _profile!(counter) c ON c.sample_id = s.id
WHERE +c.track_id IN (SELECT id FROM _profile!(perf_counter_track));

-- The counter's increase since the previous row that the query's WHERE kept of the same counter instance. NULL for the
-- first such row, and where the value went backwards in between. It is a window function, so it cannot stand in WHERE
-- or within an aggregate.
--
-- Filtered to one thread, it bills that thread for all that ran on the CPU between its samples.
--
-- Example:
--   SELECT id, linux_perf_counter_delta_for_sample!(id, 'page-faults') AS faults FROM perf_sample ORDER BY id LIMIT 3;
CREATE PERFETTO MACRO linux_perf_counter_delta_for_sample(
  sample_id Expr,
  -- The event's name, label or column name.
  name Expr
)
RETURNS Expr AS CAST(
  perf_delta(_linux_perf_counter_rise($sample_id, $name))
  OVER (PARTITION BY _linux_perf_counter_run($sample_id, $name) ORDER BY $sample_id ROWS UNBOUNDED PRECEDING)
AS REAL);
