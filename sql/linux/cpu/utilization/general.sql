-- Helpers for the other three modules of linux.cpu.utilization.

INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE linux.cpu.frequency;

-- Lists the rows of sched in which a CPU was busy. It leaves out the idle task, and rows whose dur is -1.
--
-- Example:
--   SELECT cpu, sum(dur) AS dur FROM _cpu_busy_stay GROUP BY cpu;
CREATE PERFETTO VIEW _cpu_busy_stay(id JOINID(sched.id), ts TIMESTAMP, dur DURATION, cpu LONG, utid JOINID(thread.id)) AS
SELECT id, ts, dur, cpu, utid FROM _profile!(sched)
WHERE dur != -1 AND utid NOT IN (SELECT utid FROM _profile!(thread) WHERE is_idle = 1);

-- Holds the number of CPUs, which is taken to be one more than the highest CPU number in sched.
--
-- Example:
--   SELECT * FROM _cpu_count;
CREATE PERFETTO TABLE _cpu_count(cpus LONG) AS SELECT max(cpu) + 1 AS cpus FROM _profile!(sched);

-- Computes the CPU usage in each period of `interval` nanoseconds from the given rows of sched. A row that crosses the
-- end of a period is split there. The columns are ts, utilization and unnormalized_utilization, in time order. An
-- interval that is not positive gives no rows.
--
-- Example:
--   SELECT * FROM _cpu_utilization_per_period!(200000000, (SELECT * FROM _cpu_busy_stay WHERE cpu = 0));
CREATE PERFETTO MACRO _cpu_utilization_per_period(
  interval Expr,
  -- Rows with ts and dur.
  stays TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH RECURSIVE _perfsql_pieces(period, ts, end_ts) AS (
    SELECT s.ts - s.ts % ($interval), s.ts, s.ts + s.dur FROM $stays s WHERE ($interval) > 0
    UNION ALL
    SELECT period + ($interval), period + ($interval), end_ts FROM _perfsql_pieces WHERE end_ts - period > ($interval)
  )
  SELECT ts, busy / (SELECT cpus FROM _cpu_count) AS utilization, busy AS unnormalized_utilization FROM (
    SELECT period AS ts, total(min(end_ts, period + ($interval)) - ts) / ($interval) AS busy
    FROM _perfsql_pieces GROUP BY period
  )
  ORDER BY ts
);

-- Holds the time that each thread ran on each CPU, and an estimate of its cycles. The estimate covers only the time in
-- which the CPU's frequency is known.
--
-- Example:
--   SELECT utid, cpu, runtime, millicycles FROM _cpu_cycles_per_thread_and_cpu ORDER BY runtime DESC LIMIT 3;
CREATE PERFETTO TABLE _cpu_cycles_per_thread_and_cpu(
  utid JOINID(thread.id), cpu LONG, millicycles LONG, runtime DURATION, min_freq LONG, max_freq LONG
) AS
SELECT utid, cpu, sum(millicycles) AS millicycles, sum(runtime) AS runtime, min(freq) AS min_freq, max(freq) AS max_freq
FROM (
  SELECT utid, cpu, dur AS runtime, NULL AS freq, NULL AS millicycles FROM _cpu_busy_stay
  UNION ALL
  -- The two ids carry the thread and the frequency. The product is split because dur * kHz overflows within an hour.
  SELECT id_0, cpu, 0, id_1, dur / 1000 * id_1 + dur % 1000 * id_1 / 1000 FROM _interval_intersect!((
    (SELECT utid AS id, ts, dur, cpu FROM _cpu_busy_stay WHERE dur > 0),
    (SELECT freq AS id, ts, dur, cpu FROM cpu_frequency_counters WHERE dur > 0)), (cpu))
)
GROUP BY utid, cpu;

-- Expands to the six columns of cpu_cycles, written as aggregates over _cpu_cycles_per_thread_and_cpu.
--
-- Example:
--   SELECT _cpu_cycles_columns!() FROM _cpu_cycles_per_thread_and_cpu WHERE cpu = 0;
CREATE PERFETTO MACRO _cpu_cycles_columns()
RETURNS _ProjectionFragment AS
sum(millicycles) AS millicycles, sum(millicycles) / 1000000000 AS megacycles, sum(runtime) AS runtime,
min(min_freq) AS min_freq, max(max_freq) AS max_freq, sum(millicycles) / (sum(runtime) / 1000) AS avg_freq;
