-- How long threads waited for a CPU.

INCLUDE PERFETTO MODULE sched.runnable;

-- Shows how long a thread waited for a CPU before each time that it ran. It has a row for each finished Running state
-- that follows such a wait, ordered by thread_state_id.
--
-- Example:
--   SELECT utid, latency_dur FROM sched_latency_for_running_interval ORDER BY latency_dur DESC LIMIT 3;
CREATE PERFETTO TABLE sched_latency_for_running_interval(
  -- The Running state.
  thread_state_id JOINID(thread_state.id),
  -- The row of sched that matches the Running state.
  sched_id JOINID(sched.id),
  utid JOINID(thread.id),
  -- The thread's latest finished R or R+ state before it.
  runnable_latency_id JOINID(thread_state.id),
  -- That state's length.
  latency_dur DURATION
) AS
SELECT p.id AS thread_state_id,
  (SELECT s.id FROM _profile!(sched) s WHERE s.ts = r.ts AND +s.utid = r.utid AND +s.dur = r.dur) AS sched_id,
  r.utid, w.id AS runnable_latency_id, w.dur AS latency_dur
FROM sched_previous_runnable_on_thread p
CROSS JOIN _profile!(thread_state) w ON w.id = p.prev_runnable_id
CROSS JOIN _profile!(thread_state) r ON r.id = p.id;
