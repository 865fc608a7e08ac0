"""Generated queries give the same rows on each of a profile's tables and on a plain copy of it."""
import random
import sqlite3
from collections import Counter

import pytest

from support import RECORDINGS, sweeps, world

SOME = "(SELECT perf_selection(id) FROM perf_sample WHERE cpu = 1)"
SOURCES = [*((table, "perf") for table in world.PROFILE_TABLES),
           *((table, "pipeline") for table in ["sched", "thread_state", "perf_thread_report", "perf_sample",
                                               "perf_script", "counter",
                                               "perf_report", "perf_frame", f"perf_report({SOME})",
                                               "perf_critical_path(perf_utid(224, 41000000000), 0, -1)",
                                               "perf_span('sched:sched_waking', 'sched:sched_wakeup', 'pid')",
                                               "perf_report_by('comm,cpu,ts/100ms,module')",
                                               "perf_diff('perf', 'perf')", "odd", "odd_rows(NULL)"])]
ODD_VALUES = ["NULL", "0", "-1", "0.5", "1e30", "'text'", "''", "'3'", "' 1 '", "'1e0'", "'1x'", "x'33'", "1.0", "7",
              "'007'", "9223372036854775807"]
OPERATORS = ["=", "=", "=", "<", "<=", ">", ">=", "IS", "!=", "IS NOT"]
COLLATIONS = [*[""] * 8, " COLLATE NOCASE", " COLLATE RTRIM"]
ODD_TABLE = """
  CREATE PERFETTO TABLE odd AS
  WITH word(name) AS (VALUES ('7'), ('007'), ('7.0'), (' 7'), ('70e-1'), ('0.5'), ('1.0e+30'), ('a'), ('A'), ('a  '),
                             (''), (NULL), ('é'), ('Ａ'), ('😀'), ('9223372036854775807'))
  SELECT s.id, name, (s.id * 37 + length(name)) % 101 AS n, s.id % 13 / 4.0 - 1 AS share, s.id + s.id % 7 AS reach
  FROM perf_sample s, word WHERE s.id < 25 ORDER BY s.id;
  CREATE PERFETTO INDEX by_name ON odd(name, n);
  CREATE PERFETTO FUNCTION odd_rows(x LONG) RETURNS TABLE(id LONG, name STRING, n LONG) AS
  SELECT id, name, n FROM odd"""
PASSES_RIGHT_ARGUMENTS = sqlite3.sqlite_version_info >= (3, 42)


class Generator:
    def __init__(self, db, seed, may_be_on_the_right):
        self.db, self.random, self.may_be_on_the_right = db, random.Random(seed), may_be_on_the_right
        self.columns = db.column("SELECT name FROM pragma_table_info('plain')")
        self.values = {column: db.column(f'SELECT quote("{column}") FROM plain') for column in self.columns}

    def value(self, column):
        value = self.random.choice(ODD_VALUES if self.random.random() < 0.2 else self.values[column])
        return self.random.choice([*["{}"] * 6, "CAST({} AS TEXT)", "CAST({} AS REAL)", "upper({})"]).format(value)

    def condition(self, alias):
        column, other = self.random.choice(self.columns), self.random.choice(self.columns)
        left, right = (self.random.choice(COLLATIONS) for _ in range(2))
        name = f'{alias}."{column}"{left}'
        a, b, c = (self.value(column) for _ in range(3))
        return self.random.choice([
            *[f"{name} {self.random.choice(OPERATORS)} {a}{right}"] * 5, f"{name} IN ({a}, {b}, {c})",
            f"{name} IN (SELECT column1{right} FROM (VALUES ({a}), ({b}), ({c})))", f"{name} IS NULL",
            f"{name} BETWEEN {a} AND {b}", f"({name} = {a} OR {name} > {b})",
            f"({name} = {a}{right} OR {name} = {b}{right})",
            f'({name} = {a} OR {alias}."{other}" = {self.value(other)})'])

    def query(self):
        """With {0} for the table. Only the ordered columns are selected under a limit, so ties cannot matter. The joins
        loop often enough to make the table build the indexes that only a loop pays for."""
        where = " AND ".join(["1", *(self.condition("a") for _ in range(self.random.randrange(3)))])
        first, second = (f'a."{self.random.choice(self.columns)}"' for _ in range(2))
        other, own = (column.replace("a.", "b.", 1) for column in (self.random.choice([first, second]), first))
        order = ", ".join(f"{column} {self.random.choice(['', 'DESC', 'NULLS LAST'])}" for column in (first, second))
        few = f"(SELECT * FROM plain LIMIT 5 OFFSET {self.random.randrange(len(self.values[self.columns[0]]))}) b"
        equals, extreme = self.random.choice(["=", "IS"]), self.random.choice(["min", "max"])
        outer = self.random.choice(["LEFT", "RIGHT", "FULL"] if self.may_be_on_the_right else ["LEFT"])
        return self.random.choice([
            f"SELECT * FROM {{0}} a WHERE {where}",
            f"SELECT {first}, {second} FROM {{0}} a WHERE {where} ORDER BY {order} LIMIT 7 OFFSET 2",
            f"SELECT {first} FROM {{0}} a WHERE {where} ORDER BY {order.split(', ')[0]} LIMIT 4",
            f"SELECT {first}, {second}, count(*) FROM {{0}} a WHERE {where} GROUP BY 1, 2",
            f"SELECT {first}, {second}, count(*) FROM {{0}} a WHERE {where} GROUP BY 1, 2 ORDER BY {order} LIMIT 7",
            f"SELECT DISTINCT {first} FROM {{0}} a WHERE {where}",
            f"SELECT {second} FROM {few} {outer} JOIN {{0}} a ON {first} {equals} {other} AND {where}",
            f"SELECT count(*) FROM {few} JOIN {{0}} a ON {first} <= {other} WHERE {where}",
            f"SELECT count(*) FROM {few} CROSS JOIN {{0}} a ON {first} BETWEEN {own} AND {own} + 2 WHERE {where}",
            f"SELECT count(*) FROM {few} CROSS JOIN {{0}} a ON {first} <= {own} AND {second} > {other} WHERE {where}",
            f"SELECT (SELECT {extreme}({first}) FROM {{0}} a WHERE {second} >= {other} AND {where}) FROM {few}",
            f"SELECT {second} FROM {{0}} a WHERE {first} IN (SELECT {other} FROM {few}) AND {where}"])


