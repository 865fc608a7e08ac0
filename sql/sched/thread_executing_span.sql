-- Executing spans, and which span woke which. An executing span is a stretch of time in which a thread works between
-- two waits.

-- Has a row for each executing span. A span begins when another thread wakes this thread from the state S, D or I. A
-- thread's first state also begins a span if that state is R. A span lasts until the sleep that comes before the
-- thread's next span. States whose dur is -1 are ignored.
--
-- Example:
--   SELECT id, utid, waker_id, idle_state, dur FROM _wakeup_graph WHERE waker_id NOT NULL LIMIT 3;
CREATE PERFETTO TABLE _wakeup_graph(
  utid JOINID(thread.id),
  -- The id of the span's first state, which also identifies the span.
  id JOINID(thread_state.id),
  -- The span that woke this one, or NULL if an interrupt did.
  waker_id LONG,
  ts TIMESTAMP,
  -- The state in which the thread slept before the span, or IRQ if an interrupt ended the sleep.
  idle_state STRING,
  idle_reason STRING,
  idle_dur DURATION,
  -- 0 if the thread slept in the state S and another thread's span woke it, and 1 otherwise.
  is_idle_reason_self BOOL,
  prev_id LONG,
  next_id LONG,
  dur DURATION,
  is_next_idle_reason_self BOOL
) AS
WITH _perfsql_states AS MATERIALIZED (
  SELECT id, utid, ts, state, waker_id, irq_context OR io_wait AS by_interrupt,
    state = 'R' AND lag(id) OVER history IS NULL AS is_first,
    iif(lag(ts + dur) OVER history = ts, lag(state) OVER history, NULL) AS state_before,
    lag(dur) OVER history AS dur_before,
    lag(blocked_function) OVER history AS reason_before,
    first_value(id) OVER history AS first_id,
    first_value(state) OVER history AS first_state,
    max(id) FILTER (WHERE waker_id IS NOT NULL) OVER history AS last_woken_id
  FROM _profile!(thread_state) WHERE dur != -1
  WINDOW history AS (PARTITION BY utid ORDER BY id)
),
_perfsql_ends AS MATERIALIZED (
  SELECT utid, max(ts + dur) AS end_ts FROM _profile!(thread_state) WHERE dur != -1 GROUP BY utid
),
_perfsql_spans AS (
  SELECT s.utid, s.id, s.ts, s.state_before, s.reason_before, s.dur_before, s.by_interrupt, e.end_ts,
    iif(s.by_interrupt, NULL, coalesce(w.last_woken_id, iif(w.first_state = 'R', w.first_id, NULL))) AS waker_id
  FROM _perfsql_states s
  CROSS JOIN _perfsql_ends e ON e.utid = s.utid
  LEFT JOIN _perfsql_states w ON w.id = s.waker_id
  WHERE s.is_first OR (s.waker_id IS NOT NULL AND s.state_before IN ('S', 'D', 'I'))
)
SELECT utid, id, waker_id, ts,
  iif(by_interrupt, 'IRQ', state_before) AS idle_state,
  reason_before AS idle_reason,
  dur_before AS idle_dur,
  waker_id IS NULL OR coalesce(state_before IN ('D', 'I'), FALSE) AS is_idle_reason_self,
  lag(id) OVER history AS prev_id,
  lead(id) OVER history AS next_id,
  coalesce(lead(ts - dur_before) OVER history, end_ts) - ts AS dur,
  lead(waker_id IS NULL OR state_before IN ('D', 'I')) OVER history AS is_next_idle_reason_self
FROM _perfsql_spans
WINDOW history AS (PARTITION BY utid ORDER BY id)
ORDER BY id;

