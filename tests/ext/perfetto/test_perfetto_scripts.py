"""Scripts as a whole: their text, errors, transactions and profiles. Single statements are in sql/perfetto/."""
import random
import sqlite3

import pytest

from support import RECORDINGS

SCRIPT = """-- it's a script; with everything
INCLUDE PERFETTO MODULE *;
CREATE OR REPLACE PERFETTO MACRO plus(a Expr, b Expr) RETURNS Expr AS $a -- the first
  + $b;
CREATE OR REPLACE PERFETTO TABLE t AS SELECT plus!(1, 2) AS x, 'two
lines' AS s;
CREATE OR REPLACE PERFETTO INDEX i ON t(x);
CREATE OR REPLACE PERFETTO VIEW v AS SELECT * FROM t;
CREATE OR REPLACE PERFETTO FUNCTION f(a LONG) RETURNS LONG AS SELECT $a + x FROM v;
CREATE OR REPLACE PERFETTO FUNCTION g(a LONG) RETURNS TABLE(y LONG) AS SELECT f($a) AS y;
SELECT y, s FROM g(1), t"""
RESULT = [(4, "two\nlines")]
TREE = "INCLUDE PERFETTO MODULE linux.perf.samples; SELECT sum(self_count) FROM linux_perf_samples_summary_tree"


def failure(db, script, *schema):
    with pytest.raises(sqlite3.Error) as caught:
        db.perfetto(script, *schema)
    return str(caught.value)


@pytest.mark.parametrize("script", [
    SCRIPT, SCRIPT + ";;\n", SCRIPT + " -- the end", SCRIPT + "; /* the end", SCRIPT.replace("\n", "\r\n"),
    SCRIPT.replace("\n", "\r"), "\ufeff" + SCRIPT, ("\ufeff" + SCRIPT).encode(), SCRIPT.lower()])
def test_every_form_of_a_script_runs_the_same_and_twice(db, script):
    assert db.perfetto(script) == db.perfetto(script) == RESULT


@pytest.mark.parametrize("script, message", [
    (SCRIPT.encode("utf-16"), "UTF-8"), (None, "NULL"), ("-- nothing", "no statement"), ("SELECT 'a", "never closed"),
    ("SELECT cast_int!(1", "never closed"), ("INCLUDE PERFETTO MODULE no.such", "unknown module no.such"),
    ("INCLUDE PERFETTO MODULE a.b SELECT 1", "semicolon"), ("CREATE PERFETTO TABLE", "ends too early")])
def test_bad_scripts_name_the_cause(db, script, message):
    assert message in failure(db, script)


def test_every_prefix_of_a_script_fails_or_runs(db):
    failures = 0
    for size in range(SCRIPT.index("CREATE"), len(SCRIPT), 3):
        try:
            db.perfetto(SCRIPT[:size])
        except sqlite3.OperationalError as error:
            failures += "at line" in str(error)
    assert failures > 100
    assert db.perfetto(SCRIPT) == RESULT


def test_an_error_gives_the_chain_of_macros(db):
    message = failure(db, "CREATE PERFETTO MACRO inner() RETURNS Expr AS\n  1 + nope;\n"
                          "CREATE PERFETTO MACRO outer() RETURNS Expr AS inner!();\nSELECT 'é', outer!()")
    assert message.splitlines() == ["perfsql: no such column: nope", "  at line 2, column 7 of macro inner!,",
                                    "  called at line 1, column 47 of macro outer!,", "  called at line 4, column 13"]


@pytest.mark.parametrize("statement", [
    "TABLE t AS SELECT abs(-9223372036854775807 - x / 3) AS x FROM t", "VIEW v AS SELECT * FROM v",
    "VIEW v AS SELECT nope", "FUNCTION f(a LONG) RETURNS LONG AS SELECT 1, 2",
    "FUNCTION g(a LONG) RETURNS TABLE(z LONG) AS SELECT 1 AS y"])
def test_a_failed_statement_changes_nothing_and_those_before_stay(db, statement):
    failure(db, f"{SCRIPT}; CREATE OR REPLACE PERFETTO {statement}; DROP VIEW v")
    assert db.rows("SELECT y, s FROM g(1), v") == RESULT


def test_no_stale_result(db):
    db.perfetto("SELECT 1")
    assert db.perfetto("CREATE TEMP TABLE a(x)") == []
    db.perfetto("SELECT 1")
    failure(db, "SELECT nope")
    assert db.tables("temp") == ["a"]


def test_a_trigger_is_one_statement(db):
    assert db.perfetto("CREATE TABLE a(x); CREATE TRIGGER t AFTER INSERT ON a WHEN new.x = 1 BEGIN "
                       "INSERT INTO a VALUES (cast_int!('2')); SELECT CASE 1 WHEN 1 THEN 1 END; END;"
                       "INSERT INTO a VALUES (1); SELECT sum(x) FROM a") == [(3,)]


