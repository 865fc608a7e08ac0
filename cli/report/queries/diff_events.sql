-- What each side has of each event, among the chosen samples.
SELECT event, old_event_id, new_event_id, sum(old_samples), sum(new_samples), total(old_period), total(new_period),
       ${is_chosen}
FROM ${diff}
GROUP BY old_event_id, new_event_id
