-- Critical paths by the method of Perfetto v50, as a user's own module: nested macros over thread_state.
INCLUDE PERFETTO MODULE graphs.critical_path;
INCLUDE PERFETTO MODULE intervals.overlap;

CREATE PERFETTO TABLE done AS SELECT * FROM thread_state WHERE dur != -1;
CREATE PERFETTO TABLE firsts AS SELECT utid, min(id) AS id, state FROM done GROUP BY utid;

CREATE PERFETTO TABLE starts AS
SELECT r.id, r.utid, r.ts, r.waker_id, r.irq_context, s.state AS sleep, s.dur AS idle_dur
FROM done r JOIN done s ON s.utid = r.utid AND s.ts + s.dur = r.ts
WHERE r.waker_id IS NOT NULL AND s.state IN ('S', 'D', 'I')
UNION ALL
SELECT r.id, r.utid, r.ts, r.waker_id, r.irq_context, NULL, NULL FROM firsts JOIN done r USING (id) WHERE r.state = 'R';

-- Each state, with the last wake-up of its thread.
CREATE PERFETTO TABLE woken AS
SELECT id, max(id) FILTER (WHERE waker_id IS NOT NULL OR id IN (SELECT id FROM firsts WHERE state = 'R'))
  OVER (PARTITION BY utid ORDER BY id) AS span
FROM done;

CREATE PERFETTO TABLE spans AS
WITH ends AS (SELECT utid, max(ts + dur) AS end_ts FROM done GROUP BY utid),
linked AS (
  SELECT s.id, utid, ts, idle_dur, end_ts, iif(irq_context, NULL, span) AS waker,
    iif(irq_context OR span IS NULL OR sleep IN ('D', 'I'), 1, 0) AS is_self
  FROM starts s JOIN ends USING (utid) LEFT JOIN woken w ON w.id = s.waker_id
)
SELECT id, utid, ts, idle_dur, waker, is_self, lag(id) OVER w AS prev_id, lead(id) OVER w AS next_id,
  lead(is_self) OVER w AS next_is_self, coalesce(lead(ts - idle_dur) OVER w, end_ts) - ts AS dur
FROM linked WINDOW w AS (PARTITION BY utid ORDER BY id) ORDER BY id;

CREATE PERFETTO MACRO edges_to(target Expr) RETURNS TableOrSubQuery AS (
  SELECT id AS source_node_id, coalesce($target, id) AS dest_node_id, id - coalesce($target, id) AS edge_weight FROM spans
);

CREATE PERFETTO MACRO roots_in(_windows TableOrSubQuery) RETURNS TableOrSubQuery AS (
  SELECT DISTINCT s.id AS root_node_id, s.id - coalesce(s.prev_id, s.id) AS capacity
  FROM $_windows w JOIN spans s USING (utid)
  WHERE s.id BETWEEN coalesce((SELECT max(id) FROM spans WHERE utid = w.utid AND ts <= w.ts), 0)
    AND coalesce((SELECT min(id) FROM spans WHERE utid = w.utid AND ts >= w.ts + w.dur), s.id)
);

CREATE PERFETTO MACRO user_pieces(_roots TableOrSubQuery) RETURNS TableOrSubQuery AS (
  SELECT p.root_id, p.id AS owner, iif(s.next_is_self, s.next_id, p.id) AS id, p.ts, p.dur, s.is_self,
    s.id - coalesce(s.prev_id, s.id) AS capacity
  FROM _critical_path_intervals
    !(edges_to!(iif(is_self, prev_id, waker)), $_roots, spans) p JOIN spans s USING (id)
);

-- The kernel's pieces stand in for the sleeps that a span's owner isn't blamed for.
CREATE PERFETTO MACRO kernel_pieces(_user TableOrSubQuery) RETURNS TableOrSubQuery AS (
  WITH _nodes AS (SELECT DISTINCT root_id, owner, capacity FROM $_user WHERE is_self),
  _critical_path AS (
    SELECT * FROM _critical_path_intervals!(
      edges_to!(waker), (SELECT DISTINCT owner AS root_node_id, capacity FROM _nodes), spans)
  )
  SELECT u.root_id, k.id, max(k.ts, u.ts) AS ts, min(k.ts + k.dur, u.ts + u.dur) - max(k.ts, u.ts) AS dur
  FROM _critical_path k JOIN _nodes n ON n.owner = k.root_id JOIN $_user u ON u.root_id = n.root_id AND u.id = n.owner
  WHERE k.id != u.root_id
);

CREATE PERFETTO MACRO flat_pieces(_roots TableOrSubQuery) RETURNS TableOrSubQuery AS (
  WITH _user AS MATERIALIZED (SELECT * FROM user_pieces!($_roots)),
  _both AS (SELECT root_id, id, ts, dur FROM _user UNION ALL SELECT * FROM kernel_pieces!(_user)),
  _span AS (SELECT root_id, min(ts) AS root_ts, max(ts + dur) - min(ts) AS root_dur FROM _user GROUP BY root_id)
  SELECT * FROM _intervals_flatten!((SELECT *, root_id AS parent_id FROM _both JOIN _span USING (root_id)))
);

CREATE PERFETTO MACRO paths_in(_windows TableOrSubQuery) RETURNS TableOrSubQuery AS (
  WITH _intervals AS (SELECT 0 AS id, * FROM $_windows),
  _pieces AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY p.ts) AS id, p.root_id, p.id AS span, p.ts, p.dur, r.utid
    FROM flat_pieces!(roots_in!($_windows)) p JOIN spans r ON r.id = p.root_id
  )
  SELECT DISTINCT x.utid AS root_utid, p.root_id, p.span AS id, x.ts, x.dur, s.utid
  FROM _interval_intersect!((_pieces, _intervals), (utid)) x JOIN _pieces p ON p.id = id_0 JOIN spans s ON s.id = p.span
);

CREATE PERFETTO FUNCTION span_path(
  -- Whose path; it's a utid.
  root_utid JOINID(thread.id), ts TIMESTAMP, dur DURATION)
RETURNS TABLE(root_utid JOINID(thread.id), root_id LONG, id LONG, ts TIMESTAMP, dur DURATION, utid JOINID(thread.id)) AS
SELECT * FROM paths_in!((SELECT $root_utid AS utid, $ts AS ts, $dur AS dur));
