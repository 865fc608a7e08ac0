"""Files of perf stat record."""
import re
import sqlite3
import subprocess
import sys
from collections import Counter

import pytest

from support import RECORDINGS, counting, perftool
from support.counting import CPUS, SCALE, UNIT, Counting, counted
from support.perfabi import Record, Type
from support.perfdata import Recording
from support.perfevent import Event
from support.perffile import file_bytes, pipe_bytes
from support.programs import TIMEOUT, require
from support.saved import TO_FORMAT_1, edited

pytestmark = pytest.mark.usefixtures("either_source")
layouts = pytest.mark.parametrize("layout", [file_bytes, pipe_bytes])
orders = pytest.mark.parametrize("order", ["little", "big"])
REPORT_LINE = re.compile(r" *(?:(?P<end>\d+\.\d{9}) +)?(?:CPU(?P<cpu>\d+) +)?(?P<value>[\d.]+|<not \w+>) +"
                         r"(?:(?P<unit>msec|ns|Joules) +)?(?P<event>[a-z]\S+)")
THREADS = """import sys, threading, time
def spin():
    while True:
        time.sleep(0.001)
threading.Thread(target=spin, daemon=True).start()
print(flush=True)
sys.stdin.read()"""


def check_against_perf(db, path, *options):
    """perf rounds milliseconds, and cuts the fraction off each corrected count."""
    require("perf")
    text = subprocess.run(["perf", "stat", "report", "-i", path, *options], capture_output=True, text=True,
                          timeout=TIMEOUT, check=True).stderr
    lines = [line for line in map(REPORT_LINE.match, text.splitlines()) if line and line["event"] != "seconds"]
    assert lines, text
    for line in lines:
        value, rows = db.rows("SELECT sum(value), count(*) FROM perf_stat JOIN perf_event ON id = event_id WHERE "
                              "name = ?1 AND (?2 IS NULL OR ts + dur = ?2) AND (?3 IS NULL OR cpu = ?3)",
                              line["event"], line["end"] and int(line["end"].replace(".", "")), line["cpu"])[0]
        if line["value"].startswith("<"):
            assert value is None, line[0]
        elif line["unit"] == "msec":
            assert value == pytest.approx(float(line["value"]) * 1e6, abs=5001), line[0]
        else:
            assert value == pytest.approx(float(line["value"]), abs=0.005 if line["unit"] else rows * 0.999), line[0]
    return Counter(line["event"] for line in lines)


def record(*options, **streams):
    perftool.record_command("-", [])
    if subprocess.run(["perf", "stat", "record", *map(str, options)], stderr=subprocess.DEVNULL, timeout=TIMEOUT,
                      **streams).returncode:
        pytest.skip("perf may not count this here")


@pytest.mark.parametrize("options, report_options", [([], []), (["-I", 20], []), (["-a", "-I", 20], ["-A"])])
def test_real_files(serve, tmp_path, options, report_options):
    path = tmp_path / "stat.data"
    record("-o", path, *options, "-e", "task-clock,page-faults,duration_time", "sh", "-c", "sleep 0.05")
    db = serve(path)
    assert len(check_against_perf(db, path, *report_options)) == 3
    assert db.column("SELECT unit FROM perf_event") == ["ns", "count", "ns"]
    assert db.rows("SELECT samples, total_period FROM perf_event") == db.rows(
        "SELECT 0, sum(raw_value) FROM perf_stat GROUP BY event_id")
    assert db.rows("SELECT * FROM perf_health") == []


