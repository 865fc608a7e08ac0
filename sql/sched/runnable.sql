-- The waits for a CPU that came before each time that a thread ran.

-- Links each time that a thread ran to its latest wait for a CPU. It has a row for each finished Running state, ordered
-- by id. Only finished waits count.
--
-- Example:
--   SELECT * FROM sched_previous_runnable_on_thread WHERE prev_wakeup_runnable_id NOT NULL LIMIT 3;
CREATE PERFETTO TABLE sched_previous_runnable_on_thread(
  id JOINID(thread_state.id),
  -- The latest R or R+ state, or NULL.
  prev_runnable_id JOINID(thread_state.id),
  -- The latest R or R+ state that began with a wake-up by a thread rather than by an interrupt, or NULL.
  prev_wakeup_runnable_id JOINID(thread_state.id)
) AS
SELECT id, prev_runnable_id, prev_wakeup_runnable_id FROM (
  SELECT id, is_running, max(runnable_id) OVER history AS prev_runnable_id,
    max(woken_id) OVER history AS prev_wakeup_runnable_id
  FROM (
    SELECT id, utid, state = 'Running' AS is_running, iif(state != 'Running', id, NULL) AS runnable_id,
      iif(state != 'Running' AND waker_utid IS NOT NULL AND irq_context IS NOT 1, id, NULL) AS woken_id
    FROM _profile!(thread_state) WHERE dur != -1 AND +state IN ('Running', 'R', 'R+')
  )
  WINDOW history AS (PARTITION BY utid ORDER BY id ROWS UNBOUNDED PRECEDING)
)
WHERE is_running
ORDER BY id;
