"""perf_event: labels, column names, groups and totals."""
import pytest

from support.perfabi import Feature, Flag, Type
from support.perfdata import Recording
from support.perfevent import BASIC_FLAGS, Event


@pytest.mark.parametrize("names, labels", [
    (["cycles:ppp", "sched:sched_switch", "cache-misses:u"], ["cycles", "sched:sched_switch", "cache-misses"]),
    (["cpu-clock/period=1000/", "page-faults/call-graph=no/u"], ["cpu-clock", "page-faults"]),
    (["cycles:u", "cycles:k", "instructions:u"], ["cycles:u", "cycles:k", "instructions"]),
    (["cpu_core/cycles/", "cpu_atom/cycles/"], ["cpu_core/cycles/", "cpu_atom/cycles/"]),
    (["cycles", "branches", "cycles"], ["cycles#1", "branches", "cycles#2"])])
def test_labels(load, names, labels):
    db = load(Recording(*(Event(name, Type.TRACEPOINT if name.startswith("sched") else Type.HARDWARE)
                          for name in names)))
    assert db.rows("SELECT id, name, event FROM perf_event") == list(zip(range(len(names)), names, labels))


@pytest.mark.parametrize("events, columns", [
    ([Event("sched:sched_switch", Type.TRACEPOINT, 300), Event("cache-misses:u", config=3), Event("CPU_CYCLES")],
     ["sched_switch", "cache_misses", "CPU_CYCLES"]),
    ([Event("cycles"), Event("cycles")], ["cycles", "cycles"]),
    ([Event("cycles:u", flags=BASIC_FLAGS | Flag.EXCLUDE_KERNEL),
      Event("cycles:k", flags=BASIC_FLAGS | Flag.EXCLUDE_USER)], ["cycles_u", "cycles_k"]),
    ([Event("cpu_core/cycles/", config=4 << 32), Event("cpu_atom/cycles/", config=8 << 32)],
     ["cpu_core_cycles", "cpu_atom_cycles"]),
    ([Event("elapsed")], ["elapsed_2"])])
def test_column_names(load, events, columns):
    assert load(Recording(*events)).column("SELECT column_name FROM perf_event") == columns


def test_names_come_from_the_attr_where_the_file_has_none(load):
    recording = Recording(Event(config=1), Event(type=Type.SOFTWARE, config=1), Event(type=Type.SOFTWARE, config=2))
    del recording.features[Feature.EVENT_DESC]
    assert load(recording).rows("SELECT event, unit, type, config FROM perf_event") == [
        ("instructions", "count", 0, 1), ("task-clock", "ns", 1, 1), ("page-faults", "count", 1, 2)]


@pytest.mark.parametrize("order", ["little", "big"])
def test_an_event_has_a_period_or_a_frequency(load, order):
    db = load(Recording(Event(period=5000), Event(period=99, flags=BASIC_FLAGS | Flag.FREQ), order=order))
    assert db.rows("SELECT sample_period, sample_freq FROM perf_event") == [(5000, None), (None, 99)]


def test_groups(load):
    events = [Event(name, config=config) for config, name in enumerate("abcde")]
    recording = Recording(*events)
    recording.groups(events[:2], events[3:])
    for event in events:
        recording.sample([0x10], event=event)
    db = load(recording)
    assert db.column("SELECT group_id FROM perf_event") == [0, 0, None, 1, 1]
    assert db.column("SELECT group_id FROM perf_script") == [0, 0, None, 1, 1]
    assert db.column("SELECT is_leader FROM perf_event WHERE group_id IS NOT NULL") == [1, 0, 1, 0]
