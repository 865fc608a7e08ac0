-- How busy the whole machine was. Only finished stays outside the idle task count.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;

-- The load in each period in which a thread ran, in time order. Periods begin at multiples of interval, which must be
-- positive to give any rows.
--
-- Example:
--   SELECT * FROM cpu_utilization_per_period(200000000);
CREATE PERFETTO FUNCTION cpu_utilization_per_period(interval LONG)
RETURNS TABLE(
  ts TIMESTAMP,
  -- From 0 to 1: the next column divided by one more than the highest CPU number in sched.
  utilization DOUBLE,
  -- The average number of busy CPUs.
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM _cpu_utilization_per_period!($interval, _cpu_busy_stay);

-- The rows of cpu_utilization_per_period for periods of one second.
--
-- Example:
--   SELECT * FROM cpu_utilization_per_second;
CREATE PERFETTO TABLE cpu_utilization_per_second(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT ts, utilization, unnormalized_utilization FROM cpu_utilization_per_period(1000000000);

-- One row with the cycles of all threads, worked out from their time on a CPU and its frequency. Without the tracepoint
-- power:cpu_frequency, all columns but runtime are NULL.
--
-- Example:
--   SELECT runtime, megacycles FROM cpu_cycles;
CREATE PERFETTO TABLE cpu_cycles(
  -- Thousandths of a cycle, in the time whose frequency is known.
  millicycles LONG,
  -- Millions of cycles, rounded down.
  megacycles LONG,
  -- The time on a CPU, whether or not its frequency is known.
  runtime DURATION,
  -- In kHz, as are the next two.
  min_freq LONG,
  max_freq LONG,
  -- The millicycles for each whole microsecond of runtime, so time at an unknown frequency lowers it.
  avg_freq LONG
) AS
SELECT _cpu_cycles_columns!() FROM _cpu_cycles_per_thread_and_cpu;

-- The columns of cpu_cycles for each CPU on which a thread ran.
--
-- Example:
--   SELECT cpu, runtime, megacycles FROM cpu_cycles_per_cpu;
CREATE PERFETTO TABLE cpu_cycles_per_cpu(
  ucpu JOINID(cpu.id), cpu LONG,
  millicycles LONG, megacycles LONG, runtime DURATION, min_freq LONG, max_freq LONG, avg_freq LONG
) AS
SELECT cpu AS ucpu, cpu, _cpu_cycles_columns!() FROM _cpu_cycles_per_thread_and_cpu GROUP BY cpu ORDER BY cpu;
