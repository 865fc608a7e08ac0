SELECT group_concat(folded || ' ' || weight || char(10), '')
FROM (
  SELECT coalesce(replace(replace(comm, ';', ':'), char(10), ' ') || ';', '') || coalesce(stack, '[unknown]') AS folded,
         sum(weight) AS weight
  FROM (
    SELECT comm, callsite_id, sum(${weight}) AS weight FROM ${samples}
    GROUP BY comm, callsite_id
  ) LEFT JOIN perf_stack USING (callsite_id)
  GROUP BY folded
)
