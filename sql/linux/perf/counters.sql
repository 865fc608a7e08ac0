-- The values that counters had when each sample was taken. To see how much the counters rose between two samples, the
-- table perf_sample_counters is simpler.

-- Has a row for each counter value of each sample. The values are running totals.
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

-- Returns how much a counter rose since the previous row of your query that read the same counter. An event has a
-- separate counter for each CPU or thread. The result is NULL for a counter's first row, and if the counter went
-- backwards between the two rows. The macro expands to a window function, so you cannot use it in WHERE or inside an
-- aggregate.
--
-- Only the rows that pass your WHERE clause count. If you keep only one thread's samples, that thread is charged for
-- everything that ran on the CPU between them.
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
