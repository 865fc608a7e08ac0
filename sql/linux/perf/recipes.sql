-- Common questions about a recording, over perfsql's own tables. Perfetto has no such module.
--
-- Samples come with their event, since the periods of two events must not be added. To report on them, give their ids
-- to perf_selection.

INCLUDE PERFETTO MODULE intervals.intersect;

-- Finds the samples that have the given function anywhere on their stack. It returns each sample once, in time order.
--
-- Example:
--   SELECT event, count(*) AS samples FROM linux_perf_samples_under('worker_main') GROUP BY event;
CREATE PERFETTO FUNCTION linux_perf_samples_under(
  -- The function's name, as perf_report shows it.
  function_name STRING
)
RETURNS TABLE(
  sample_id JOINID(perf_sample.id),
  ts TIMESTAMP,
  utid JOINID(thread.id),
  cpu LONG,
  event STRING,
  period LONG,
  callsite_id JOINID(stack_profile_callsite.id)
) AS
SELECT s.id AS sample_id, s.ts, s.utid, s.cpu, e.event, s.period, s.callsite_id
FROM _profile!(perf_sample) s CROSS JOIN _profile!(perf_event) e ON e.id = s.event_id
WHERE s.callsite_id IN (SELECT DISTINCT callsite_id FROM _profile!(perf_frame) WHERE function = $function_name)
ORDER BY s.id;

-- Finds the samples that fall within given spans of a thread's time, such as the requests in a log. It returns span_id
-- and the columns of linux_perf_samples_under. A span includes its start but not its end. A sample that falls within
-- several spans has a row for each of them.
--
-- Example:
--   SELECT event, count(*) AS samples FROM linux_perf_samples_in!((SELECT * FROM sched WHERE utid != 0))
--   GROUP BY event;
CREATE PERFETTO MACRO linux_perf_samples_in(
  -- Rows with an integer id, ts, dur and utid. A dur of -1 never ends, and a row with a NULL ts, dur or utid is
  -- left out.
  spans TableOrSubquery
)
RETURNS TableOrSubquery AS (
  WITH _perfsql_sampled AS MATERIALIZED (SELECT * FROM _linux_perf_thread_spans!($spans)),
  _perfsql_instants AS (
    SELECT id, ts, 0 AS dur, utid FROM _profile!(perf_sample)
    WHERE utid IN (SELECT utid FROM _perfsql_sampled) AND ts IS NOT NULL
  )
  SELECT i.id_0 AS span_id, s.id AS sample_id, s.ts, s.utid, s.cpu, e.event, s.period, s.callsite_id
  FROM _interval_intersect!((_perfsql_sampled, _perfsql_instants), (utid)) i
  CROSS JOIN _profile!(perf_sample) s ON s.id = i.id_1
  CROSS JOIN _profile!(perf_event) e ON e.id = s.event_id
  LIMIT -1 OFFSET 0
);

-- Prepares the spans for the other macros of this module, by leaving out those that have no start, no length or no
-- thread. The columns are id, ts, dur and utid.
--
-- Example:
--   SELECT * FROM _linux_perf_thread_spans!(sched) LIMIT 3;
CREATE PERFETTO MACRO _linux_perf_thread_spans(spans TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT s.id, s.ts, s.dur, CAST(s.utid AS INTEGER) AS utid FROM $spans s
  WHERE s.ts IS NOT NULL AND s.dur != 0 AND s.utid IS NOT NULL
);

-- Lists the times that a thread slept in the state S or D, if the sleep's stack and length are known. A sleep that
-- outlasts the recording is cut off at the recording's end.
--
-- Example:
--   SELECT state, count(*) AS sleeps, sum(dur) / 1e6 AS ms FROM linux_perf_sleeps GROUP BY state;
CREATE PERFETTO VIEW linux_perf_sleeps(
  id JOINID(thread_state.id),
  ts TIMESTAMP,
  dur DURATION,
  utid JOINID(thread.id),
  state STRING,
  -- The sample that was taken as the thread left its CPU.
  sample_id JOINID(perf_sample.id)
) AS
SELECT id, ts, ts_end - ts AS dur, utid, state, sample_id FROM _profile!(thread_state)
WHERE state IN ('S', 'D') AND sample_id IS NOT NULL AND ts_end > ts;

-- Returns a selection that shows where threads slept. It holds the stack of each row of linux_perf_sleeps, weighted by
-- the length of the sleep in nanoseconds. Pass it to a table such as perf_report.
--
-- Example:
--   SELECT function, total_period / 1e6 AS ms FROM perf_report(linux_perf_off_cpu_selection())
--   WHERE module = 'pipeline' ORDER BY ms DESC LIMIT 3;
CREATE PERFETTO FUNCTION linux_perf_off_cpu_selection()
RETURNS BYTES AS
SELECT perf_selection(sample_id, dur) FROM linux_perf_sleeps;

