"""Where a script's plain CREATE VIEW goes."""
import sqlite3

import pytest

SET_UP = """CREATE TABLE mine AS SELECT 1 AS thread, 2 AS sched;
  CREATE PERFETTO TABLE kept AS SELECT 1 AS x;
  CREATE PERFETTO FUNCTION one() RETURNS LONG AS SELECT 1;
  CREATE PERFETTO FUNCTION ones(x LONG) RETURNS TABLE(y LONG) AS SELECT $x AS y;"""


def homes(db, name):
    return [schema for schema in ("main", "temp")
            if db.rows(f"SELECT 1 FROM {schema}.sqlite_master WHERE name = ?", name)]


@pytest.mark.parametrize("home, query", [
    ("temp", "SELECT ts FROM sched"),
    ("temp", 'SELECT ts FROM mine, perf."sched"'),
    ("temp", "SELECT 1 FROM (SELECT 1) JOIN (mine, Thread)"),
    ("temp", "SELECT 1 FROM mine WHERE 1 IN kept"),
    ("temp", "SELECT (SELECT x FROM temp.kept)"),
    ("temp", "SELECT ts FROM sched_slice"),
    ("temp", "SELECT one() + trace_dur()"),
    ("temp", "SELECT * FROM ones(1)"),
    ("main", "SELECT thread, sched FROM mine ORDER BY thread, sched"),
    ("main", "SELECT 1 FROM mine WHERE 2 IN (thread, sched) AND 5 IS DISTINCT FROM thread"),
    ("main", "WITH sched(x) AS (SELECT abs(1)) SELECT * FROM sched")])
def test_a_view_goes_where_it_can_be_read(pipeline, home, query):
    pipeline.perfetto(SET_UP)
    for _ in range(2):
        rows = pipeline.perfetto(f"DROP VIEW IF EXISTS v; CREATE VIEW v AS {query}; SELECT * FROM v")
        assert rows == pipeline.rows(query) != []
        assert homes(pipeline, "v") == [home]


def test_a_moved_view_keeps_its_meaning(pipeline):
    pipeline.perfetto("CREATE VIEW [my view](a) AS SELECT 1 FROM sched LIMIT 1;"
                      "CREATE VIEW IF NOT EXISTS [my view] AS SELECT 2 FROM sched")
    assert pipeline.rows("SELECT a FROM [my view]") == [(1,)]
    with pytest.raises(sqlite3.Error, match="already exists"):
        pipeline.perfetto("CREATE VIEW [my view] AS SELECT 2 FROM sched")
    pipeline.rows("SELECT perf_detach('perf')")
    assert homes(pipeline, "my view") == []


@pytest.mark.parametrize("module", ["span_join", "SPAN_LEFT_JOIN", "SPAN_OUTER_JOIN"])
def test_a_span_join_goes_to_temp(db, module):
    script = f"""DROP TABLE IF EXISTS j;
      CREATE OR REPLACE PERFETTO VIEW a AS SELECT 1 AS ts, 4 AS dur;
      CREATE OR REPLACE PERFETTO VIEW b AS SELECT 0 AS ts, 9 AS dur;
      CREATE VIRTUAL TABLE j USING {module}(a, b); SELECT * FROM j WHERE ts = 1"""
    assert db.perfetto(script) == db.perfetto(script) == [(1, 4)]
    assert homes(db, "j") == ["temp"]
