(
    SELECT utid, state, ${end} - ${start} AS total_dur
    FROM thread_state WHERE dur >= 0 AND total_dur > 0)