-- Works like linux_perf_off_cpu_selection, but counts only the part of each sleep that falls within the given spans of
-- its thread. Time that falls within several spans counts once for each of them.
--
-- Example:
--   SELECT function, total_period / 1e6 AS ms FROM perf_report(linux_perf_off_cpu_selection_in!((
--     SELECT id, trace_start() AS ts, 100000000 AS dur, utid FROM thread WHERE name = 'worker')))
--   WHERE module = 'pipeline' ORDER BY ms DESC LIMIT 3;
CREATE PERFETTO MACRO linux_perf_off_cpu_selection_in(
  -- Rows with id, ts, dur and utid, as linux_perf_samples_in! takes them.
  spans TableOrSubquery
)
RETURNS Expr AS (
  WITH _perfsql_waiting AS MATERIALIZED (SELECT * FROM _linux_perf_thread_spans!($spans)),
  _perfsql_sleeps AS (
    SELECT sample_id AS id, ts, dur, utid FROM linux_perf_sleeps WHERE utid IN (SELECT utid FROM _perfsql_waiting)
  )
  SELECT perf_selection(id_1, dur) FROM _interval_intersect!((_perfsql_waiting, _perfsql_sleeps), (utid))
);

-- Divides one event by another in each function, for example to get cache misses per instruction. It returns a row for
-- each function in which the second event has samples, with the self periods of both events and their ratio. The
-- largest denominator comes first. There are no rows unless both events have samples.
--
-- Example:
--   SELECT function, numerator, ratio FROM linux_perf_ratio_by_function('sched:sched_switch', 'cpu-clock') LIMIT 3;
CREATE PERFETTO FUNCTION linux_perf_ratio_by_function(
  -- Events are named as in the column perf_event.event.
  numerator_event STRING,
  denominator_event STRING
)
RETURNS TABLE(function STRING, module STRING, numerator LONG, denominator LONG, ratio DOUBLE) AS
SELECT *, 1.0 * numerator / denominator AS ratio FROM (
  SELECT function, module, sum(iif(event = $numerator_event, self_period, 0)) AS numerator,
    sum(iif(event = $denominator_event, self_period, 0)) AS denominator
  FROM _profile!(perf_report) WHERE event IN ($numerator_event, $denominator_event)
  GROUP BY function, module
)
WHERE denominator > 0 AND EXISTS (SELECT 1 FROM _profile!(perf_event) WHERE event = $numerator_event AND samples > 0)
ORDER BY denominator DESC, function, module;

-- Holds the instructions per cycle of each function that has samples of both events, with the most cycles first. If
-- there are several such events, a cycles event is paired with each instructions event that has the same PMU, group and
-- cgroup, and each pair has its own rows. The table is empty if there is no such pair. For events that it does not
-- recognise, use linux_perf_ratio_by_function.
--
-- Example:
--   SELECT count(*) AS functions, min(ipc) AS lowest FROM linux_perf_ipc_by_function;
CREATE PERFETTO TABLE linux_perf_ipc_by_function(
  function STRING,
  module STRING,
  instructions LONG,
  cycles LONG,
  ipc DOUBLE,
  instructions_event STRING,
  cycles_event STRING
) AS
-- On a hybrid CPU, the upper half of a hardware event's config is its PMU. Arm's raw events are known by name.
WITH _perfsql_counted AS MATERIALIZED (
  SELECT id, event, type, config >> 32 AS pmu, group_id, cgroup,
    type = 0 AND config & 0xffffffff = 0 OR lower(column_name) = 'cpu_cycles' AS is_cycles,
    type = 0 AND config & 0xffffffff = 1 OR lower(column_name) = 'inst_retired' AS is_instructions
  FROM _profile!(perf_event)
)
SELECT r.function, r.module, r.numerator AS instructions, r.denominator AS cycles, r.ratio AS ipc,
  i.event AS instructions_event, c.event AS cycles_event
FROM _perfsql_counted c
CROSS JOIN _perfsql_counted i ON (i.type, i.pmu, i.group_id, i.cgroup) IS (c.type, c.pmu, c.group_id, c.cgroup)
CROSS JOIN linux_perf_ratio_by_function(i.event, c.event) r
WHERE c.is_cycles AND i.is_instructions AND r.numerator > 0
ORDER BY c.id, i.id, r.denominator DESC, r.function, r.module;
