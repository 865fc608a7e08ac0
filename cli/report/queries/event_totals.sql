SELECT event AS counter, samples, total_period AS value, unit, nullif(end_ts - start_ts, 0) AS elapsed_dur
FROM perf_event, trace_bounds
WHERE ${events}
