"""Counter readings, groups and cgroups: the bundled recordings against perf's values, and written files."""
import random
import sqlite3
from collections import Counter

import pytest

from support import RECORDINGS, perftool, table
from support.perfabi import Field, Flag, Read
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, BASIC_FLAGS, Event, Reading

pytestmark = pytest.mark.usefixtures("either_source")

WITH_READINGS = ["switch-counters", "two-groups-counters"]
INCLUDE = "INCLUDE PERFETTO MODULE linux.perf.counters;"


def expected(name, *columns, **where):
    rows = [row for row in table(f"expected/{name}.tsv") if where.items() <= row.items()]
    return sorted(tuple(int(row[c]) if row[c].isdigit() else row[c] for c in columns) for row in rows)


def group(*names, read_format=Read.GROUP | Read.ID, flags=BASIC_FLAGS, order="little", cpus=1):
    """A recording of one group, whose event i has the id 10 * (i + 1) + cpu."""
    events = [Event(name, config=i, fields=BASIC_FIELDS | Field.READ, flags=flags, read_format=read_format,
                    period=0 if i else 1000, ids=[10 * (i + 1) + cpu for cpu in range(cpus)])
              for i, name in enumerate(names)]
    recording = Recording(*events, order=order)
    recording.groups(events)
    return recording


def read(recording, *values, cpu=0, **fields):
    readings = [Reading(value, event.ids[cpu]) for event, value in zip(recording.events, values)]
    recording.sample(user=[0x1000], cpu=cpu, id=readings[0].id, readings=readings, **fields)


@pytest.mark.parametrize("name", [*WITH_READINGS, "two-groups-cgroups", "per-cgroup-events"])
def test_totals_are_perfs(bundled, name):
    db = bundled(f"{name}.data")
    totals = expected("event-counts", "event_index", "perf_script_rows", "perf_script_period_sum", file=f"{name}.data")
    assert db.rows("SELECT id, samples, total_period FROM perf_event") == totals
    shown = [total for total in totals if total[1]]
    assert db.rows("SELECT event_id, count(*), sum(period) FROM perf_script GROUP BY 1") == shown
    assert db.rows("SELECT event_id, sum(self_samples), sum(self_period) FROM perf_report GROUP BY 1") == shown
    assert db.rows("SELECT event_id, sum(self_samples), sum(self_period) FROM perf_report("
                   "(SELECT perf_selection(id) FROM perf_sample)) GROUP BY 1") == shown


def test_followers_are_rows_of_perf_script(bundled):
    printed = perftool.script(RECORDINGS / "switch-counters.data", "--hide-call-graph")
    assert sorted(bundled("switch-counters.data").rows("SELECT tid, ts, period, event FROM perf_script")) == sorted(
        tuple(sample[1:5]) for sample in printed)


@pytest.mark.parametrize("name", WITH_READINGS)
def test_instances(bundled, name):
    db = bundled(f"{name}.data")
    assert db.rows("SELECT cpu, event_id, group_id, name, count(*), min(value), max(value) FROM counter "
                   "JOIN perf_counter_track t ON t.id = track_id GROUP BY 1, 2, t.id") == expected(
        f"{name}.totals", "cpu", "event_index", "group", "counter", "readings", "first_value", "last_value")
    for cpu, group_id, counter, last in expected(f"{name}.totals", "cpu", "group", "counter", "last_value"):
        assert db.value(f'SELECT sum("{counter}") FROM perf_sample_counters WHERE cpu = ? AND group_id = ?',
                        cpu, group_id) == last


def test_increments(bundled):
    db = bundled("switch-counters.data")
    assert db.rows("SELECT ts, cpu, sched_switch, CPU_CYCLES, INST_RETIRED FROM perf_sample_counters LIMIT 50") == (
        expected("switch-counters.deltas", "ts", "cpu", "sched:sched_switch", "CPU_CYCLES", "INST_RETIRED"))
    assert db.value("SELECT sum(INST_RETIRED) FROM perf_sample_counters JOIN thread USING (utid) "
                    "WHERE tid = 281") == 640
    assert db.rows("SELECT start_ts, elapsed FROM perf_sample_counters") == db.rows(
        "SELECT lag(ts) OVER w, ts - lag(ts) OVER w FROM perf_sample WINDOW w AS (PARTITION BY cpu ORDER BY id) "
        "ORDER BY id")


