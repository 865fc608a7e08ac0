"""Files of unrelated runs, and of different kinds, as one profile."""
import lzma
import sqlite3
from collections import Counter

import pytest

from support import RECORDINGS
from support.binaries import functions, library
from support.database import EXTENSION
from support.layouts import CONTAINERS
from support.perfabi import Field, Read, Type
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, Event, Reading
from support.perffile import file_bytes
from support.tracepoints import Schedule, Tracepoint, traced

SYMBOLS = dict(symfs=RECORDINGS / "symfs", kallsyms=RECORDINGS / "kallsyms.txt")


@pytest.fixture
def merge(db, tmp_path):
    """Attaches Recordings as the files run.0, run.1 and so on, of hosts of their own unless `same_host`."""
    def merge_recordings(*recordings, same_host=False, **options):
        for n, recording in enumerate(recordings):
            if not same_host:
                recording.describe(hostname=f"host{n}")
            (tmp_path / f"run.{n}").write_bytes(file_bytes(recording))
        db.attach(tmp_path / "run.*", merge=1, **options)
        return db

    return merge_recordings


def sampled(*events, times=(1000,), **values):
    """Each event has a sample at each time."""
    recording = Recording(*events)
    for time in times:
        for event in recording.events:
            recording.sample([0x400010], event=event, time=time, **values)
    return recording


def counting(start, name=None, kernel_id=1000):
    recording = Recording(Event(fields=BASIC_FIELDS | Field.READ, read_format=Read.ID, ids=[kernel_id]))
    recording.time = start
    if name:
        recording.comm(name)
        recording.mmap(f"/missing/{name}", 0x400000, 0x1000)
    for value in 100, 250:
        recording.sample([0x400010], readings=[Reading(value, kernel_id)])
    return recording


@pytest.mark.parametrize("difference", ["host", "command", "ids", "copy"])
def test_runs_share_no_thread_process_or_counter(merge, difference):
    first = counting(0, "first")
    second = first if difference == "copy" else counting(10**6, kernel_id=2000 if difference == "ids" else 1000)
    if difference == "command":
        second.cmdline("perf", "record", "other")
    db = merge(first, second, same_host=difference != "host")
    later = "first" if difference == "copy" else "[unknown]"
    assert db.rows("SELECT perf_file_id(sample_id), module, period FROM perf_script ORDER BY 1, ts") == [
        (0, "first", 100), (0, "first", 150), (1, later, 100), (1, later, 150)]
    assert db.rows("SELECT count(DISTINCT utid), count(DISTINCT upid), count(DISTINCT tid) FROM perf_script") == [
        (2, 2, 1)]


def test_ids_follow_the_time_and_then_the_file(merge, tmp_path):
    db = merge(sampled(times=[30, 20], period=1), sampled(times=[]), sampled(times=[10, 20, 40], period=3),
               sampled(Event(fields=BASIC_FIELDS & ~Field.TIME), period=4))
    assert db.rows("SELECT id, ts, perf_file_id(id), period FROM perf_sample") == [
        (0, None, 3, 4), (1, 10, 2, 3), (2, 20, 0, 1), (3, 20, 2, 3), (4, 30, 0, 1), (5, 40, 2, 3)]
    assert db.rows("SELECT * FROM perf_file") == [
        (n, str(tmp_path / f"run.{n}"), f"host{n}", *rest)
        for n, rest in enumerate([(20, 30, 2), (None, None, 0), (10, 40, 3), (None, None, 1)])]
    assert db.rows("SELECT * FROM trace_bounds") == [(10, 40)]


def test_one_file_without_merge(load):
    db = load(sampled(times=[5, 7]))
    assert db.rows("SELECT id, hostname, start_ts, end_ts, samples FROM perf_file") == [(0, "testhost", 5, 7, 2)]
    assert db.rows("SELECT perf_file_id(1), perf_file_id(1, 'perf'), perf_file_id(NULL)") == [(0, 0, None)]


def files_by_event(db):
    return db.rows("""SELECT name, group_concat(DISTINCT perf_file_id(s.id)) FROM perf_sample s
                      JOIN perf_event e ON e.id = s.event_id GROUP BY e.id""")


def test_events_pair_by_what_they_count(merge):
    db = merge(sampled(Event("cycles"), Event("instructions", config=1)),
               sampled(Event("instructions", config=1), Event("cpu-cycles"), Event("cpu-clock", Type.SOFTWARE)))
    assert files_by_event(db) == [("cycles", "0,1"), ("instructions", "0,1"), ("cpu-clock", "1")]


