SELECT ${heading}, pct, ${count}samples, period${as_dur}, tree, module
FROM (
  SELECT *, total(period) FILTER (WHERE depth = 0) OVER (PARTITION BY event_id) AS root_period
  FROM ${tree}
  WHERE ${events}
)
WHERE 100.0 * period >= ${min_pct} * root_period
  AND depth <= ${depth}
ORDER BY id
