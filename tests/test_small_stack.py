"""A host may call from a thread with a stack of 128 KiB. Each case has a process of its own, since a fault kills it."""
import json
import sys

import pytest

from support import ROOT
from support.binaries import compile_binary, functions, library, sampled
from support.database import leaky_host_environment
from support.perffile import file_bytes
from support.programs import run

HOST = """
import json, sqlite3, sys, threading
from support.database import Database

def work():
    db = Database()
    for script in sys.argv[2:]:
        try:
            print(json.dumps(db.rows(script) if "perf_attach" in script else db.perfetto(script)))
        except sqlite3.Error as error:
            print(json.dumps(str(error)))

threading.stack_size(int(sys.argv[1]) << 10)
threading.Thread(target=work).start()
"""
ENDLESS = [
    "CREATE PERFETTO FUNCTION f(x LONG) RETURNS LONG AS SELECT f($x + 1); SELECT f(0)",
    "CREATE PERFETTO FUNCTION t(x LONG) RETURNS TABLE(y LONG) AS SELECT 1 AS y; CREATE OR REPLACE PERFETTO FUNCTION "
    "t(x LONG) RETURNS TABLE(y LONG) AS SELECT y FROM t($x + 1); SELECT * FROM t(0)",
    "CREATE TEMP TABLE own AS SELECT 'SELECT perfetto_exec(s) FROM own; SELECT 1' AS s; "
    "SELECT perfetto_exec(s) FROM own; SELECT 1",
]
COUNTDOWN = "CREATE PERFETTO FUNCTION n(x LONG) RETURNS LONG AS SELECT iif($x, 1 + n($x - 1), 0); SELECT n({})"


def outcomes(kib, *scripts):
    output = run(sys.executable, "-B", "-c", HOST, kib, *scripts, cwd=ROOT / "tests", env=leaky_host_environment())
    return [json.loads(line) for line in output.splitlines()]


def test_endless_recursion_is_refused():
    *errors, macros, shallow = outcomes(128, *ENDLESS, "CREATE PERFETTO MACRO m(x Expr) RETURNS Expr AS $x; SELECT "
                                        + "m!(" * 500 + "1" + ")" * 500, COUNTDOWN.format(5))
    assert ["too deep for this thread's stack" in error for error in errors] == [True] * 3
    assert "deep" in macros and shallow == [[5]]


def test_a_usual_stack_has_room_for_the_documented_depth():
    *errors, deep = outcomes(8192, *ENDLESS, COUNTDOWN.format(199))
    assert ["more than 200 deep" in error for error in errors] == [True] * 3
    assert deep == [[199]]


@pytest.fixture
def query(tmp_path):
    def on_small_stack(recording, sql):
        (tmp_path / "perf.data").write_bytes(file_bytes(recording))
        return outcomes(128, f"SELECT perf_attach('{tmp_path}/perf.data')", sql)[1]
    return on_small_stack


def test_source_lines(query, tmp_path):
    (tmp_path / "app.c").write_text("\nint main(void) { return 0; }\n")
    binary = compile_binary(tmp_path / "app", "-g", tmp_path / "app.c")
    assert query(sampled(binary, binary["main"]), "SELECT function, line FROM perf_script") == [["main", 2]]


def test_a_deeply_nested_name(query, tmp_path):
    name = "_Z1fI" + "P" * 900 + "iEvv"
    binary = library(tmp_path / "lib.so", functions(name))
    assert query(sampled(binary, binary[name]), "SELECT function FROM perf_script") == [["f<int" + "*" * 900 + ">"]]


def test_deeply_nested_span_joins():
    script = "CREATE TEMP VIEW j0 AS SELECT 1 AS ts, 2 AS dur;" + "".join(
        f"CREATE VIRTUAL TABLE temp.j{i + 1} USING SPAN_JOIN(j{i}, j0);" for i in range(70))
    deep, shallow = outcomes(128, script + "SELECT * FROM j70", "SELECT * FROM j5")
    assert "span joins nest" in deep and shallow == [[1, 2]]
