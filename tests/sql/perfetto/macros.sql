CREATE PERFETTO MACRO twice(n Expr) RETURNS Expr AS $n * 2;
CREATE PERFETTO MACRO total(t TableOrSubquery, c ColumnName) RETURNS TableOrSubquery AS (SELECT sum(x.$c) AS s FROM $t x);

-- test: no parentheses are added
SELECT twice!(1 + 3), twice!(twice!(2));
--> 7|8

-- test: space, a line break or a comment may precede the mark
SELECT twice !(1), twice
  !(2), twice /* it's */ !(3);
--> 2|4|6

-- test: strings, quoted names, comments and != are no calls
SELECT 'twice!(1)', "nope!(", twice!=(2), twice!(1) /* nope!(1) */ FROM (SELECT 5 AS "nope!(", 1 AS twice); -- nope!(
--> twice!(1)|5|1|2

-- test: an argument may be a CTE of the caller, with the macro's own name
WITH total(v) AS (VALUES (1), (2)) SELECT s FROM total!(total, v) AS t;
--> 3

-- test: commas in parentheses and strings stay in their argument
SELECT s FROM total!((SELECT length('a,b)') + max(1, 2) AS v), v);
--> 6

-- test: a parameter is not replaced in a string, and a longer name is another name
CREATE PERFETTO MACRO quoted(a Expr, ab Expr) RETURNS Expr AS '$a' || $ab || $a;
SELECT quoted!(1, 2);
--> $a21

-- test: a minus sign and a negative argument do not make a comment
CREATE PERFETTO MACRO negate(x Expr) RETURNS Expr AS -$x;
SELECT negate!(-4);
--> 4

-- test: a table macro or a bare query is a whole statement
create perfetto macro answer() returns tableorsubquery as select 42;
answer!();
total!((SELECT 3 AS v), v);
--> 42
--> 3

-- test: names of macros keep their case
SELECT TWICE!(1);
--> error: no such macro: TWICE!

-- test: the casts need no module
SELECT cast_int!('12x'), cast_double!(1), typeof(cast_string!(1));
--> 12|1.0|text

-- test: a wrong count of arguments
SELECT twice!(1, 2);
--> error: twice! takes 1 argument and got 2

-- test: a macro that calls itself
CREATE PERFETTO MACRO ping() RETURNS Expr AS pong!();
CREATE PERFETTO MACRO pong() RETURNS Expr AS ping!();
SELECT ping!();
--> error: calls itself

-- test: recursion through an argument meets the depth limit
CREATE PERFETTO MACRO apply(m Expr) RETURNS Expr AS $m!($m);
SELECT apply!(apply);
--> error: nest more than 100 deep

-- test: exponential growth meets the size limit
CREATE PERFETTO MACRO ten(x Expr) RETURNS Expr AS $x+$x+$x+$x+$x+$x+$x+$x+$x+$x;
SELECT ten!(ten!(ten!(ten!(ten!(ten!(ten!(ten!(1))))))));
--> error: more than 1000000 tokens

-- test: defining twice needs OR REPLACE
CREATE OR REPLACE PERFETTO MACRO twice(n Expr) RETURNS Expr AS ($n) * 2;
SELECT twice!(1 + 3);
CREATE PERFETTO MACRO twice(n Expr) RETURNS Expr AS 0;
--> 8
--> error: already exists

-- test: an unknown kind
CREATE PERFETTO MACRO m(x Thing) RETURNS Expr AS 1;
--> error: found "Thing"

-- test: lists repeat a template
SELECT _for_each!((10, 20), $x, $i, ($x + $i AS _paste!(c, $i)), (,));
--> 10|21
