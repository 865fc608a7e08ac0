SELECT perf_flamegraph_diff(stack, old_weight, new_weight, ${title}, ${options})
FROM (
  SELECT stack, ${old_weight} AS old_weight, 0 AS new_weight FROM ${old_samples}
  UNION ALL
  SELECT stack, 0, ${new_weight} FROM ${new_samples}
)
