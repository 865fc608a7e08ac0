"""A user's own definition wins over a name that perfsql added after its first release, and the library still works."""
import sqlite3

import pytest

STATES = "INCLUDE PERFETTO MODULE sched.time_in_state;"
# Each reads the entry whose name a script takes.
SHARES = "SELECT * FROM sched_percentage_of_time_in_state"
IN_WINDOW = "SELECT * FROM sched_time_in_state_for_thread_in_interval(trace_start(), trace_dur(), 65)"
TABLE, FUNCTION = "sched_time_in_state_for_thread", "sched_time_in_state_and_cpu_for_thread_in_interval"
RELATIONS = [("CREATE PERFETTO TABLE {} AS SELECT 7 AS x", "SELECT * FROM {}"),
             ("CREATE OR REPLACE PERFETTO VIEW {} AS SELECT 7 AS x", "SELECT * FROM {}"),
             ("CREATE PERFETTO FUNCTION {}(x LONG) RETURNS TABLE(x LONG) AS SELECT $x AS x", "SELECT * FROM {}(7)"),
             ("DROP TABLE IF EXISTS {0}; CREATE TABLE {0} AS SELECT 7", "SELECT * FROM {}"),
             ("DROP VIEW IF EXISTS {0}; CREATE VIEW {0} AS SELECT 7 FROM sched LIMIT 1", "SELECT * FROM {}")]
MACRO = "CREATE PERFETTO MACRO {}() RETURNS Expr AS 7", "SELECT {}!()"
SCALAR = "CREATE PERFETTO FUNCTION {}(x LONG) RETURNS LONG AS SELECT $x", "SELECT {}(7)"


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("name, own, library", [
    *((TABLE, own, SHARES) for own in RELATIONS), *((FUNCTION, own, IN_WINDOW) for own in RELATIONS[:3]),
    ("_sched_window_end", MACRO, IN_WINDOW), ("sched_state_to_human_readable_string", SCALAR,
                                              "SELECT sched_state_io_to_human_readable_string('D', 1)")])
def test_both_definitions_work(pipeline, name, own, library, is_first):
    include = STATES + "INCLUDE PERFETTO MODULE sched.states;"
    pipeline.execute("BEGIN")
    expected = pipeline.perfetto(include + library)
    pipeline.execute("ROLLBACK")
    create, read = (sql.format(name) + ";" for sql in own)
    assert pipeline.perfetto((create + include if is_first else include + create) + read) == [(7,)]
    assert pipeline.perfetto(library) == expected != []


@pytest.mark.parametrize("name, own", [
    *(("cpu", own) for own in RELATIONS), *(("args", own) for own in RELATIONS), ("perf_args", RELATIONS[0]),
    ("perf_span", RELATIONS[0]),
    ("__intrinsic_stringify", MACRO), ("hash", SCALAR), ("percentile", SCALAR), ("to_monotonic", SCALAR)])
def test_names_that_need_no_include(pipeline, name, own):
    assert pipeline.perfetto(";".join(sql.format(name) for sql in own), "perf") == [(7,)]


def test_the_library_keeps_its_function_in_c(pipeline):
    pipeline.perfetto(STATES + SCALAR[0].format("hash"))
    assert pipeline.value("SELECT _library_hash(7)") != pipeline.value("SELECT hash(7)") == 7


def test_a_second_definition_needs_or_replace(pipeline):
    create = RELATIONS[0][0].format(TABLE)
    pipeline.perfetto(STATES + create)
    with pytest.raises(sqlite3.Error, match="already exists"):
        pipeline.perfetto(create)
