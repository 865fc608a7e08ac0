-- A tool for macros that take lists.

-- Expands to the elements of a list, without the parentheses around them.
--
-- Example:
--   SELECT metasql_unparenthesize_exprlist!((1 AS a, 2 AS b));
CREATE PERFETTO MACRO metasql_unparenthesize_exprlist(expr ExprList)
RETURNS UnparenExprList AS _for_each!($expr, $_element, $_index, ($_element), (,));
