-- How many of the chosen samples each side has of each event.
SELECT event, old_event_id, new_event_id, sum(old_samples), sum(new_samples)
FROM ${diff}
WHERE ${events}
GROUP BY old_event_id, new_event_id
