CREATE TABLE t(k, n, v);
INSERT INTO t VALUES ('a', 1, 10), ('b', 1, 1.5), ('a', 2, 13), ('b', 2, 4), ('a', 3, NULL), ('a', 4, 20), ('a', 5, 19);

-- test: each partition starts with NULL, and a NULL spoils two rows
SELECT perf_delta(v) OVER (PARTITION BY k ORDER BY n) FROM t ORDER BY k, n;
--> NULL
--> 3
--> NULL
--> NULL
--> -1
--> NULL
--> 2.5

-- test: ties are an error
SELECT perf_delta(v) OVER (ORDER BY n) FROM t;
--> error: rows tie

-- test: under a ROWS frame they are not
SELECT perf_delta(n) OVER (ORDER BY n ROWS 1 PRECEDING) FROM t LIMIT 3;
--> NULL
--> 0
--> 1

-- test: it needs a window
SELECT perf_delta(v) FROM t;
--> error: OVER (ORDER BY
