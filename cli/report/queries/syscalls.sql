WITH totals AS (
  SELECT coalesce(name, number) AS syscall, 100 * sum(dur) / sum(total(dur)) OVER () AS pct, count(*) AS calls,
         count(error) AS errors, sum(dur) AS total_dur, avg(dur) AS mean_dur, max(dur) AS max_dur
  FROM perf_syscall AS call
  -- A new thread returns from its parent's call, which is counted already.
  WHERE (sample_id IS NULL AND ret IS 0 AND name IN ('clone', 'clone3', 'fork', 'vfork')) IS NOT TRUE
    AND EXISTS (SELECT 1 FROM perf_script WHERE sample_id = coalesce(call.sample_id, call.end_sample_id) AND ${conditions})
  GROUP BY syscall
)
SELECT syscall, pct, calls, errors, total_dur, mean_dur, max_dur
FROM (SELECT *, row_number() OVER (ORDER BY total_dur DESC, calls DESC, syscall) AS place FROM totals)
WHERE ${within_limit}
ORDER BY place
