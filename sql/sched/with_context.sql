-- The table sched with the names of threads and processes.

-- Has every row of sched, including those of the idle task, together with its thread and process. The process's columns
-- are NULL if the thread has no known process.
--
-- Example:
--   SELECT thread_name, process_name, dur, end_state FROM sched_with_thread_process ORDER BY dur DESC LIMIT 3;
CREATE PERFETTO VIEW sched_with_thread_process(
  id ID,
  ts TIMESTAMP,
  dur DURATION,
  utid JOINID(thread.id),
  thread_name STRING,
  upid JOINID(process.id),
  process_name STRING,
  cpu LONG,
  end_state STRING,
  priority LONG
) AS
SELECT s.id, s.ts, s.dur, s.utid, t.name AS thread_name, t.upid, p.name AS process_name, s.cpu, s.end_state, s.priority
FROM _profile!(sched) s
LEFT JOIN _profile!(thread) t ON t.utid = s.utid
LEFT JOIN _profile!(process) p ON p.upid = t.upid;
