-- How many threads ran or waited at each moment. Each table has a row wherever a counted span starts or ends, in order
-- of ts, and its count holds until the next row. A span whose dur is -1 never ends, unless a later row shows that
-- the recording only missed its end. It then counts until that row.

INCLUDE PERFETTO MODULE intervals.overlap;

-- The ts and value of the step function that counts the threads in one state.
--
-- Example:
--   SELECT max(value) AS most FROM _sched_thread_count!('R+');
CREATE PERFETTO MACRO _sched_thread_count(state Expr)
RETURNS TableOrSubquery AS intervals_overlap_count!((
  SELECT s.ts, iif(s.dur != -1, s.dur, coalesce(
    (SELECT n.ts FROM _profile!(thread_state) n WHERE n.utid = s.utid AND n.ts > s.ts ORDER BY n.ts LIMIT 1) - s.ts,
    -1)) AS dur
  FROM _profile!(thread_state) s WHERE s.state = $state), ts, dur);

-- The number of threads in the state R. Preempted ones, in R+, do not count.
--
-- Example:
--   SELECT * FROM sched_runnable_thread_count ORDER BY runnable_thread_count DESC, ts LIMIT 3;
CREATE PERFETTO TABLE sched_runnable_thread_count(ts TIMESTAMP, runnable_thread_count LONG) AS
SELECT ts, value AS runnable_thread_count FROM _sched_thread_count!('R') ORDER BY ts;

-- The number of threads in the state D.
--
-- Example:
--   SELECT count(*) AS moments FROM sched_uninterruptible_sleep_thread_count
--   WHERE uninterruptible_sleep_thread_count > 0;
CREATE PERFETTO TABLE sched_uninterruptible_sleep_thread_count(ts TIMESTAMP, uninterruptible_sleep_thread_count LONG) AS
SELECT ts, value AS uninterruptible_sleep_thread_count FROM _sched_thread_count!('D') ORDER BY ts;

-- The number of CPUs that run a thread other than the idle task.
--
-- Example:
--   SELECT * FROM sched_active_cpu_count LIMIT 3;
CREATE PERFETTO TABLE sched_active_cpu_count(ts TIMESTAMP, active_cpu_count LONG) AS
SELECT ts, value AS active_cpu_count
FROM intervals_overlap_count!((
  SELECT s.ts, iif(s.dur != -1, s.dur, coalesce(
    (SELECT n.ts FROM _profile!(sched) n WHERE n.cpu = s.cpu AND n.ts > s.ts ORDER BY n.ts LIMIT 1) - s.ts,
    (SELECT n.ts FROM _profile!(sched) n WHERE n.utid = s.utid AND n.ts > s.ts ORDER BY n.ts LIMIT 1) - s.ts,
    -1)) AS dur
  FROM _profile!(sched) s WHERE s.utid NOT IN (SELECT utid FROM _profile!(thread) WHERE is_idle = 1)), ts, dur)
ORDER BY ts;
