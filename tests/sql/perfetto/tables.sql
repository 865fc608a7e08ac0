CREATE TABLE mine(x);
INSERT INTO mine VALUES (3), (1), (2);

-- test: a table keeps the rows of that moment, in order, with a hidden number
CREATE PERFETTO TABLE t AS SELECT x FROM mine;
DELETE FROM mine;
SELECT * FROM t;
SELECT x FROM t WHERE _auto_id = 1;
--> 3
--> 1
--> 2
--> 1

-- test: a view follows its tables
CREATE PERFETTO VIEW v(y LONG) AS SELECT cast_int!(x * 1.5) AS y FROM mine;
DELETE FROM mine WHERE x < 3;
SELECT y FROM v;
--> 4

-- test: a column list is a set of names
CREATE PERFETTO TABLE t(b STRING, a JOINID(thread.id)) AS SELECT 1 AS a, 'x' AS b;
SELECT * FROM t;
CREATE PERFETTO TABLE u(a LONG) AS SELECT 1 AS b;
--> 1|x
--> error: does not declare

-- test: integers beside reals become reals
CREATE PERFETTO TABLE t AS SELECT 1 AS x UNION ALL SELECT 2.5 UNION ALL SELECT NULL;
SELECT x FROM t;
--> 1.0
--> 2.5
--> NULL

-- test: text beside numbers is refused
CREATE PERFETTO TABLE t AS SELECT 1 AS x UNION ALL SELECT 'a';
--> error: mixes text, numbers

-- test: a computed column needs a name
CREATE PERFETTO TABLE t AS SELECT count(*) FROM mine;
--> error: give it an alias

-- test: a table is read-only
CREATE PERFETTO TABLE t AS SELECT 1 AS x;
DELETE FROM t;
--> error: may not be modified

-- test: a replacement may read what it replaces, in any case
CREATE PERFETTO TABLE t AS SELECT 1 AS x;
CREATE OR REPLACE PERFETTO TABLE T AS SELECT x + 1 AS x FROM t;
SELECT x FROM t;
--> 2

-- test: DROP TABLE frees the name
CREATE PERFETTO TABLE t AS SELECT 1 AS x;
CREATE PERFETTO INDEX i ON t(x);
DROP TABLE t;
CREATE PERFETTO TABLE t AS SELECT 2 AS x;
CREATE PERFETTO INDEX i ON t(x);
SELECT x FROM t;
--> 2

-- test: the user's table is never hidden
CREATE OR REPLACE PERFETTO VIEW Mine AS SELECT 1 AS x;
--> error: would hide the table main.Mine

-- test: an index needs its column
CREATE PERFETTO TABLE t AS SELECT 1 AS x;
CREATE PERFETTO INDEX i ON t(y);
--> error: has no column y

-- test: an index is dropped once
CREATE PERFETTO TABLE t AS SELECT 1 AS x;
CREATE PERFETTO INDEX i ON t(x);
DROP PERFETTO INDEX i ON t;
SELECT 'dropped';
DROP PERFETTO INDEX i ON t;
--> dropped
--> error: no such index
