-- How busy each thread kept the CPUs. The idle task does not count, and neither does a row of sched whose dur is -1.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;

-- Divides time into periods of `interval` nanoseconds, and returns a thread's CPU usage for each period in which it
-- ran, in time order. Each period begins at a multiple of the interval. An interval that is not positive gives no rows.
--
-- Example:
--   SELECT u.* FROM thread o, cpu_thread_utilization_per_period(200000000, o.utid) u WHERE o.name = 'compactor';
CREATE PERFETTO FUNCTION cpu_thread_utilization_per_period(interval LONG, utid JOINID(thread.id))
RETURNS TABLE(
  ts TIMESTAMP,
  -- The share of all CPUs, from 0 to 1. The number of CPUs is one more than the highest CPU number in sched.
  utilization DOUBLE,
  -- The average number of CPUs that it kept busy.
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM _cpu_utilization_per_period!($interval, (SELECT ts, dur FROM _cpu_busy_stay WHERE utid = $utid));

-- Works like cpu_thread_utilization_per_period, with periods of one second.
--
-- Example:
--   SELECT u.* FROM thread o, cpu_thread_utilization_per_second(o.utid) u WHERE o.name = 'compactor';
CREATE PERFETTO FUNCTION cpu_thread_utilization_per_second(utid JOINID(thread.id))
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT ts, utilization, unnormalized_utilization FROM cpu_thread_utilization_per_period(1000000000, $utid);

-- Estimates the cycles of each thread that ran. The table cpu_cycles in linux.cpu.utilization.system explains the
-- columns.
--
-- Example:
--   SELECT name, runtime, megacycles FROM cpu_cycles_per_thread JOIN thread USING (utid) ORDER BY runtime DESC LIMIT 3;
CREATE PERFETTO TABLE cpu_cycles_per_thread(
  utid JOINID(thread.id),
  millicycles LONG, megacycles LONG, runtime DURATION, min_freq LONG, max_freq LONG, avg_freq LONG
) AS
SELECT utid, _cpu_cycles_columns!() FROM _cpu_cycles_per_thread_and_cpu GROUP BY utid ORDER BY utid;
