-- change_pct is of the event's old total. A z beyond 3 is more than sampling noise.
SELECT event, 100 * delta_period / old_total AS change_pct, old_period${old_dur}, new_period${new_dur},
       delta_period${delta_dur}, z_period AS z, function, module
FROM (
  SELECT *, total(old_period) OVER (PARTITION BY old_event_id) AS old_total,
         row_number() OVER (PARTITION BY old_event_id ORDER BY abs(delta_period) DESC) AS place
  FROM ${diff}
  WHERE ${events} AND old_samples + new_samples > 0
)
WHERE ${within_limit}
ORDER BY old_event_id, place