@pytest.mark.parametrize("name, counter", [("switch-counters", "CPU_CYCLES"), ("two-groups-counters", "page_faults"),
                                           ("two-groups-counters", "context-switches")])
def test_the_macro_unfiltered_is_the_wide_table(bundled, name, counter):
    db = bundled(f"{name}.data")
    assert db.perfetto(f"{INCLUDE} SELECT linux_perf_counter_delta_for_sample!(sample_id, '{counter}') "
                       "FROM perf_sample ORDER BY id") == db.rows(
        f'SELECT iif(start_ts, "{counter}", NULL) FROM perf_sample_counters')


def test_the_macro_spans_the_rows_left_out(bundled):
    db = bundled("switch-counters.data")
    last, deltas = {}, []
    for cpu, value in db.perfetto(f"{INCLUDE} SELECT s.cpu, counter_value FROM linux_perf_sample_with_counters s JOIN "
                                  "perf_counter_track t ON t.id = track_id WHERE name = 'CPU_CYCLES' AND "
                                  "sample_id % 3 = 0 ORDER BY sample_id"):
        deltas.append((value, value - last[cpu] if cpu in last else None))
        last[cpu] = value
    assert db.perfetto("SELECT linux_perf_counter_for_sample(sample_id, 'CPU_CYCLES'), "
                       "linux_perf_counter_delta_for_sample!(sample_id, 'CPU_CYCLES') "
                       "FROM perf_sample WHERE id % 3 = 0 ORDER BY id") == deltas


def test_the_macro_binds_to_its_profile(bundled):
    db = bundled("switch-events.data")
    db.attach(RECORDINGS / "switch-counters.data", "new")
    assert db.perfetto(f"{INCLUDE} SELECT sum(d) FROM ("
                       "SELECT linux_perf_counter_delta_for_sample!(id, 'INST_RETIRED') d"
                       " FROM new.perf_sample)", "new") == db.rows(
        "SELECT sum(INST_RETIRED) FROM new.perf_sample_counters WHERE start_ts")


def test_cgroups(bundled):
    query = ("SELECT event_id, group_id, cgroup, c.id, count(*), sum(period) FROM perf_script "
             "JOIN perf_cgroup c ON path = cgroup GROUP BY 1, 3")
    place = "event_index", "group", "cgroup", "cgroup_id"
    assert bundled("two-groups-cgroups.data").rows(query) == expected(
        "two-groups-cgroups.samples", *place, "samples", "period_sum")
    db = bundled("two-groups-counters.data")
    assert db.rows(query) == [row for row in expected(
        "two-groups-counters.cgroups", *place, "perf_script_rows", "delta_sum") if row[4]]
    assert db.rows("SELECT cgroup_id, sum(page_faults) FROM perf_sample_counters WHERE group_id = 0 GROUP BY 1") == (
        expected("two-groups-counters.cgroups", "cgroup_id", "delta_sum", event_index="1"))
    assert bundled("per-cgroup-events.data").rows("SELECT event, cgroup FROM perf_event") == [
        ("cpu-clock#1", "shop/frontend"), ("cpu-clock#2", "shop/batch"), ("dummy", None)]


@pytest.mark.parametrize("options, cgroups", [
    ("-e a,b,c -G x,,y", ["x", None, "y"]), ("-e {a,b} -e c --cgroup=x", ["x", "x", "x"]),
    ("-ae a -Gx -e b --cgroup y -e c", ["x", "y", None]), ("-e a/p=1,q=2/,b -aG x -e c", ["x", "x", None]),
    ("-o -G -e a,b,c -- prog -G x", [None] * 3), ("--call-graph fp -e a,b,c prog -G x", [None] * 3)])
