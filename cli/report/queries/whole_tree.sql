SELECT ${heading}, pct, ${count}samples, period${as_dur}, tree, module
FROM ${tree}
WHERE pct >= ${min_pct}
  AND depth <= ${depth}
  AND ${events}