@pytest.mark.sweep
@pytest.mark.parametrize("table, recording", SOURCES)
def test_pushdown_never_changes_an_answer(db, bundled, small_world, monkeypatch, table, recording):
    if recording == "pipeline":
        db = bundled("sched-pipeline.data")
        db.perfetto(ODD_TABLE)
    else:
        monkeypatch.chdir(small_world)
        db.execute(world.attach())
    if table == "perf_frame" and recording == "pipeline":
        table = "(SELECT * FROM perf_frame WHERE callsite_id < 150)"
    db.execute(f"CREATE TEMP TABLE plain AS SELECT * FROM {table}")
    generator = Generator(db, table, PASSES_RIGHT_ARGUMENTS or "(" not in table)
    for _ in range(sweeps.size(200, quick=40)):
        query = generator.query()
        shape = list if "ORDER BY" in query else Counter
        assert shape(db.rows(query.replace("{0}", table))) == shape(db.rows(query.replace("{0}", "plain"))), query


@pytest.mark.parametrize("call", [f"perf_report({SOME})", "perf_diff('perf', 'perf')"])
def test_a_function_on_the_right_is_right_or_refused(pipeline, call):
    query = "SELECT count(*), count(a.function) FROM perf_report a RIGHT JOIN {} b USING (event, function, module)"
    expected = pipeline.rows(f"WITH c AS MATERIALIZED (SELECT * FROM {call}) " + query.format("c"))
    assert expected[0][1] > 0.9 * expected[0][0] > 0  # A diff names clones otherwise than a report does.
    if PASSES_RIGHT_ARGUMENTS:
        assert pipeline.rows(query.format(call)) == expected
    else:
        with pytest.raises(sqlite3.Error, match="before 3.42.*MATERIALIZED"):
            pipeline.rows(query.format(call))


def test_a_list_under_the_users_own_collation(pipeline):
    pipeline.create_collation("initial", lambda a, b: (a[:1] > b[:1]) - (a[:1] < b[:1]))
    assert pipeline.value("SELECT count(*) FROM perf_script WHERE comm IN (SELECT 'wx' COLLATE initial)") == (
        pipeline.value("SELECT count(*) FROM perf_script WHERE comm GLOB 'w*'")) > 0


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le", "UTF-16be"])
def test_groups_of_text_come_in_the_databases_order(db, encoding):
    db.execute(f"PRAGMA encoding = '{encoding}'")
    db.attach(RECORDINGS / "switch-events.data")
    db.perfetto(ODD_TABLE)
    db.execute("CREATE TABLE plain AS SELECT * FROM odd")
    query = "SELECT name, count(*) FROM {} GROUP BY name ORDER BY name"
    assert db.rows(query.format("odd")) == db.rows(query.format("plain"))


@pytest.mark.parametrize("order", ["function DESC, cpu", "function, cpu DESC", "3 DESC, min(sample_id) DESC"])
def test_groups_need_no_sorter_in_either_direction(pipeline, order):
    pipeline.execute("CREATE TABLE plain AS SELECT * FROM perf_script")
    query = f"SELECT function, cpu, count(*), min(sample_id) FROM {{}} GROUP BY 1, 2 ORDER BY {order}"
    assert pipeline.rows(query.format("perf_script")) == pipeline.rows(query.format("plain"))
    if "function" not in order:  # a newer SQLite asks for a true sort where the groups themselves are the order
        assert "FOR GROUP BY" not in str(pipeline.rows("EXPLAIN QUERY PLAN " + query.format("perf_script")))
