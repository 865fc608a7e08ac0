-- How many threads ran or waited at each moment. Each table has a row for every moment at which a state that it counts
-- starts or ends, in time order. The count holds until the next row. A state whose dur is -1 never ends, unless a later
-- row shows that the recording missed its end. In that case the state counts until that later row.

INCLUDE PERFETTO MODULE intervals.overlap;

-- Counts the threads that are in the given state over time. The columns are ts and value.
--
-- Example:
--   SELECT max(value) AS most FROM _sched_thread_count!('R+');
CREATE PERFETTO MACRO _sched_thread_count(state Expr)
RETURNS TableOrSubquery AS intervals_overlap_count!((
  SELECT s.ts, iif(s.dur != -1, s.dur, coalesce(
    (SELECT n.ts FROM _profile!(thread_state) n WHERE n.utid = s.utid AND n.ts > s.ts ORDER BY n.ts LIMIT 1) - s.ts,
    -1)) AS dur
  FROM _profile!(thread_state) s WHERE s.state = $state), ts, dur);

-- Holds the number of threads that are waiting for a CPU in the state R. Preempted threads, whose state is R+, are not
-- counted.
--
-- Example:
--   SELECT * FROM sched_runnable_thread_count ORDER BY runnable_thread_count DESC, ts LIMIT 3;
CREATE PERFETTO TABLE sched_runnable_thread_count(ts TIMESTAMP, runnable_thread_count LONG) AS
SELECT ts, value AS runnable_thread_count FROM _sched_thread_count!('R') ORDER BY ts;

-- Holds the number of threads that are in uninterruptible sleep, which is the state D.
--
-- Example:
--   SELECT count(*) AS moments FROM sched_uninterruptible_sleep_thread_count
--   WHERE uninterruptible_sleep_thread_count > 0;
CREATE PERFETTO TABLE sched_uninterruptible_sleep_thread_count(ts TIMESTAMP, uninterruptible_sleep_thread_count LONG) AS
SELECT ts, value AS uninterruptible_sleep_thread_count FROM _sched_thread_count!('D') ORDER BY ts;

-- Holds the number of CPUs that are running a thread other than the idle task.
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
