-- Names for the kernel's letters in thread_state.state and sched.end_state.

-- Returns the name of a state, such as Sleeping for S. Text that is not a known state is returned unchanged.
--
-- Example:
--   SELECT DISTINCT state, sched_state_to_human_readable_string(state) AS name FROM thread_state ORDER BY 1 LIMIT 3;
CREATE PERFETTO FUNCTION sched_state_to_human_readable_string(short_name STRING)
RETURNS STRING AS
SELECT CASE $short_name
  WHEN 'R' THEN 'Runnable'
  WHEN 'R+' THEN 'Runnable (Preempted)'
  WHEN 'S' THEN 'Sleeping'
  WHEN 'D' THEN 'Uninterruptible Sleep'
  WHEN 'T' THEN 'Stopped'
  WHEN 't' THEN 'Traced'
  WHEN 'X' THEN 'Exit (Dead)'
  WHEN 'Z' THEN 'Exit (Zombie)'
  WHEN 'x' THEN 'Task Dead'
  WHEN 'I' THEN 'Idle'
  WHEN 'K' THEN 'Wakekill'
  WHEN 'W' THEN 'Waking'
  WHEN 'P' THEN 'Parked'
  WHEN 'N' THEN 'No Load'
  ELSE $short_name
END;

-- Returns the name of a state, followed by (IO) if io_wait is 1, or by (non-IO) if io_wait is 0.
--
-- Example:
--   SELECT sched_state_io_to_human_readable_string('D', 1) AS name;
CREATE PERFETTO FUNCTION sched_state_io_to_human_readable_string(sched_state STRING, io_wait BOOL)
RETURNS STRING AS
SELECT sched_state_to_human_readable_string($sched_state)
  || CASE $io_wait WHEN 1 THEN ' (IO)' WHEN 0 THEN ' (non-IO)' ELSE '' END;
