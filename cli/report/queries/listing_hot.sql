-- The ten hottest rows, with three rows on either side. '...' stands for the others.
WITH numbered AS (
  SELECT *, row_number() OVER () AS position
  FROM ${listing}
  WHERE ${events}
), ranked AS (
  SELECT *, total_samples > 0 AND row_number() OVER (PARTITION BY event_id ORDER BY total_period DESC) <= 10 AS is_hot
  FROM numbered
), marked AS (
  SELECT *, max(is_hot) OVER (PARTITION BY event_id ORDER BY position ROWS BETWEEN 3 PRECEDING AND 3 FOLLOWING) AS is_shown
  FROM ranked
), gaps AS (
  SELECT event AS gap_event, position AS slot, is_shown OR lag(is_shown, 1, 1) OVER (PARTITION BY event_id ORDER BY position) AS is_kept
  FROM marked
)
SELECT ${heading}, total_pct, self_pct, ${columns}
FROM gaps LEFT JOIN marked ON position = slot AND is_shown
WHERE is_kept
ORDER BY slot
