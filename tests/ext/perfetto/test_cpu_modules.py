"""The modules under linux.cpu, on a schedule that is small enough to work out on paper and against brute force."""
import collections

import pytest

from support.perfdata import Recording
from support.tracepoints import Schedule, Tracepoint

pytestmark = pytest.mark.usefixtures("either_source")

MS, AWAKE = 10**6, 4294967295
CYCLES = ["millicycles", "megacycles", "runtime", "min_freq", "max_freq", "avg_freq"]


@pytest.fixture
def small(load):
    """
    In milliseconds, thread 1 runs on CPU 0 in 500-2500 and on CPU 3 in 4000-4100. Thread 2 runs on CPU 3 in 1000-1500,
    and from 4100 without an end. CPU 0 is at 1 GHz from 1000 and at 2 GHz from 2000; CPU 3 is at 3 GHz from 3000.
    """
    schedule = Schedule()
    switching = list(schedule.events.values())
    power = {name: Tracepoint(f"power:cpu_{name}", config, [("u32 state", "I"), ("u32 cpu_id", "I")])
             for config, name in enumerate(["frequency", "idle"], 20)}
    schedule.events.update(power)
    schedule.recording = Recording(*schedule.events.values())
    schedule.recording.tracing_data({"sched": [event.format() for event in switching],
                                     "power": [event.format() for event in power.values()]})
    schedule.switch(500 * MS, 0, 0, "R", 1)
    schedule.switch(1000 * MS, 3, 0, "R", 2)
    schedule.add("frequency", 1000 * MS, 0, 1, 10**6, 0)
    schedule.switch(1500 * MS, 3, 2, "S", 0)
    schedule.add("idle", 1600 * MS, 3, 0, 2, 3)
    schedule.add("frequency", 2000 * MS, 0, 1, 2 * 10**6, 0)
    schedule.switch(2500 * MS, 0, 1, "S", 0)
    schedule.add("frequency", 3000 * MS, 0, 0, 3 * 10**6, 3)
    schedule.add("idle", 3900 * MS, 3, 0, AWAKE, 3)
    schedule.switch(4000 * MS, 3, 0, "R", 1)
    schedule.switch(4100 * MS, 3, 1, "S", 2)
    db = load(schedule.recording)
    db.perfetto("INCLUDE PERFETTO MODULE linux.cpu.*")
    return db


def test_a_stay_counts_in_each_period_that_it_touches(small):
    assert small.column_names("cpu_utilization_per_second") == ["ts", "utilization", "unnormalized_utilization"]
    assert small.rows("SELECT * FROM cpu_utilization_per_second") == [
        (0, 0.125, 0.5), (1000 * MS, 0.375, 1.5), (2000 * MS, 0.125, 0.5), (4000 * MS, 0.025, 0.1)]
    assert small.rows("SELECT * FROM cpu_thread_utilization_per_second(perf_utid(2, ?))", 1000 * MS) == [
        (1000 * MS, 0.125, 0.5)]
    assert small.rows("SELECT u.* FROM thread t, cpu_thread_utilization_per_second(t.utid) u WHERE is_idle") == []
    for interval in 0, -5, None:
        assert small.rows("SELECT * FROM cpu_utilization_per_period(?)", interval) == []


@pytest.mark.parametrize("call, condition", [
    ("cpu_utilization_per_period(?1)", "TRUE"),
    ("cpu_process_utilization_per_period(?1, (SELECT upid FROM thread WHERE name = 'storage'))",
     "upid = (SELECT upid FROM thread WHERE name = 'storage')"),
    ("cpu_thread_utilization_per_period(?1, (SELECT utid FROM thread WHERE name = 'storage'))", "name = 'storage'")])
def test_utilization_against_brute_force(pipeline, call, condition):
    interval, busy = 7 * MS + 1, collections.Counter()
    for ts, dur in pipeline.rows(
            f"SELECT ts, dur FROM sched JOIN thread USING (utid) WHERE dur > 0 AND NOT is_idle AND {condition}"):
        for period in range(ts // interval * interval, ts + dur, interval):
            busy[period] += min(ts + dur, period + interval) - max(ts, period)
    cpus = max(pipeline.column("SELECT cpu FROM sched")) + 1
    pipeline.perfetto("INCLUDE PERFETTO MODULE linux.cpu.utilization.*")
    assert busy and pipeline.rows(f"SELECT * FROM {call}", interval) == [
        (period, time / interval / cpus, time / interval) for period, time in sorted(busy.items())]


def test_frequencies_and_idle_states(small):
    assert small.column_names("cpu_frequency_counters") == ["id", "track_id", "ts", "dur", "freq", "ucpu", "cpu"]
    assert small.column_names("cpu_idle_counters") == ["id", "track_id", "ts", "dur", "idle", "cpu"]
    assert small.rows("SELECT ts, dur, freq, typeof(freq), ucpu, cpu FROM cpu_frequency_counters") == [
        (1000 * MS, 1000 * MS, 10**6, "integer", 0, 0), (2000 * MS, 2100 * MS, 2 * 10**6, "integer", 0, 0),
        (3000 * MS, 1100 * MS, 3 * 10**6, "integer", 3, 3)]
    assert small.rows("SELECT ts, dur, idle, cpu FROM cpu_idle_counters") == [
        (1600 * MS, 2300 * MS, 2, 3), (3900 * MS, 200 * MS, -1, 3)]


def test_cycles(small):
    for table, keys in {"": [], "_per_cpu": ["ucpu", "cpu"], "_per_thread": ["utid"], "_per_process": ["upid"]}.items():
        assert small.column_names(f"cpu_cycles{table}") == keys + CYCLES
    assert small.rows("SELECT * FROM cpu_cycles") == [(2300 * 10**9, 2300, 2600 * MS, 10**6, 3 * 10**6, 884615)]
    assert small.rows("SELECT * FROM cpu_cycles_per_cpu") == [
        (0, 0, 2000 * 10**9, 2000, 2000 * MS, 10**6, 2 * 10**6, 10**6),
        (3, 3, 300 * 10**9, 300, 600 * MS, 3 * 10**6, 3 * 10**6, 500000)]
    for table in "thread USING (utid)", "process USING (upid)":  # Each thread is a process of its own.
        assert small.rows(f"SELECT {', '.join(CYCLES)} FROM cpu_cycles_per_{table.split()[0]} JOIN {table} "
                          "ORDER BY runtime") == [(None, None, 500 * MS, None, None, None),
                                                  (2300 * 10**9, 2300, 2100 * MS, 10**6, 3 * 10**6, 1095238)]


def test_without_the_power_tracepoints(pipeline):
    pipeline.perfetto("INCLUDE PERFETTO MODULE linux.cpu.*")
    assert pipeline.rows("SELECT id FROM cpu_frequency_counters UNION ALL SELECT id FROM cpu_idle_counters") == []
    runtime = pipeline.value("SELECT sum(total_dur) FROM perf_thread_report WHERE state = 'Running'")
    assert pipeline.rows("SELECT * FROM cpu_cycles") == [(None, None, runtime, None, None, None)]
    upid = pipeline.value("SELECT upid FROM thread WHERE name = 'storage'")
    seconds = pipeline.value("SELECT sum(unnormalized_utilization) FROM cpu_process_utilization_per_second(?)", upid)
    assert pipeline.value("SELECT runtime FROM cpu_cycles_per_process WHERE upid = ?", upid) == round(seconds * 1e9)
