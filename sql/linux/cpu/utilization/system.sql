-- How busy the whole machine was. The idle task does not count, and neither does a row of sched whose dur is -1.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;

-- Divides time into periods of `interval` nanoseconds, and returns the machine's CPU usage for each period in which a
-- thread ran, in time order. Each period begins at a multiple of the interval. An interval that is not positive gives
-- no rows.
--
-- Example:
--   SELECT * FROM cpu_utilization_per_period(200000000);
CREATE PERFETTO FUNCTION cpu_utilization_per_period(interval LONG)
RETURNS TABLE(
  ts TIMESTAMP,
  -- The share of all CPUs, from 0 to 1. The number of CPUs is one more than the highest CPU number in sched.
  utilization DOUBLE,
  -- The average number of busy CPUs.
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM _cpu_utilization_per_period!($interval, _cpu_busy_stay);

-- Holds the rows of cpu_utilization_per_period for periods of one second.
--
-- Example:
--   SELECT * FROM cpu_utilization_per_second;
CREATE PERFETTO TABLE cpu_utilization_per_second(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT ts, utilization, unnormalized_utilization FROM cpu_utilization_per_period(1000000000);

-- Estimates the cycles of all threads together, from their time on a CPU and that CPU's frequency. It has one row.
-- Unless you recorded the tracepoint power:cpu_frequency, every column except runtime is NULL.
--
-- Example:
--   SELECT runtime, megacycles FROM cpu_cycles;
CREATE PERFETTO TABLE cpu_cycles(
  -- Thousandths of a cycle. Only the time in which the frequency is known counts.
  millicycles LONG,
  -- Millions of cycles, rounded down.
  megacycles LONG,
  -- The time on a CPU, whether or not its frequency is known.
  runtime DURATION,
  -- The three frequencies are in kHz.
  min_freq LONG,
  max_freq LONG,
  -- The cycles divided by the runtime, so time at an unknown frequency lowers it.
  avg_freq LONG
) AS
SELECT _cpu_cycles_columns!() FROM _cpu_cycles_per_thread_and_cpu;

-- Estimates the cycles of each CPU on which a thread ran. The table cpu_cycles explains the columns.
--
-- Example:
--   SELECT cpu, runtime, megacycles FROM cpu_cycles_per_cpu;
CREATE PERFETTO TABLE cpu_cycles_per_cpu(
  ucpu JOINID(cpu.id), cpu LONG,
  millicycles LONG, megacycles LONG, runtime DURATION, min_freq LONG, max_freq LONG, avg_freq LONG
) AS
SELECT cpu AS ucpu, cpu, _cpu_cycles_columns!() FROM _cpu_cycles_per_thread_and_cpu GROUP BY cpu ORDER BY cpu;
