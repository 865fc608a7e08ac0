SELECT group_concat(folded || ' ' || weight || char(10), '')
FROM (
  SELECT coalesce(replace(replace(comm, ';', ':'), char(10), ' ') || ';', '') || coalesce(stack, '[unknown]') AS folded,
         sum(${weight}) AS weight
  FROM ${samples}
  GROUP BY folded
)