def test_cgroup_names_pair_as_in_perf(load, options, cgroups):
    recording = Recording(Event("a"), Event("b"), Event("c"))
    recording.cmdline("perf", "record", *options.split())
    recording.sample()
    assert load(recording).column("SELECT cgroup FROM perf_event") == cgroups


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("read_format", map(Read, range(32)))
def test_every_layout(load, read_format, order):
    names = ["cycles", "cache-misses"] if read_format & Read.GROUP else ["cycles"]
    recording = group(*names, read_format=read_format, order=order, cpus=2)
    rng, totals, slices = random.Random(1), [Counter(), Counter()], []
    for _ in range(20):
        cpu = rng.randrange(2)
        step = {"cycles": rng.randrange(2**58), "cache-misses": rng.randrange(3), "enabled": 10, "running": 10}
        total = totals[cpu]
        total.update(step)
        read(recording, *(total[name] for name in names), cpu=cpu, time_enabled=total["enabled"],
             time_running=total["running"])
        slices.append((cpu, 10 if read_format & Read.TIME_ENABLED else None,
                       10 if read_format & Read.TIME_RUNNING else None, *(float(step[name]) for name in names)))
    rng.shuffle(recording.records)
    db = load(recording)
    columns = ", ".join(f'"{name}"' for name in names)
    assert db.rows(f"SELECT cpu, time_enabled, time_running, {columns} FROM perf_sample_counters") == slices
    assert db.health("multiplexed") == db.health("counter") == []


def test_increments_are_exact_beyond_53_bits(load):
    recording = group("cycles")
    for value in 2**62, 2**62 + 1:
        read(recording, value)
    assert load(recording).perfetto(f"{INCLUDE} SELECT cycles, linux_perf_counter_delta_for_sample!(sample_id, "
                                    "'cycles') FROM perf_sample_counters")[1] == (1, 1)


def test_inherited_counters_count_for_each_thread(load):
    recording = group("cycles", flags=BASIC_FLAGS | Flag.INHERIT)
    for tid, value in (100, 50), (101, 7), (100, 60), (101, 9):
        read(recording, value, tid=tid)
    db = load(recording)
    assert db.column("SELECT cycles FROM perf_sample_counters") == [50, 7, 10, 2]
    assert db.column("SELECT tid FROM perf_counter_track JOIN thread USING (utid)") == [100, 101]


def test_a_value_that_falls(load):
    recording = group("cycles", "instructions")
    for values in (10, 10), (20, 4), (30, 15):
        read(recording, *values)
    db = load(recording)
    assert db.rows("SELECT cycles, instructions FROM perf_sample_counters") == [(10, 10), (10, None), (10, 11)]
    assert db.column("SELECT total_period FROM perf_event") == [30, 21]
    assert db.health("counter") == [("instructions", 1)]
    assert db.perfetto(f"{INCLUDE} SELECT linux_perf_counter_delta_for_sample!(id, 'instructions') FROM perf_sample "
                       "WHERE id != 1") == [(None,), (None,)]


def test_multiplexing_is_reported_and_not_scaled(load):
    recording = group("cycles", read_format=Read.GROUP | Read.ID | Read.TIME_ENABLED | Read.TIME_RUNNING)
    read(recording, 500, time_enabled=1000, time_running=250)
    db = load(recording)
    assert db.health("multiplexed", "subject, pct") == [("cycles", 75)]
    assert db.value("SELECT cycles FROM perf_sample_counters") == 500


def test_a_plain_sample_adds_its_period(load):
    recording = Recording()
    for cpu, period in (0, 5), (1, 7), (0, 6):
        recording.sample(cpu=cpu, period=period)
    db = load(recording)
    assert db.rows("SELECT track_id, value FROM counter") == [(0, 5), (1, 7), (0, 11)] == db.rows(
        "SELECT instance_id, linux_perf_counter_for_sample(id, 'cycles') FROM perf_sample")
    assert db.rows("SELECT * FROM perf_sample_counters") == []
    assert db.rows("SELECT linux_perf_counter_for_sample(0, 'x'), linux_perf_counter_for_sample(NULL, 'cycles')") == [
        (None, None)]
    with pytest.raises(sqlite3.Error, match="no sample with the id"):
        db.value("SELECT linux_perf_counter_for_sample(3, 'cycles')")
