WITH states AS MATERIALIZED (
  SELECT utid,
         sum(iif(state = 'Running', total_dur, 0)) AS running_dur,
         sum(iif(state IN ('R', 'R+'), total_dur, 0)) AS runnable_dur,
         sum(iif(state IN ('S', 'D', 'I'), total_dur, 0)) AS asleep_dur
  FROM ${states} GROUP BY utid
), threads AS (
  SELECT utid, pid, tid, thread.name AS comm FROM thread LEFT JOIN process USING (upid)
)
SELECT event, pct, samples, running_dur, runnable_dur, asleep_dur, pid, tid, comm AS name
FROM (
  SELECT events.*, threads.*, running_dur, runnable_dur, asleep_dur,
         coalesce(self_pct, 0.0) AS pct, coalesce(self_samples, 0) AS samples,
         row_number() OVER (PARTITION BY event_id ORDER BY self_period DESC, running_dur DESC) AS place
  FROM (
    SELECT id AS event_id, event FROM perf_event
    WHERE ${events}
  ) AS events
  JOIN threads
  LEFT JOIN states USING (utid)
  LEFT JOIN (SELECT event_id, utid, self_pct, self_samples, self_period FROM ${report}) USING (event_id, utid)
  WHERE (self_samples > 0 OR running_dur NOT NULL)
    AND (self_samples > 0 OR ${threads})
)
WHERE ${within_limit}
ORDER BY event_id, place
