"""Queries that were quadratic when planned naively take SQLite a number of steps in proportion to the profile."""
import pytest

from support.perfdata import Recording
from support.tracepoints import Schedule

SAMPLES = 1500
MOST_STEPS_PER_SAMPLE = 120
CODE = 0x100000
REQUESTS = """CREATE TABLE request AS SELECT id, ts AS start_ns, ts + 25 AS end_ns, cpu, CAST(utid AS TEXT) AS owner
              FROM perf_sample WHERE id % 3 = 0"""


@pytest.fixture(scope="module")
def schedule():
    """Two CPUs take turns to switch, and each has two threads that take turns on it."""
    made = Schedule()
    for i in range(SAMPLES):
        cpu, turn = i % 2, i // 2 % 2
        made.switch(1000 + 10 * i, cpu, 1 + 2 * cpu + turn, "S", 2 + 2 * cpu - turn)
    return made.recording


@pytest.mark.parametrize("lazily", [False, True])
@pytest.mark.parametrize("query, expected", [
    ("request r JOIN perf_script s ON s.ts BETWEEN r.start_ns AND r.end_ns WHERE event = 'sched:sched_switch'",
     SAMPLES),
    ("request r JOIN perf_script s ON s.ts BETWEEN r.start_ns AND r.end_ns WHERE pid = (SELECT 1)", SAMPLES // 4),
    ("request r JOIN perf_sample s ON s.ts >= r.start_ns AND s.ts < r.start_ns + 5 AND s.cpu = r.cpu", SAMPLES // 3),
    ("request r JOIN sched c ON c.ts <= r.start_ns AND r.start_ns < c.ts_end AND c.cpu = r.cpu", SAMPLES // 3),
    ("request r JOIN sched c ON c.ts_end BETWEEN r.start_ns AND r.start_ns + 5", SAMPLES // 3 - 1),
    ("perf_sample s LEFT JOIN sched c ON c.cpu = s.cpu AND s.ts >= c.ts AND s.ts < c.ts_end", SAMPLES),
    ("perf_sample s JOIN thread_state t ON t.utid = s.utid AND s.ts >= t.ts AND s.ts < t.ts + 5", SAMPLES),
    ("perf_sample a WHERE (SELECT min(ts) FROM perf_sample b WHERE b.utid = a.utid AND b.ts > a.ts) = ts + 40",
     SAMPLES - 4),
    ("sched a WHERE (SELECT min(ts) FROM sched b WHERE b.cpu IN (0, 1) AND b.ts > a.ts) = ts + 10", SAMPLES - 1),
    ("perf_sample a JOIN thread_state b ON b.sample_id IS a.id", SAMPLES),
    ("perf_sample a LEFT JOIN perf_script b ON b.ts IS a.ts", SAMPLES),
    ("perf_sample WHERE id IN (SELECT id FROM request) AND ts IN (SELECT start_ns FROM request)", SAMPLES // 3),
    ("request r CROSS JOIN perf_sample s ON s.id = r.id AND s.ts IN (SELECT start_ns FROM request)", SAMPLES // 3)])
def test_the_work_is_linear(db, load, schedule, tmp_path, query, expected, lazily):
    source = load(schedule)
    source.execute(REQUESTS)
    if lazily:  # the planner has not seen a row yet
        db.execute(f"ATTACH 'file:{tmp_path}/perf0.data?vfs=perf' AS perf")
        db.executescript("".join(source.iterdump()))
    thousands, rows = (db if lazily else source).steps(f"SELECT count(*) FROM {query}", unit=1000)
    assert rows == [(expected,)] and thousands * 1000 < MOST_STEPS_PER_SAMPLE * SAMPLES


def test_a_constant_call_in_a_correlated_subquery_runs_once(db):
    calls = []
    db.create_function("noted", 1, lambda value: calls.append(value) or value)
    db.perfetto("CREATE PERFETTO FUNCTION f(x LONG) RETURNS TABLE(k LONG) AS SELECT noted($x) AS k")
    query = "SELECT (SELECT count(*) FROM f(2) WHERE k = column1) FROM (VALUES (1), (2), (3))"
    assert db.column(query) == db.column(query) == [0, 1, 0] and calls == [2, 2]


def test_min_passes_over_samples_without_a_time(load):
    recording = Recording()
    for time in 2**64 - 1, 5, 9:
        recording.sample(time=time)
    assert load(recording).rows("SELECT (SELECT min(ts) FROM perf_sample), count(*) FROM perf_sample WHERE ts IS NULL"
                                ) == [(5, 1)]


def test_a_search_through_deep_recursion(load, tmp_path):
    depth, recording = 700, Recording()
    (tmp_path / "perf-100.map").write_text(f"{CODE:x} 10 descend\n{CODE + 16:x} 10 Descend\n{CODE + 32:x} 10 root\n")
    recording.mmap("//anon", CODE, 0x1000)
    recording.sample([CODE + 8, CODE + 24] * (depth // 2) + [CODE + 40])
    db = load(recording, symfs=tmp_path)
    matches = sum(height // 2 for height in range(depth + 1))
    assert db.value("SELECT count(*) FROM perf_frame WHERE function = 'descend'") == matches
    assert db.value("SELECT count(*) FROM perf_frame WHERE function = 'DESCEND' COLLATE NOCASE") == (
        sum(range(depth + 1)))
    thousands, rows = db.steps("SELECT DISTINCT callsite_id FROM perf_frame WHERE function = 'descend'", unit=1000)
    assert len(rows) == depth - 1 and thousands < 20
