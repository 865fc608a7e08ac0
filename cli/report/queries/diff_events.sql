-- How many of the chosen samples each side has of each of the old side's events.
SELECT event, old_event_id, new_event_id, sum(old_samples), sum(new_samples)
FROM ${diff}
WHERE old_event_id NOT NULL
  AND ${events}
GROUP BY old_event_id
