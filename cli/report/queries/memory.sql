-- A sample weighs its period, times its latency where the hardware measured one.
SELECT event, pct, samples, mean_latency, op, level, data, function
FROM (
  SELECT *, 100 * weight / sum(weight) OVER (PARTITION BY event_id) AS pct,
         row_number() OVER (PARTITION BY event_id ORDER BY weight DESC) AS place
  FROM (
    SELECT event, event_id, op, level, coalesce(data_symbol, data_mapping) AS data, function, count(*) AS samples,
           avg(latency) AS mean_latency, total(period * max(coalesce(latency, 1), 1)) AS weight
    FROM perf_memory AS access JOIN (SELECT sample_id, period FROM perf_sample) USING (sample_id)
    WHERE ${events}
      AND EXISTS (SELECT 1 FROM perf_script WHERE sample_id = access.sample_id AND ${conditions})
    GROUP BY event_id, op, level, data, function
  )
)
WHERE ${within_limit}
ORDER BY event_id, place
