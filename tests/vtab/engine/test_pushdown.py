"""Generated queries give the same rows on each of a profile's tables and on a plain copy of it."""
import random
from collections import Counter

import pytest

from support import sweeps, world

SOURCES = [*((table, "perf") for table in world.PROFILE_TABLES),
           *((table, "pipeline") for table in ["sched", "thread_state", "perf_sample", "perf_script", "counter",
                                               "perf_report",
                                               "perf_critical_path(perf_utid(224, 41000000000), 0, -1)"])]
ODD_VALUES = ["NULL", "0", "-1", "0.5", "1e30", "'text'", "''", "'3'", "' 1 '", "'1e0'", "'1x'", "x'33'", "1.0",
              "9223372036854775807"]
OPERATORS = ["=", "=", "=", "<", "<=", ">", ">=", "IS", "!=", "IS NOT"]


class Generator:
    def __init__(self, db, seed):
        self.db, self.random = db, random.Random(seed)
        self.columns = db.column("SELECT name FROM pragma_table_info('plain')")
        self.values = {column: db.column(f'SELECT quote("{column}") FROM plain') for column in self.columns}

    def value(self, column):
        value = self.random.choice(ODD_VALUES if self.random.random() < 0.2 else self.values[column])
        return self.random.choice([*["{}"] * 6, "CAST({} AS TEXT)", "CAST({} AS REAL)", "upper({})"]).format(value)

    def condition(self, alias):
        column = self.random.choice(self.columns)
        name = f'{alias}."{column}"' + self.random.choice([*[""] * 8, " COLLATE NOCASE"])
        a, b, c = (self.value(column) for _ in range(3))
        return self.random.choice([*[f"{name} {self.random.choice(OPERATORS)} {a}"] * 4, f"{name} IN ({a}, {b}, {c})",
                                   f"{name} BETWEEN {a} AND {b}", f"({name} = {a} OR {name} > {b})"])

    def query(self):
        """With {0} for the table. Only the ordered columns are selected under a limit, so ties cannot matter."""
        where = " AND ".join(["1", *(self.condition("a") for _ in range(self.random.randrange(3)))])
        first, second = (f'a."{self.random.choice(self.columns)}"' for _ in range(2))
        other = self.random.choice([first, second]).replace("a.", "b.", 1)
        order = ", ".join(f"{column} {self.random.choice(['', 'DESC', 'NULLS LAST'])}" for column in (first, second))
        few = f"(SELECT * FROM plain LIMIT 5 OFFSET {self.random.randrange(len(self.values[self.columns[0]]))}) b"
        return self.random.choice([
            f"SELECT * FROM {{0}} a WHERE {where}",
            f"SELECT {first}, {second} FROM {{0}} a WHERE {where} ORDER BY {order} LIMIT 7 OFFSET 2",
            f"SELECT {first} FROM {{0}} a WHERE {where} ORDER BY {order.split(', ')[0]} LIMIT 4",
            f"SELECT {first}, {second}, count(*) FROM {{0}} a WHERE {where} GROUP BY 1, 2",
            f"SELECT DISTINCT {first} FROM {{0}} a WHERE {where}",
            f"SELECT {second} FROM {few} LEFT JOIN {{0}} a ON {first} = {other} AND {where}",
            f"SELECT count(*) FROM {few} JOIN {{0}} a ON {first} <= {other} WHERE {where}",
            f"SELECT {second} FROM {{0}} a WHERE {first} IN (SELECT {other} FROM {few}) AND {where}"])


@pytest.mark.sweep
@pytest.mark.parametrize("table, recording", SOURCES)
def test_pushdown_never_changes_an_answer(db, bundled, small_world, monkeypatch, table, recording):
    if recording == "pipeline":
        db = bundled("sched-pipeline.data")
    else:
        monkeypatch.chdir(small_world)
        db.execute(world.attach())
    db.execute(f"CREATE TEMP TABLE plain AS SELECT * FROM {table}")
    generator = Generator(db, table)
    for _ in range(sweeps.size(150, quick=50)):
        query = generator.query()
        shape = list if "ORDER BY" in query else Counter
        assert shape(db.rows(query.replace("{0}", table))) == shape(db.rows(query.replace("{0}", "plain"))), query
