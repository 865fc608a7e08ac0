WITH spans AS (
  SELECT utid, '' AS kind, state AS span, ts, ts_end - ts AS dur FROM thread_state WHERE ts_end NOT NULL
  UNION ALL
  SELECT utid, ' system calls', coalesce(name, 'syscall ' || number), ts, coalesce(dur, 0) FROM perf_syscall
), threads AS (
  SELECT utid, pid, tid, thread.name AS comm FROM thread LEFT JOIN process USING (upid)
)
SELECT perf_trace_json(format('%s %d%s', comm, tid, kind), span, ts, dur)
FROM spans JOIN threads USING (utid)
WHERE ts NOT NULL
  AND ${threads}
  AND ts + dur >= ${from}
  AND ts < ${to}
