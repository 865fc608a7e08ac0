-- Macros that need no INCLUDE.

-- The value as an integer, by SQLite's CAST.
--
-- Example:
--   SELECT cast_int!(2.7) AS value;
CREATE PERFETTO MACRO cast_int(value Expr) RETURNS Expr AS CAST($value AS INT);

-- The value as a real number, by SQLite's CAST.
--
-- Example:
--   SELECT cast_double!(7) / 2 AS value;
CREATE PERFETTO MACRO cast_double(value Expr) RETURNS Expr AS CAST($value AS REAL);

-- The value as text, by SQLite's CAST.
--
-- Example:
--   SELECT typeof(cast_string!(7)) AS type;
CREATE PERFETTO MACRO cast_string(value Expr) RETURNS Expr AS CAST($value AS TEXT);
