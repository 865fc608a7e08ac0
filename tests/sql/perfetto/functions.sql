CREATE TABLE n(x INTEGER);
INSERT INTO n VALUES (1), (2), (3);
CREATE PERFETTO FUNCTION fact(k LONG) RETURNS LONG AS SELECT iif($k < 2, 1, $k * fact($k - 1));
CREATE PERFETTO FUNCTION up_to(x LONG) RETURNS TABLE(x LONG, label STRING) AS SELECT x, 'n' || x AS label FROM n WHERE x <= $x;

-- test: a function recurses, and is callable from plain SQL
SELECT fact(x + 2) FROM n;
--> 6
--> 24
--> 120

-- test: no row gives NULL, and a second is an error
CREATE PERFETTO FUNCTION above(k LONG, unused STRING) RETURNS LONG AS SELECT x FROM n WHERE x > $k;
SELECT above(3, NULL), above(2, 'a');
SELECT above(1, NULL);
--> NULL|3
--> error: more than one row

-- test: an argument has exactly its type
SELECT fact(1.0);
--> error: must be a LONG, but is a DOUBLE

-- test: the count of arguments is part of the name
CREATE PERFETTO FUNCTION fact() RETURNS STRING AS SELECT 'none';
SELECT fact(), fact(3);
--> none|6

-- test: endless recursion meets the limit
CREATE PERFETTO FUNCTION deeper(k LONG) RETURNS LONG AS SELECT deeper($k + 1);
SELECT deeper(0);
--> error: nest more than 200 deep

-- test: a built-in function stays
CREATE OR REPLACE PERFETTO FUNCTION abs(k LONG) RETURNS LONG AS SELECT 0;
--> error: built-in

-- test: a table function joins laterally
SELECT n.x, count(*), max(label) FROM n JOIN up_to(n.x) u GROUP BY 1;
--> 1|1|n1
--> 2|2|n2
--> 3|3|n3

-- test: two calls join with each other
SELECT a.x, b.in_x FROM up_to(2) a JOIN up_to(3) b USING (label) ORDER BY 1;
--> 1|3
--> 2|3

-- test: one without arguments sees new rows
CREATE PERFETTO FUNCTION everything() RETURNS TABLE(c LONG) AS SELECT count(*) AS c FROM n;
SELECT c FROM everything();
DELETE FROM n;
SELECT c FROM everything();
--> 3
--> 0

-- test: all arguments are required
SELECT * FROM up_to();
--> error: lacks its argument

-- test: columns must be in the declared order
CREATE PERFETTO FUNCTION f() RETURNS TABLE(a LONG, b LONG) AS SELECT 1 AS b, 2 AS a;
--> error: make the order agree

-- test: a parameter must be declared
CREATE PERFETTO FUNCTION f(a LONG) RETURNS TABLE(a LONG) AS SELECT :a AS a;
--> error: :a is not a parameter

-- test: a macro in the body may take the function's parameters
CREATE PERFETTO MACRO size(t TableOrSubquery) RETURNS Expr AS (SELECT count(*) FROM $t);
CREATE PERFETTO FUNCTION below(k LONG) RETURNS LONG AS SELECT size!((SELECT * FROM up_to($k - 1)));
SELECT below(3);
--> 2
