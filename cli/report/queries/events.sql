-- Lists the events, with the one that best stands for CPU time first. An auxiliary event is shown only on request, or
-- if no other has samples.
SELECT event, unit = 'ns', samples > 0,
       event GLOB 'context-switches*' OR event GLOB 'sched:*' OR event GLOB '*syscalls:*' OR event = 'offcpu-time'
         -- The samples of a CPU profile in pprof's format only repeat its time.
         OR (${is_table} AND event = 'samples' AND 'cpu' IN (SELECT event FROM ${schema}perf_event))
         AS is_auxiliary,
       ${is_named}
FROM ${schema}perf_event
ORDER BY samples = 0, is_auxiliary,
         name IS NOT (SELECT str_value FROM ${schema}metadata m WHERE m.name = 'default_event'),
         NOT (event LIKE '%cpu-clock%' OR event LIKE '%task-clock%' OR event LIKE '%cycles%' OR event = 'cpu'),
         NOT coalesce(is_leader, 1), type IS 2, iif(event LIKE '%cycles%', -samples, 0), id