def test_a_rollback_takes_definitions_back(db):
    db.perfetto(SCRIPT)
    db.execute("BEGIN")
    assert db.perfetto(SCRIPT.replace("plus!(1, 2)", "7").replace("$a + x", "$a - x")) == [(-6, "two\nlines")]
    db.perfetto("CREATE PERFETTO MACRO m() RETURNS Expr AS 1; CREATE PERFETTO FUNCTION h() RETURNS LONG AS SELECT 1")
    db.execute("ROLLBACK")
    assert db.rows("SELECT y, s FROM g(1), t") == RESULT
    assert "no such macro" in failure(db, "SELECT m!()")
    with pytest.raises(sqlite3.Error, match="no such function"):
        db.rows("SELECT h()")
    assert db.perfetto("CREATE PERFETTO FUNCTION h() RETURNS LONG AS SELECT 2; SELECT h()") == [(2,)]


def test_replacing_while_another_query_runs(db):
    db.executescript("CREATE TABLE a(x); INSERT INTO a VALUES (1), (2), (3)")
    db.perfetto(SCRIPT)
    running = db.execute("SELECT x FROM a")
    assert running.fetchone() == (1,)
    assert db.perfetto(SCRIPT) == RESULT
    assert running.fetchall() == [(2,), (3,)]


def test_a_read_only_database_is_enough(connect, tmp_path):
    path = tmp_path / "mine.db"
    connect(path).execute("CREATE TABLE a(x)")
    before = path.read_bytes()
    assert connect(f"file:{path}?mode=ro").perfetto(SCRIPT) == connect(path).perfetto(SCRIPT) == RESULT
    assert path.read_bytes() == before


def test_expand_gives_sql_that_takes_parameters(db):
    sql = db.value("SELECT perfetto_expand('INCLUDE PERFETTO MODULE callstacks.*; SELECT cast_int!(?) + :b;')")
    assert db.value(sql, "2", 3) == 5
    with pytest.raises(sqlite3.Error, match="one query"):
        db.value("SELECT perfetto_expand('SELECT 1; SELECT 2')")


def test_the_library_binds_to_the_named_profile(db):
    counts = {schema: db.attach(RECORDINGS / name, schema)
              for schema, name in [("old", "sched-stacks.data"), ("new", "switch-events.data")]}
    for schema in "new", "old", "new":
        assert db.perfetto(TREE, schema) == [(counts[schema],)]
        assert db.perfetto("SELECT trace_start(), trace_end(), trace_dur()", schema) == db.rows(
            f"""SELECT min(ts), max(ts), max(ts) - min(ts)
                FROM (SELECT ts FROM {schema}.perf_sample UNION SELECT ts FROM {schema}.thread_state
                      UNION SELECT ts_end FROM {schema}.thread_state)""")
    assert "several profiles" in failure(db, TREE)
    assert "no profile is attached as 'third'" in failure(db, TREE, "third")


def test_the_library_waits_for_a_profile_and_leaves_with_it(db):
    db.execute("CREATE TABLE perf_sample_of_mine(x)")
    assert "no such table" in failure(db, TREE)
    count = db.attach(RECORDINGS / "switch-events.data")
    db.execute("CREATE TABLE stack_profile_frame(x)")
    assert db.perfetto(TREE) == [(count,)]
    db.perfetto("CREATE PERFETTO VIEW own AS SELECT * FROM thread; SELECT * FROM own")
    db.value("SELECT perf_detach()")
    assert db.column("SELECT name FROM temp.sqlite_master WHERE type = 'view'") == []
    db.execute("ALTER TABLE perf_sample_of_mine RENAME TO other")


def test_every_entry_of_the_library_is_documented(db):
    entries = db.rows("SELECT name, signature, doc FROM perfetto_stdlib")
    assert {"cast_int", "trace_dur", "_perf_callsites_for_samples"} <= {name for name, _, _ in entries}
    assert [name for name, signature, doc in entries if not (doc and signature.startswith(name))] == []


@pytest.mark.parametrize("index", ["", "ts", "k, ts", "name, ts", "sorted, k"])
def test_a_stored_table_answers_as_a_plain_one(db, index):
    rng = random.Random(5)
    db.execute("CREATE TABLE plain(sorted INTEGER, k INTEGER, ts INTEGER, name TEXT, r REAL)")
    db.executemany("INSERT INTO plain VALUES (?, ?, ?, ?, ?)", [
        (i // 7, rng.choice([None, -1, 2, 3]), rng.choice([None, *range(-20, 20)]), rng.choice([None, "2", "a", "A"]),
         rng.choice([2.0, 2.5])) for i in range(200)])
    db.perfetto("CREATE PERFETTO TABLE stored AS SELECT * FROM plain;"
                + (index and f"CREATE PERFETTO INDEX i ON stored({index})"))
    columns, values = ["sorted", "k", "ts", "name", "r"], ["2", "-1", "'2'", "2.5", "'a'", "NULL", "x'32'", "10"]
    for _ in range(400):
        terms = [f"{rng.choice(columns)} {rng.choice(['=', '=', '<', '<=', '>', '>='])} {rng.choice(values)}"
                 for _ in range(rng.randint(1, 3))]
        order = rng.choice(columns)
        query = f"SELECT {order}, * FROM {{}} WHERE {' AND '.join(terms)} ORDER BY 1 {rng.choice(['', 'DESC'])}"
        stored, plain = db.rows(query.format("stored")), db.rows(query.format("plain"))
        assert [row[0] for row in stored] == [row[0] for row in plain], query
        assert sorted(stored, key=repr) == sorted(plain, key=repr), query