def test_real_threads(serve, tmp_path):
    path = tmp_path / "stat.data"
    with subprocess.Popen([sys.executable, "-c", THREADS], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        record("-o", path, "-p", program.pid, "-e", "task-clock", "sleep", 0.1)
    db = serve(path)
    check_against_perf(db, path)
    assert db.rows("SELECT count(DISTINCT tid), sum(tid = ?), count(cpu) FROM perf_stat", program.pid) == [(2, 1, 0)]
    assert db.value("SELECT value FROM perf_stat WHERE tid != ?", program.pid) > 0


def test_a_real_pipe(bundled):
    assert len(check_against_perf(bundled("pipeline.stat"), RECORDINGS / "pipeline.stat")) == 3


def multiplexed(order="little"):
    recording = Counting(counted("cycles"), tids=[7], order=order, interval_ms=1)
    for turn, totals in enumerate([(100, 1000, 500), (300, 2000, 750), (300, 3000, 750), (301, 4000, 1050)], 1):
        recording.totals(*totals)
        recording.end_round(1000 * turn)
    recording.totals(999, 5000, 2000)  # perf's last reading, which belongs to no interval
    return recording


@layouts
@orders
def test_each_interval_is_corrected_by_its_own_times(load, layout, order):
    db = load(layout(multiplexed(order)))
    assert db.rows("SELECT ts, dur, value, raw_value, time_enabled, time_running FROM perf_stat") == [
        (0, 1000, 200, 100, 1000, 500), (1000, 1000, 800, 200, 1000, 250), (2000, 1000, None, 0, 1000, 0),
        (3000, 1000, pytest.approx(10 / 3), 1, 1000, 300)]
    assert db.rows("SELECT DISTINCT event, cpu, tid, unit FROM perf_stat") == [("cycles", None, 7, "count")]
    assert db.rows("SELECT samples, total_period, typeof(total_period) FROM perf_event") == [(0, 1003, "integer")]
    assert db.rows("SELECT topic, subject, pct FROM perf_health") == [("multiplexed", "cycles", 73.75)]


def test_multiplexing_equals_perf(load, tmp_path):
    assert check_against_perf(load(multiplexed()), tmp_path / "perf0.data") == {"cycles": 4}


def test_a_hybrid_cpu(load, tmp_path):
    """perf 6.1 corrects only the sum over CPUs, so both small cores get the same share of the hardware here."""
    core, atom = counted("cpu_core/cycles/", config=4 << 32), counted("cpu_atom/cycles/", config=8 << 32)
    recording = Counting(core, atom, cpus=[0, 1, 2], updates=[(core, CPUS, [0]), (atom, CPUS, [1, 2])])
    recording.totals(500, event=core, cpu=0)
    recording.totals(30, running=250, event=atom, cpu=1)
    recording.totals(70, running=250, event=atom, cpu=2)
    recording.end_round(1000, is_final=True)
    db = load(recording)
    assert db.rows("SELECT event, cpu, tid, value FROM perf_stat") == [
        (core.name, 0, None, 500), (atom.name, 1, None, 120), (atom.name, 2, None, 280)]
    assert db.health("multiplexed", "subject, pct") == [(atom.name, 75)]
    assert check_against_perf(db, tmp_path / "perf0.data") == {core.name: 1, atom.name: 1}


def test_each_thread_is_corrected_by_its_own_times(load):
    recording = Counting(counted("cycles"), tids=[7, 9])
    recording.totals(30, running=250)
    recording.totals(70, thread=1)
    recording.end_round(1000, is_final=True)
    db = load(recording)
    assert db.rows("SELECT tid, value FROM perf_stat") == [(7, 120), (9, 70)]
    assert db.value("SELECT total_period FROM perf_event") == 190


@layouts
@orders
def test_units(load, layout, order):
    clock, energy = counted("task-clock", Type.SOFTWARE, 1), counted("power/energy-pkg/", 20, 2)
    recording = Counting(clock, energy, order=order, updates=[
        (clock, UNIT, "msec"), (clock, SCALE, 1e-6), (energy, UNIT, "Joules"), (energy, SCALE, 2**-32)])
    recording.totals(123456789)
    recording.totals(11 << 30, event=energy)
    recording.end_round(1000, is_final=True)
    db = load(layout(recording))
    assert db.rows("SELECT value, unit FROM perf_stat") == [(123456789, "ns"), (2.75, "Joules")]
    assert db.rows("SELECT total_period, unit FROM perf_event") == [(123456789, "ns"), (3, "Joules")]


@orders
@pytest.mark.parametrize("form", ["list", "range", 4, 8])
@pytest.mark.parametrize("version, written, cpus", [
    ("5.10.1", [0, 1], [63, 64]), (None, [0, 1], [63, 64]), ("4.18.0", [63, 64], [63, 64]), ("6.1.0", [0, 1], [0, 1])])
def test_old_versions_give_places_in_the_cpu_map(load, order, form, version, written, cpus):
    event = counted("cycles")
    recording = Counting(event, cpus=[0, 1, 2], order=order, form=form, updates=[(event, CPUS, [63, 64])])
    if version:
        recording.describe(version=version)
    for turn in 1, 2:
        for cpu in written:
            recording.totals(5 * turn, 1000 * turn, 1000 * turn, cpu=cpu)
        recording.end_round(1000 * turn)
    assert load(recording).rows("SELECT cpu, value FROM perf_stat") == 2 * [(cpu, 5) for cpu in cpus]


def test_an_old_file_of_one_thread_without_times(load):
    recording = Counting(counted("cycles", has_times=False), tids=[7], scales=False)
    recording.totals(5, 0, 0, cpu=0)
    recording.end_round(1000, is_final=True)
    assert load(recording).rows("SELECT cpu, tid, value, time_running FROM perf_stat") == [(None, 7, 5, None)]


def test_counters_that_never_ran(load):
    events = [counted(name, config=config) for config, name in enumerate(["absent", "crowded", "asleep", "zero"])]
    recording = Counting(*events)
    for event, times in zip(events[1:], [(1000, 0), (0, 0), (1000, 1000)]):
        recording.totals(0, *times, event)
    recording.end_round(1000, is_final=True)
    db = load(recording)
    assert db.rows("SELECT event, value FROM perf_stat") == [("crowded", None), ("asleep", None), ("zero", 0)]
    assert db.rows("SELECT topic, subject, substr(advice, 1, 22) FROM perf_health") == [
        ("counter", "absent", "perf could not open th"), ("counter", "asleep", "This counter was never"),
        ("counter", "crowded", "This counter never ran")]


def test_a_total_that_falls(load):
    recording = Counting(counted("cycles"))
    for turn, total in enumerate([50, 20, 25], 1):
        recording.totals(total, 1000 * turn, 1000 * turn)
        recording.end_round(1000 * turn)
    db = load(recording)
    assert db.rows("SELECT value, raw_value FROM perf_stat") == [(50, 50), (None, None), (5, 5)]
    assert "backwards in 1 " in db.value("SELECT advice FROM perf_health")


def test_a_file_without_a_round(load):
    recording = Counting(counted("cycles"))
    recording.totals(5)
    db = load(recording)
    assert (db.rows("SELECT * FROM perf_stat"), db.column("SELECT topic FROM perf_health")) == ([], ["truncated"])


def test_cgroups_after_options_of_perf_stat(load):
    recording = multiplexed()
    recording.cmdline(*"perf stat record -I 100 --timeout 900 -a -e cycles -G shop".split())
    assert load(recording).value("SELECT cgroup FROM perf_event") == "shop"


@pytest.mark.parametrize("damage, message", [
    (lambda recording: recording.totals(1, thread=1), "does not list"),
    (lambda recording: recording.end_round(1), "before it began"),
    (lambda recording: recording.add(Record.STAT, bytes(32)), "too short"),
    (lambda recording: recording.add(Record.STAT_ROUND, bytes(8)), "too short"),
    (lambda recording: recording.add(Record.THREAD_MAP, recording.out.words(2**61)), "too short"),
    (lambda recording: recording.add(Record.EVENT_UPDATE, recording.out.words(SCALE, 1000, 0)), "positive")])
def test_damage(load, damage, message):
    recording = multiplexed()
    damage(recording)
    with pytest.raises(sqlite3.Error, match=message):
        load(recording)
    db = load(recording, salvage=1)
    assert (db.value("SELECT total_period FROM perf_event"), len(db.health("truncated"))) == (1003, 1)


def test_totals_of_an_unknown_event_are_skipped(load):
    recording = multiplexed()
    recording.totals(1, event=Event(ids=[5]))
    assert load(recording).health("skipped") == [("unknown event id", 1)]


def test_merged_counts_add_up_but_never_to_samples(db, connect, tmp_path):
    sampled = Recording(Event("cycles"))
    sampled.sample(period=5)
    for name, recording in ("a", multiplexed()), ("b", multiplexed("big")), ("c", sampled):
        (tmp_path / f"{name}.data").write_bytes(file_bytes(recording))
    db.attach(tmp_path / "a.data", "one")
    db.save(tmp_path / "d.db", "one")
    merged = connect()
    merged.attach(tmp_path / "?.*", merge=1)
    assert merged.rows("SELECT samples, total_period FROM perf_event") == [(0, 3010), (1, 5)]
    assert merged.rows("SELECT file_id, count(*), round(sum(value)) FROM perf_stat GROUP BY 1") == [
        (file, 4, 1003) for file in (0, 1, 3)]


def test_perfs_own_clocks_stay_apart(db, tmp_path):
    for name in "duration_time", "user_time":
        recording = Counting(counted(name, Type.SOFTWARE, 9))
        recording.totals(len(name))
        recording.end_round(1000)
        (tmp_path / f"{name}.data").write_bytes(file_bytes(recording))
    db.attach(tmp_path / "*.data", merge=1)
    assert db.rows("SELECT event, total_period FROM perf_event") == [("duration_time", 13), ("user_time", 9)]


def test_format_1_has_no_counts(load, connect, tmp_path):
    db = connect()
    db.attach(edited(load(counting.busy()).save(tmp_path / "new.db"), tmp_path / "old.db", TO_FORMAT_1), readonly=1)
    assert db.rows("SELECT * FROM perf_stat") == []
