-- Macros and functions that need no INCLUDE.

-- Converts the value to an integer, as SQLite's CAST does.
--
-- Example:
--   SELECT cast_int!(2.7) AS value;
CREATE PERFETTO MACRO cast_int(value Expr) RETURNS Expr AS CAST($value AS INT);

-- Converts the value to a real number, as SQLite's CAST does.
--
-- Example:
--   SELECT cast_double!(7) / 2 AS value;
CREATE PERFETTO MACRO cast_double(value Expr) RETURNS Expr AS CAST($value AS REAL);

-- Converts the value to text, as SQLite's CAST does.
--
-- Example:
--   SELECT typeof(cast_string!(7)) AS type;
CREATE PERFETTO MACRO cast_string(value Expr) RETURNS Expr AS CAST($value AS TEXT);