-- Holds the time from which a thread's moments are assigned to each of its spans. The column `since` is the start of
-- the sleep before the span. For a thread's first span it is -1, so that this span covers all earlier time.
--
-- Example:
--   SELECT * FROM _executing_span_start WHERE since > 0 LIMIT 3;
CREATE PERFETTO TABLE _executing_span_start(id JOINID(_wakeup_graph.id), utid JOINID(thread.id), since TIMESTAMP) AS
SELECT id, utid, iif(prev_id IS NULL, -1, ts - idle_dur) AS since FROM _wakeup_graph;

CREATE PERFETTO INDEX _executing_span_start_by_thread ON _executing_span_start(utid, since);

-- Returns the id of the span that a thread was in, or was waiting to begin, at the time ts. The result is NULL if the
-- thread has no spans.
--
-- Example:
--   SELECT _executing_span_at!(t.utid, trace_end()) AS id FROM thread t WHERE t.name = 'compactor';
CREATE PERFETTO MACRO _executing_span_at(utid Expr, ts Expr)
RETURNS Expr AS (SELECT s.id FROM _executing_span_start s WHERE s.utid = $utid AND s.since <= $ts ORDER BY s.since DESC LIMIT 1);

-- Gives a thread's critical path in terms of executing spans. Each row says that, from ts for dur, the span root_id of
-- the thread root_utid depended on the span id of the thread utid. The rows are those of perf_critical_path, merged
-- where consecutive ones have the same spans.
--
-- Example:
--   SELECT p.utid, sum(p.dur) AS dur FROM thread t,
--     _thread_executing_span_critical_path(t.utid, trace_start(), trace_dur()) p
--   WHERE t.name = 'storage' GROUP BY 1 ORDER BY 2 DESC LIMIT 3;
CREATE PERFETTO FUNCTION _thread_executing_span_critical_path(root_utid JOINID(thread.id), ts TIMESTAMP, dur DURATION)
RETURNS TABLE(root_utid JOINID(thread.id), root_id LONG, id LONG, ts TIMESTAMP, dur DURATION, utid JOINID(thread.id)) AS
WITH _perfsql_pieces AS MATERIALIZED (
  SELECT p.ts, p.dur, p.utid, _executing_span_at!($root_utid, p.ts) AS root_id, _executing_span_at!(p.utid, p.ts) AS id
  FROM _profile!(perf_critical_path)($root_utid, $ts, $dur) p
),
-- Pieces that follow each other without a gap share their offset.
_perfsql_runs AS (
  SELECT *, ts + dur - sum(dur) OVER (PARTITION BY root_id, id, utid ORDER BY ts) AS offset FROM _perfsql_pieces
)
SELECT $root_utid AS root_utid, root_id, id, min(ts) AS ts, sum(dur) AS dur, utid
FROM _perfsql_runs GROUP BY root_id, id, utid, offset ORDER BY 4;

-- Runs _thread_executing_span_critical_path for each row of a table of windows. It returns that function's columns
-- root_utid, utid, root_id, id, ts and dur. The columns interval_ts and interval_dur hold the window's start and
-- length.
--
-- Example:
--   SELECT utid, sum(dur) AS dur FROM _critical_path_by_intervals!(
--     (SELECT utid, ts, dur FROM thread_state JOIN thread USING (utid) WHERE name = 'storage' AND dur > 0),
--     _wakeup_graph)
--   GROUP BY 1 ORDER BY 2 DESC LIMIT 3;
CREATE PERFETTO MACRO _critical_path_by_intervals(
  -- Rows with utid, ts and dur.
  windows TableOrSubquery,
  -- Pass _wakeup_graph. The argument is ignored, because the path always follows the profile's own wake-ups.
  wakeup_graph TableOrSubquery
)
RETURNS TableOrSubquery AS (
  SELECT p.root_utid, p.utid, p.root_id, p.id, p.ts, p.dur, w.ts AS interval_ts, w.dur AS interval_dur
  FROM $windows w CROSS JOIN _thread_executing_span_critical_path(w.utid, w.ts, w.dur) p
  LIMIT -1 OFFSET 0
);
