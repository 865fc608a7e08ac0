SELECT ${heading}, ${figures}${columns}
FROM (
  SELECT *, row_number() OVER (PARTITION BY event_id ORDER BY ${side}_period DESC) AS place
  FROM ${report}
  WHERE ${side}_samples > 0
    AND ${events}
    AND ${user_frames}
)
WHERE ${within_limit}
ORDER BY event_id, ${order}
