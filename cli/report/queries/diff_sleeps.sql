-- Every sleep ends in the scheduler, so this compares the time under each function outside the kernel.
SELECT ${heading}, 100 * (new_total_period - old_total_period) / old_total AS change_pct, old_total_period AS old_dur,
       new_total_period AS new_dur, new_total_period - old_total_period AS delta_dur, function, module
FROM (
  SELECT *, row_number() OVER (PARTITION BY old_event_id ORDER BY abs(new_total_period - old_total_period) DESC) AS place
  FROM (
    SELECT *, total(old_period) OVER (PARTITION BY old_event_id) AS old_total
    FROM ${diff}
    WHERE ${events}
  )
  WHERE module <> '[kernel.kallsyms]'
)
WHERE ${within_limit}
ORDER BY old_event_id, place
