"""The built-in macros for writing others, and DELEGATES TO."""
import sqlite3

import pytest

MACROS = """INCLUDE PERFETTO MODULE std.metasql.unparenthesize;
  CREATE PERFETTO MACRO twice(x Expr) RETURNS Expr AS 2 * $x;
  CREATE PERFETTO MACRO less(x Expr, y Expr) RETURNS Expr AS $x < $y;
  CREATE PERFETTO MACRO text_of(x Expr) RETURNS Expr AS __intrinsic_stringify!($x);
  CREATE PERFETTO MACRO scan(step Expr) RETURNS Expr AS _for_each!((7), $table, $_index, $step, ());
  CREATE PERFETTO MACRO outer_scan(x Expr) RETURNS Expr AS scan!(($table + $x));"""


@pytest.mark.parametrize("columns, row", [
    ("__intrinsic_token_apply!(twice, (1, (2 + 3)))", (2, 10)),
    ("__intrinsic_token_apply!(less, (1, 5, 0), (2, 3))", (1, 0)),
    ("9 __intrinsic_token_apply_prefix!(twice, (1, 2))", (9, 2, 4)),
    ("9 __intrinsic_token_apply_prefix!(twice, ())", (9,)),
    ("__intrinsic_token_apply_and!(less, (1, 5), (2, 3))", (0,)),
    ("9 __intrinsic_token_apply_and_prefix!(less, (1, 2), (2, 3))", (1,)),
    ("__intrinsic_stringify!(  a  +b ), text_of!(f(x, y)), text_of!(it''s)", ("a  +b", "f(x, y)", "it's")),
    ("metasql_unparenthesize_exprlist!((1, (2), max(3, 4)))", (1, 2, 4)),
    ("_quote!(twice!('a') + $table, $table)", ("2 * 'a' + \"$table\"",)),
    ("outer_scan!(1)", (8,))])
def test_expansions(db, columns, row):
    assert db.perfetto(f"{MACROS} SELECT {columns}") == [row]


def test_a_delegate_is_another_name(db):
    create = "CREATE PERFETTO FUNCTION {}(x STRING, y LONG) RETURNS STRING DELEGATES TO {};".format
    assert db.perfetto(create("tail", "substr") + "SELECT tail('abc', 2)") == [("bc",)]
    for target, message in ("absent", "no such function"), ("group_concat", "misuse of aggregate"):
        with pytest.raises(sqlite3.Error, match=message):
            db.perfetto(create("other", target))
