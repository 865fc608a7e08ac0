-- The clock speed of each CPU over time.

INCLUDE PERFETTO MODULE counters.intervals;

-- Lists the spans of time in which a CPU kept one frequency. counter_leading_intervals! makes them from the tracepoint
-- power:cpu_frequency, so the table is empty unless you recorded that tracepoint.
--
-- Example:
--   SELECT count(*) AS spans, max(freq) AS top_khz FROM cpu_frequency_counters;
CREATE PERFETTO TABLE cpu_frequency_counters(
  id JOINID(counter.id),
  track_id JOINID(cpu_counter_track.id),
  ts TIMESTAMP,
  dur DURATION,
  -- In kHz.
  freq LONG,
  ucpu JOINID(cpu.id),
  cpu LONG
) AS
SELECT s.id, s.track_id, s.ts, s.dur, CAST(s.value AS INT) AS freq, t.cpu AS ucpu, t.cpu
FROM counter_leading_intervals!((
  SELECT c.id, c.ts, c.track_id, c.value
  FROM _profile!(perf_cpu_counter_track) t CROSS JOIN _profile!(counter) c ON c.track_id = t.id
  WHERE t.name = 'cpufreq')) s
CROSS JOIN _profile!(perf_cpu_counter_track) t ON t.id = s.track_id;
