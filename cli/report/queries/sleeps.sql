${schema}perf_script JOIN (
    -- A sleep has the stack of the sample at which its thread left the CPU.
    SELECT sample_id, (SELECT event_id FROM ${schema}perf_sample WHERE id = sleep.sample_id) AS event_id,
           ${sleep_end} - ${sleep_start} AS asleep
    FROM ${schema}thread_state AS sleep
    WHERE state IN ('S', 'D') AND asleep > 0) USING (sample_id, event_id)
