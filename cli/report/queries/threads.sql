SELECT ${heading}, self_pct AS pct, ${samples} AS samples, self_period AS ${period}, pid, tid, name
FROM (
  SELECT *, row_number() OVER (PARTITION BY event_id ORDER BY self_period DESC) AS place
  FROM ${report}
  WHERE ${events}
) LEFT JOIN (SELECT utid, name FROM thread) USING (utid)
WHERE ${within_limit}
ORDER BY event_id, place
