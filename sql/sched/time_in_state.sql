-- How long threads and CPUs spent in each state. A state whose dur is -1 adds no time.

-- Holds the time that each thread spent in each of its states, ordered by thread and then by state.
--
-- Example:
--   SELECT state, time_in_state, percentage_in_state FROM sched_time_in_state_for_thread
--   JOIN thread USING (utid) WHERE name = 'compactor';
CREATE PERFETTO TABLE sched_time_in_state_for_thread(
  utid JOINID(thread.id),
  -- The thread's time in all states, not only in Running.
  total_runtime DURATION,
  state STRING,
  time_in_state DURATION,
  -- Rounded down; NULL if total_runtime is 0.
  percentage_in_state LONG
) AS
SELECT utid, sum(dur) OVER whole AS total_runtime, state, dur AS time_in_state,
  CAST(100 * dur / sum(dur) OVER whole AS INT) AS percentage_in_state
FROM (SELECT utid, state, sum(max(dur, 0)) AS dur FROM _profile!(thread_state) GROUP BY utid, state)
WINDOW whole AS (PARTITION BY utid)
ORDER BY utid, state;

-- Holds the percentage of its time that each thread spent in each state, with one row for each thread. A column is NULL
-- if the thread was never in that state.
--
-- Example:
--   SELECT name, running, runnable, sleeping FROM sched_percentage_of_time_in_state
--   JOIN thread USING (utid) WHERE name IN ('compactor', 'storage') ORDER BY name;
CREATE PERFETTO TABLE sched_percentage_of_time_in_state(
  utid JOINID(thread.id),
  running LONG,
  -- The state R.
  runnable LONG,
  -- The state R+.
  runnable_preempted LONG,
  -- The state S.
  sleeping LONG,
  -- The state D.
  uninterruptible_sleep LONG,
  -- The sum for T, t, X, Z, x, I, K, W, P and N.
  other LONG
) AS
SELECT utid,
  sum(percentage_in_state) FILTER (WHERE state = 'Running') AS running,
  sum(percentage_in_state) FILTER (WHERE state = 'R') AS runnable,
  sum(percentage_in_state) FILTER (WHERE state = 'R+') AS runnable_preempted,
  sum(percentage_in_state) FILTER (WHERE state = 'S') AS sleeping,
  sum(percentage_in_state) FILTER (WHERE state = 'D') AS uninterruptible_sleep,
  sum(percentage_in_state) FILTER (WHERE state IN ('T', 't', 'X', 'Z', 'x', 'I', 'K', 'W', 'P', 'N')) AS other
FROM sched_time_in_state_for_thread
GROUP BY utid ORDER BY utid;

-- Returns the end of a window of time. If dur is -1, the result is the latest possible time. If dur is less than -1,
-- the result is NULL.
--
-- Example:
--   SELECT _sched_window_end!(100, 20) AS end_ts;
CREATE PERFETTO MACRO _sched_window_end(ts Expr, dur Expr)
RETURNS Expr AS (CASE WHEN $dur >= 0 THEN $ts + $dur WHEN $dur = -1 THEN 0x7fffffffffffffff END);

-- Sums a thread's time by state and by CPU, within the window that starts at ts and lasts for dur. The longest time
-- comes first. A window whose dur is -1 never ends.
--
-- Example:
--   SELECT state, cpu, blocked_function, s.dur FROM thread t,
--     sched_time_in_state_and_cpu_for_thread_in_interval(trace_start(), trace_dur(), t.utid) s
--   WHERE t.name = 'compactor';
CREATE PERFETTO FUNCTION sched_time_in_state_and_cpu_for_thread_in_interval(
  ts TIMESTAMP, dur DURATION, utid JOINID(thread.id))
RETURNS TABLE(state STRING, io_wait BOOL, cpu LONG, blocked_function STRING, dur DURATION) AS
SELECT s.state, s.io_wait, s.cpu, s.blocked_function,
  sum(min(s.ts + s.dur, _sched_window_end!($ts, $dur)) - max(s.ts, $ts)) AS dur
FROM _profile!(thread_state) s
WHERE s.utid = $utid AND +s.dur > 0 AND s.ts + s.dur > $ts AND s.ts < _sched_window_end!($ts, $dur)
  -- A thread's states do not overlap, so the search can begin at the one that holds the window's start.
  AND s.ts >= coalesce(
    (SELECT b.ts FROM _profile!(thread_state) b WHERE b.utid = $utid AND b.ts <= $ts ORDER BY b.ts DESC LIMIT 1), $ts)
GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC, 1, 2, 3, 4;

-- Sums a thread's time by state, within the window that starts at ts and lasts for dur. The longest time comes first. A
-- window whose dur is -1 never ends.
--
-- Example:
--   SELECT state, blocked_function, s.dur FROM thread t,
--     sched_time_in_state_for_thread_in_interval(trace_start(), trace_dur(), t.utid) s
--   WHERE t.name = 'compactor';
CREATE PERFETTO FUNCTION sched_time_in_state_for_thread_in_interval(ts TIMESTAMP, dur DURATION, utid JOINID(thread.id))
RETURNS TABLE(state STRING, io_wait BOOL, blocked_function STRING, dur DURATION) AS
SELECT state, io_wait, blocked_function, sum(dur) AS dur
FROM sched_time_in_state_and_cpu_for_thread_in_interval($ts, $dur, $utid)
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3;

-- Sums a CPU's time within the window that starts at ts and lasts for dur. The time is grouped and ordered by
-- end_state, which is the state in which the running thread left the CPU. The idle task's time is included. A window
-- whose dur is -1 never ends.
--
-- Example:
--   SELECT * FROM sched_time_in_state_for_cpu_in_interval(0, trace_start(), 100000000);
CREATE PERFETTO FUNCTION sched_time_in_state_for_cpu_in_interval(cpu LONG, ts TIMESTAMP, dur DURATION)
RETURNS TABLE(end_state STRING, dur DURATION) AS
SELECT s.end_state, sum(min(s.ts + s.dur, _sched_window_end!($ts, $dur)) - max(s.ts, $ts)) AS dur
FROM _profile!(sched) s
WHERE s.cpu = $cpu AND s.dur != -1 AND (s.ts + s.dur > $ts OR s.ts = $ts) AND s.ts < _sched_window_end!($ts, $dur)
  -- A CPU's stays do not overlap, so the search can begin at the one that holds the window's start.
  AND s.ts >= coalesce(
    (SELECT b.ts FROM _profile!(sched) b WHERE b.cpu = $cpu AND b.ts <= $ts ORDER BY b.ts DESC LIMIT 1), $ts)
GROUP BY 1 ORDER BY 1;