def test_events_pair_whatever_their_fields_and_rates(merge):
    db = merge(sampled(Event(fields=BASIC_FIELDS | Field.ADDR), period=5, addr=77, cpu=3),
               sampled(Event(fields=BASIC_FIELDS & ~Field.PERIOD & ~Field.CPU, period=4000)))
    assert db.rows("SELECT event_id, period, addr, cpu FROM perf_sample") == [(0, 5, 77, 3), (0, 4000, None, None)]


def test_events_pair_only_within_like_groups(merge):
    def grouped(*configs):
        recording = sampled(*(Event(f"r{config}", Type.RAW, config) for config in configs))
        recording.groups(recording.events)
        return recording

    db = merge(grouped(1, 2), grouped(1, 3), grouped(2, 1))
    assert files_by_event(db) == [("r1", "0,2"), ("r2", "0,2"), ("r1", "1"), ("r3", "1")]
    assert db.rows("SELECT count(DISTINCT event), count(DISTINCT group_id) FROM perf_event") == [(4, 2)]


def test_tracepoints_pair_by_name_and_keep_their_layouts(merge):
    def fired(name, config, layout, *values):
        event = Tracepoint(name, config, layout)
        recording = traced(event)
        recording.sample(raw=event.payload(recording.out, *values))
        return recording

    db = merge(fired("block:io", 7, [("int bytes", "i")], 512),
               fired("block:io", 9, [("long sector", "q"), ("int bytes", "i")], 1, 4096),
               fired("block:plug", 7, [("int bytes", "i")], 3))
    assert db.rows("SELECT event_id, json_extract(fields, '$.bytes') FROM perf_script") == [(0, 512), (0, 4096), (1, 3)]


def test_every_kind_of_file_at_once(db, tmp_path):
    binary = library(tmp_path / "lib/libwork.so", functions("work", "caller"))

    def recording(n):
        made = Recording(order=("little", "big")[n % 2])
        made.describe(hostname=f"host{n}")
        binary.base = 0x7f0000000000 + (n << 20)
        binary.map(made, build_id=binary.build_id if n % 3 else None)
        made.sample([binary["work"], binary["caller"] + 1], period=1 << n)
        return made

    kinds = ["file", "file-zstd", "pipe", "pipe-zstd2", "directory", "directory-zstd", "file", "file"]
    for n, kind in enumerate(kinds):
        CONTAINERS[kind](recording(n), tmp_path / f"run.{n}")
    for n in 0, 7:
        db.attach((tmp_path / f"run.{n}").rename(tmp_path / f"old.{n}"), "one")
        db.rows("SELECT perf_save(?)", str(tmp_path / f"run.{n}"))
        db.execute("DETACH one")
    assert db.attach(tmp_path / "run.*", merge=1) == 8
    assert db.rows("SELECT function, self_period, total_period FROM perf_report") == [("work", 255, 255),
                                                                                      ("caller", 0, 255)]
    assert db.rows("SELECT perf_file_id(sample_id), period, stack FROM perf_script") == [
        (n, 1 << n, "caller;work") for n in range(8)]
    assert db.column("SELECT hostname FROM perf_file") == [f"host{n}" for n in range(8)]


def test_saved_files_of_both_formats_beside_their_recording(bundled, db, tmp_path):
    alone = bundled("switch-events.data")
    (tmp_path / "1.db").write_bytes(lzma.decompress((RECORDINGS / "saved-version-1.db.xz").read_bytes()))
    alone.rows("SELECT perf_save(?)", str(tmp_path / "2.db"))
    db.attach(f"{tmp_path}/?.db\n{RECORDINGS}/switch-events.data", merge=1, **SYMBOLS)
    report = "SELECT event, function, module, self_period * ?1, total_period * ?1 FROM perf_report"
    assert Counter(db.rows(report, 1)) == Counter(alone.rows(report, 3))
    threads = "SELECT count(DISTINCT utid) FROM perf_sample"
    assert db.value(threads) == 3 * alone.value(threads)


def test_real_recordings_keep_what_each_has_alone(bundled, db):
    names = sorted(path.name for path in RECORDINGS.glob("*.data"))
    db.attach("\n".join(str(RECORDINGS / name) for name in names), merge=1, **SYMBOLS)
    script = "SELECT ts, cpu, pid, tid, comm, period, stack, cgroup, fields FROM perf_script"
    for file, name in enumerate(names):
        assert db.rows(script + " WHERE perf_file_id(sample_id) = ?", file) == bundled(name).rows(script), name


