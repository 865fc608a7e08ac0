-- The idle state of each CPU over time.

INCLUDE PERFETTO MODULE counters.intervals;

-- Lists the spans of time in which a CPU stayed in one idle state, or stayed awake. counter_leading_intervals! makes
-- them from the tracepoint power:cpu_idle, so the table is empty unless you recorded that tracepoint.
--
-- Example:
--   SELECT count(*) AS sleeps, sum(dur) AS dur FROM cpu_idle_counters WHERE idle != -1;
CREATE PERFETTO TABLE cpu_idle_counters(
  id JOINID(counter.id),
  track_id JOINID(cpu_counter_track.id),
  ts TIMESTAMP,
  dur DURATION,
  -- The number of the idle state, which rises with its depth; -1 while the CPU is awake.
  idle LONG,
  cpu LONG
) AS
SELECT s.id, s.track_id, s.ts, s.dur, iif(s.value = 4294967295, -1, CAST(s.value AS INT)) AS idle, t.cpu
FROM counter_leading_intervals!((
  SELECT c.id, c.ts, c.track_id, c.value
  FROM _profile!(perf_cpu_counter_track) t CROSS JOIN _profile!(counter) c ON c.track_id = t.id
  WHERE t.name = 'cpuidle')) s
CROSS JOIN _profile!(perf_cpu_counter_track) t ON t.id = s.track_id;
