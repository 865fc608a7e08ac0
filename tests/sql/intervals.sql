INCLUDE PERFETTO MODULE intervals.overlap;
CREATE TABLE a(id, ts, dur, k);
CREATE TABLE b(id, ts, dur, k);
INSERT INTO a VALUES (1, 100, 50, 1), (2, 150, 0, 1);
INSERT INTO b VALUES (7, 120, 30, 1.0), (8, 150, 10, 1.0);

-- test: an instant meets the interval that starts with it, not the one that ends
SELECT * FROM _interval_intersect!((a, b), ());
--> 120|30|1|7
--> 150|0|2|8

-- test: 1 meets 1.0 as in SQL, but not in the macro
SELECT count(*) FROM interval_intersect((SELECT interval_set(id, ts, dur, k) FROM a), (SELECT interval_set(id, ts, dur, k) FROM b));
SELECT count(*) FROM _interval_intersect!((a, b), (k));
--> 2
--> 0

-- test: the ends of time
SELECT ts, dur FROM interval_intersect(
  (SELECT interval_set(1, -9223372036854775808, -1)), (SELECT interval_set(2, 1, 9223372036854775806)));
SELECT ts, dur FROM interval_intersect(
  (SELECT interval_set(1, -9223372036854775808, -1)), (SELECT interval_set(2, 9223372036854775807, 0)));
--> 1|9223372036854775806
--> 9223372036854775807|0

-- test: a negative duration names its row
SELECT interval_set(42, 5, -2);
--> error: the interval with id 42 has ts 5 and dur -2; a negative dur

-- test: so does a NULL one
SELECT interval_set(42, 5, NULL);
--> error: the interval with id 42 has ts 5 and dur NULL

-- test: and an end that overflows
SELECT interval_set(42, 2, 9223372036854775806);
--> error: overflows

-- test: sets with different keys
SELECT * FROM interval_intersect((SELECT interval_set(id, ts, dur, k) FROM a), (SELECT interval_set(id, ts, dur) FROM b));
--> error: set 2 of interval_intersect has 0 keys and an earlier one 1

-- test: one set
SELECT * FROM interval_intersect((SELECT interval_set(1, 1, 1)));
--> error: it takes at least 2

-- test: NULL is no set
SELECT * FROM interval_intersect((SELECT interval_set(1, 1, 1)), (SELECT interval_set(1, 1, 1)), NULL);
--> error: argument 3 of interval_intersect is NULL

-- test: a result too large to hold is refused before it is made
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000), s(x) AS (SELECT interval_set(i, 0, 1) FROM n)
SELECT count(*) FROM s, interval_intersect(x, x, x, x);
--> error: the limit for 4 sets

-- test: among starts at one moment the smallest id wins
WITH t(root_id, root_ts, root_dur, id, parent_id, ts, dur) AS (VALUES (9, 0, 20, 5, 9, 0, 10), (9, 0, 20, 3, 9, 0, 4))
SELECT * FROM _intervals_flatten!(t) ORDER BY ts;
--> 9|3|0|4
--> 9|9|4|6
--> 9|9|10|10

-- test: arguments may be CTEs, and hold a function's parameters
CREATE PERFETTO FUNCTION clipped(ts TIMESTAMP, dur DURATION) RETURNS TABLE(id LONG, ts TIMESTAMP, dur DURATION) AS
WITH s AS (SELECT * FROM b) SELECT * FROM _interval_intersect_single!($ts, $dur, s);
SELECT a.id, c.* FROM a JOIN clipped(a.ts, a.dur) c;
--> 1|7|120|30
--> 2|8|150|0