def in_cgroup(path):
    recording = sampled(Event(fields=BASIC_FIELDS | Field.CGROUP), cgroup=5)
    if path:
        recording.cgroup(5, path)
    return recording


def test_cgroup_ids_that_clash(merge, tmp_path):
    paths = ["/web", "/batch", "/web", "/batch", None]
    db = merge(*map(in_cgroup, paths))
    assert db.column("SELECT cgroup FROM perf_script") == paths
    assert db.column("SELECT path FROM perf_sample s LEFT JOIN perf_cgroup c ON c.id = cgroup_id") == paths
    assert db.value("SELECT id FROM perf_cgroup WHERE path = '/web'") == 5
    db.rows("SELECT perf_save(?)", str(tmp_path / "kept.db"))
    db.attach(f"{tmp_path}/kept.db\n{tmp_path}/run.1", "again", merge=1)
    assert db.column("SELECT cgroup FROM again.perf_script") == [*paths, "/batch"]


@pytest.mark.parametrize("saved, merged", [(0, 1), (1, 0)])
def test_inlines_must_agree(load, merge, tmp_path, saved, merged):
    load(sampled(), inlines=saved).rows("SELECT perf_save(?)", str(tmp_path / "run.db"))
    with pytest.raises(sqlite3.OperationalError, match=f"run.{'db' if saved else '0'}' has inlines=1 and .* has not"):
        merge(sampled(), inlines=merged)


def scheduled():
    schedule = Schedule()
    schedule.recording.clock_data(wall_ns=10**18, clock_ns=0)
    schedule.switch(1000, 0, 11, "S", 12)
    schedule.switch(2000, 0, 12, "S", 11)
    return schedule.recording


@pytest.mark.parametrize("is_saved", [False, True])
def test_what_needs_one_run_says_so(merge, tmp_path, is_saved):
    db = merge(scheduled(), scheduled())
    if is_saved:
        db.rows("SELECT perf_save(?)", str(tmp_path / "kept.db"))
        db.execute("DETACH perf")
        db.attach(tmp_path / "kept.db", readonly=1)
    for query in ("* FROM sched", "* FROM thread_state", "* FROM perf_critical_path(1, 1000, 1000)",
                  "* FROM perf_thread_report", "perf_utid(11, 1000)", "perf_wall_time(1000)"):
        with pytest.raises(sqlite3.OperationalError, match="run.0' and '.*run.1' are of unrelated runs"):
            db.rows("SELECT " + query)
    assert db.column("SELECT tid FROM thread WHERE tid ORDER BY 1") == [11, 11, 12, 12]
    assert db.rows("SELECT * FROM trace_bounds") == [(1000, 2000)]
    assert db.health("truncated") == []


def test_losses_add_up(merge):
    lossy = sampled()
    lossy.lost(3)
    assert merge(lossy, lossy).health("lost", "samples, pct") == [(6, 75.0)]


def test_a_merged_profile_saved_and_opened_again(merge, tmp_path):
    db = merge(counting(0, "first"), in_cgroup("/web"), counting(500, "second"), in_cgroup("/batch"), scheduled())
    db.rows("SELECT perf_save(?)", str(tmp_path / "kept.db"))
    db.attach(tmp_path / "kept.db", "kept", readonly=1)
    for table in set(db.plain_tables()) - {"sched", "thread_state", "perf_thread_report", "perf_sched_slice"}:
        assert Counter(db.rows(f"SELECT * FROM kept.{table}")) == Counter(db.rows(f"SELECT * FROM perf.{table}")), table
    files = "SELECT perf_file_id(id, ?) FROM perf.perf_sample"
    assert db.column(files, "kept") == db.column(files, "perf") == [1, 3, 4, 4, 0, 2, 0, 2]

    db.attach(f"{tmp_path}/kept.db\n{tmp_path}/run.0", "again", merge=1)
    assert db.column("SELECT samples FROM again.perf_file") == [2, 1, 2, 1, 2, 2]


def test_a_function_of_the_user_is_left_alone():
    db = sqlite3.connect(":memory:")
    db.create_function("perf_file_id", 1, lambda sample: "mine")
    db.enable_load_extension(True)
    db.load_extension(str(EXTENSION))
    assert db.execute("SELECT perf_file_id(0)").fetchall() == [("mine",)]
    db.close()


def test_a_function_of_a_script_wins(load):
    assert load(sampled()).perfetto("""CREATE PERFETTO FUNCTION perf_file_id(id LONG) RETURNS LONG AS SELECT $id + 42;
                                       SELECT perf_file_id(id) FROM perf_sample""") == [(42,)]
