-- The event whose samples have the stacks of sleeps.
SELECT event FROM ${schema}perf_event WHERE id = (
  SELECT event_id FROM ${schema}thread_state AS sleep JOIN ${schema}perf_sample USING (sample_id)
  WHERE state IN ('S', 'D') AND ts_end > sleep.ts)
