"""The module counters.intervals, against a loop in Python."""
import itertools
import random

import pytest

END = 1000


@pytest.fixture
def spans(db):
    db.executescript(f"CREATE TABLE trace_bounds AS SELECT 0 AS start_ts, {END} AS end_ts;"
                     "CREATE TABLE reading(id, ts, track_id, value)")

    def of(readings, table="reading"):
        db.execute("DELETE FROM reading")
        db.executemany("INSERT INTO reading VALUES (?, ?, ?, ?)", readings)
        return db.perfetto("INCLUDE PERFETTO MODULE counters.intervals; WITH named AS (SELECT * FROM reading) "
                           f"SELECT * FROM counter_leading_intervals!({table})")

    return of


def expected(readings):
    for track in sorted({reading[2] for reading in readings}):
        own = sorted((ts, id, value) for id, ts, track_id, value in readings if track_id == track)
        runs = [list(run) for _, run in itertools.groupby(own, lambda reading: reading[2])]
        kept = [reading for run in runs for reading in run[:2] + (run[2:][-1:] if run is not runs[-1] else [])]
        for before, (ts, id, value), after in zip([(0, 0, None), *kept], kept, [*kept[1:], (END, 0, None)]):
            delta = None if None in (value, before[2]) else value - before[2]
            yield id, ts, after[0] - ts, track, value, after[2], delta


@pytest.mark.parametrize("table", ["reading", "named", "(SELECT * FROM reading)"])
def test_runs_are_thinned(spans, db, table):
    rows = spans([(id, 10 * id, 7, value) for id, value in enumerate([4, 4, 4, 4, 4, 9, 9, 9], 1)], table)
    assert repr(rows) == repr([(1, 10, 10, 7, 4.0, 4.0, None), (2, 20, 30, 7, 4.0, 4.0, 0.0),
                               (5, 50, 10, 7, 4.0, 9.0, 0.0), (6, 60, 10, 7, 9.0, 9.0, 5.0),
                               (7, 70, 930, 7, 9.0, None, 0.0)])
    assert db.column("SELECT name FROM pragma_table_info('perfetto_result')") == [
        "id", "ts", "dur", "track_id", "value", "next_value", "delta_value"]


def test_random_readings_with_nulls_ties_and_late_ones(spans):
    for count in range(0, 60, 2):
        rng = random.Random(count)
        readings = [(id, rng.randrange(0, 1200, 50), rng.randrange(3), rng.choice([0, 0, 0, 0, 2.5, None, None]))
                    for id in rng.sample(range(count), count)]
        assert spans(readings) == list(expected(readings))
