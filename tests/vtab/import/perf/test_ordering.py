"""Records take effect in time order, wherever they are in the file."""
import random

import pytest

from support.perfabi import Field, Flag
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, BASIC_FLAGS, Event


@pytest.mark.parametrize("rounds", [True, False], ids=["rounds", "no-rounds"])
def test_rings_are_merged(load, rounds):
    chance, recording, written = random.Random(1), Recording(), []
    for start in range(1000, 21000, 1000):
        for cpu in range(4):
            begin = start + 200 * cpu  # each ring is drained a little later, so rounds overlap
            for time in sorted(chance.choices(range(begin, begin + 1000), k=chance.randrange(80))):
                written.append((time, len(written) + 1, cpu))
                recording.sample([0x10], time=time, period=len(written), cpu=cpu)
        if rounds:
            recording.finish_round()
    db = load(recording)
    assert db.rows("SELECT ts, period, cpu FROM perf_sample ORDER BY id") == sorted(written)
    assert db.column("SELECT id FROM perf_sample") == list(range(len(written)))
    assert db.rows("SELECT * FROM trace_bounds") == [(min(written)[0], max(written)[0])]


def test_samples_in_no_order_at_all(load):
    times = random.Random(2).sample(range(1, 10**6), 3000)
    recording = Recording()
    for number, time in enumerate(times):
        recording.sample([time], time=time)
        if number % 100 == 0:
            recording.finish_round()
    assert load(recording).rows("SELECT ts, ip FROM perf_sample") == [(time, time) for time in sorted(times)]


def test_a_sample_may_come_before_the_records_it_needs(load):
    recording = Recording()
    recording.sample([0x1010], pid=200, time=50)
    recording.sample([0x1010], time=15)
    recording.finish_round()
    recording.fork(pid=200, time=40)
    recording.mmap("/missing/late", 0x1000, 0x1000, time=20)
    recording.comm("parent", time=10)
    assert load(recording).rows("SELECT ts, comm, module FROM perf_script") == [
        (15, "parent", "[unknown]"), (50, "parent", "late")]


@pytest.mark.parametrize("event, step", [
    (Event(), 0), (Event(flags=BASIC_FLAGS & ~Flag.SAMPLE_ID_ALL), 10), (Event(fields=BASIC_FIELDS & ~Field.TIME), 0)],
    ids=["equal-times", "only-samples-have-times", "no-times"])
def test_file_order_decides_where_time_does_not(load, event, step):
    recording = Recording(event)
    for number, name in enumerate("abc"):
        recording.mmap(f"/missing/{name}", 0x1000, 0x1000, time=5)
        recording.sample([0x1010], time=5 + number * step)
    assert load(recording).column("SELECT module FROM perf_script") == list("abc")


def test_the_bounds_of_one_instant_are_not_empty(load):
    recording = Recording()
    recording.sample([0x10], time=70)
    assert load(recording).rows("SELECT * FROM trace_bounds") == [(70, 71)]
