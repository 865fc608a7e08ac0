-- How busy each thread kept the CPUs. Only finished stays outside the idle task count.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;

-- A thread's load in each period in which it ran, in time order. Periods begin at multiples of interval, which must be
-- positive to give any rows.
--
-- Example:
--   SELECT u.* FROM thread o, cpu_thread_utilization_per_period(200000000, o.utid) u WHERE o.name = 'compactor';
CREATE PERFETTO FUNCTION cpu_thread_utilization_per_period(interval LONG, utid JOINID(thread.id))
RETURNS TABLE(
  ts TIMESTAMP,
  -- From 0 to 1: the next column divided by one more than the highest CPU number in sched.
  utilization DOUBLE,
  -- The average number of CPUs that it kept busy.
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM _cpu_utilization_per_period!($interval, (SELECT ts, dur FROM _cpu_busy_stay WHERE utid = $utid));

-- The rows of cpu_thread_utilization_per_period for periods of one second.
--
-- Example:
--   SELECT u.* FROM thread o, cpu_thread_utilization_per_second(o.utid) u WHERE o.name = 'compactor';
CREATE PERFETTO FUNCTION cpu_thread_utilization_per_second(utid JOINID(thread.id))
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT ts, utilization, unnormalized_utilization FROM cpu_thread_utilization_per_period(1000000000, $utid);

-- For each thread that ran, the columns of cpu_cycles in linux.cpu.utilization.system.
--
-- Example:
--   SELECT name, runtime, megacycles FROM cpu_cycles_per_thread JOIN thread USING (utid) ORDER BY runtime DESC LIMIT 3;
CREATE PERFETTO TABLE cpu_cycles_per_thread(
  utid JOINID(thread.id),
  millicycles LONG, megacycles LONG, runtime DURATION, min_freq LONG, max_freq LONG, avg_freq LONG
) AS
SELECT utid, _cpu_cycles_columns!() FROM _cpu_cycles_per_thread_and_cpu GROUP BY utid ORDER BY utid;
