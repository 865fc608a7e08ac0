SELECT coalesce(z_period > 3, 1) AS is_beyond_noise,
       format('%s (%s) grew by %s of the old total of %s%s', function, module,
              iif(old_total > 0, format('%.2f%%', 100 * delta_period / old_total), 'more than all'), event,
              iif(z_period NOT NULL, format(' (z = %.1f)', z_period), '')) AS message
FROM (
  SELECT *, total(old_period) OVER (PARTITION BY old_event_id) AS old_total
  FROM ${diff}
  WHERE ${events}
)
WHERE 100.0 * delta_period > ${threshold} * old_total
ORDER BY old_event_id, delta_period DESC
