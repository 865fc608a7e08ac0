"""The files of one perf record --switch-output, merged: synthetic ones against the unsplit recording, and real ones."""
import copy
import re
import sqlite3
from collections import Counter

import pytest

from support import WORKLOADS, perftool
from support.binaries import compile_binary
from support.perfabi import MISC_SWITCH_OUT, Field, Flag, Read, Record, Type, padded
from support.perfdata import PID, Recording
from support.perfevent import BASIC_FIELDS, BASIC_FLAGS, Event, Reading
from support.perffile import file_bytes, zstd_pieces
from support.programs import run
from support.tracepoints import Schedule

CONTINUES = "continues the compressed data of an earlier file.*merge=1"
TABLES = ("perf_script", "perf_sample", "perf_report", "perf_event", "perf_sample_counters", "thread", "process",
          "sched", "thread_state", "trace_bounds")


def holding(recording, records):
    """A file of the run that has these records."""
    piece = copy.copy(recording)
    piece.records, piece.features = list(records), dict(recording.features)
    piece.cmdline("perf", "record", "--switch-output")
    return piece


def cut(recording, *places):
    return [holding(recording, recording.records[start:end]) for start, end in zip((0, *places), (*places, None))]


def cut_compressed(recording, step, pieces_per_file, kind=Record.COMPRESSED):
    """One zstd stream, flushed after every `step` bytes, that runs through all the files."""
    pieces = list(zstd_pieces(b"".join(recording.records), step))
    records = [recording.out.record(kind, piece if kind == Record.COMPRESSED
                                    else padded(recording.out.words(len(piece)) + piece)) for piece in pieces]
    return cut(holding(recording, records), *range(pieces_per_file, len(records), pieces_per_file))


@pytest.fixture
def merge(connect, tmp_path):
    """Attaches Recordings, or files' bytes, as run.00, run.01 and so on. None is a file that is missing."""
    def merge_pieces(pieces, **options):
        paths = {tmp_path / f"run.{n:02}": piece for n, piece in enumerate(pieces) if piece}
        for path, piece in paths.items():
            path.write_bytes(piece if isinstance(piece, bytes) else file_bytes(piece))
        db = connect()
        db.attach("\n".join(map(str, paths)), merge=1, **options)
        return db

    return merge_pieces


def contents(db):
    return {table: db.rows(f"SELECT * FROM {table}") for table in TABLES}


def tasks():
    recording = Recording(Event(flags=BASIC_FLAGS | Flag.CONTEXT_SWITCH))
    recording.comm("shell")
    recording.mmap("/missing/shell", 0x400000, 0x1000)
    recording.switch()
    recording.sample([0x400010])
    recording.fork(tid=101)
    recording.fork(pid=200)
    recording.switch(MISC_SWITCH_OUT)
    recording.sample([0x400020, 0x400010], tid=101)
    recording.sample([0x400030], pid=200)
    recording.comm("tool", exec=True, pid=200)
    recording.mmap("/missing/tool", 0x400000, 0x1000, pid=200)
    recording.sample([0x400030], pid=200)
    recording.exit(pid=200)
    recording.fork(pid=200)
    recording.switch()
    recording.sample([0x400030], pid=200)
    return recording


def counters():
    options = dict(fields=BASIC_FIELDS | Field.READ, read_format=Read.GROUP | Read.ID)
    leader, follower = Event("cycles:u", **options), Event("instructions:u", config=1, period=0, **options)
    recording = Recording(leader, follower)
    recording.groups([leader, follower])
    for n in range(1, 7):
        recording.sample([0x10 * n], readings=[Reading(100 * n, 1000), Reading(7 * n * n, 1001)])
    return recording


def scheduling():
    schedule = Schedule()
    for time in 1000, 2000:
        schedule.switch(time, 0, 0, "R", 11)
        schedule.switch(time + 100, 0, 11, "S", 12)
        schedule.wake(time + 200, 0, 12, 11)
        schedule.switch(time + 300, 0, 12, "D", 0)
    return schedule.recording


def steady(count=600):
    """Samples of one size, whose compressed data unpacks to records even after a gap."""
    recording = Recording(Event(fields=Field.IP | Field.TID | Field.TIME))
    for n in range(count):
        recording.sample([0x400000 + n * n % 7], time=10**12 + n * 1_000_003)
    return recording


@pytest.mark.parametrize("make, filled", [(tasks, "sched"), (counters, "perf_sample_counters"),
                                          (scheduling, "thread_state")])
def test_a_recording_cut_anywhere_is_the_same(load, merge, make, filled):
    recording = make()
    whole = contents(load(holding(recording, recording.records)))
    assert whole[filled]
    places = range(1, len(recording.records))
    for cuts in [places, *zip(places)]:
        assert contents(merge(cut(recording, *cuts))) == whole, cuts


def test_counters_rise_from_the_file_before(merge):
    db = merge(cut(counters(), 2, 4))
    assert db.column("SELECT period FROM perf_script WHERE event LIKE 'instr%'") == [7, 21, 35, 49, 63, 77]


def test_neighbours_may_overlap_a_little(merge):
    recording = Recording()
    for time in 10, 20, 32, 30, 40, 50:
        recording.sample([1], time=time)
    db = merge(cut(recording, 3))
    assert db.rows("SELECT ts, perf_file_id(id) FROM perf_sample") == [(10, 0), (20, 0), (30, 1), (32, 0), (40, 1),
                                                                       (50, 1)]
    assert db.column("SELECT DISTINCT utid FROM perf_sample") == [db.value("SELECT perf_utid(100, 50)")]


def test_what_a_later_file_says_at_time_0_does_not_reach_back(merge):
    recording = Recording()
    for name, time in ("first", 1000), ("second", 2000):
        recording.comm(name, time=0)
        recording.mmap(f"/missing/{name}", 0x400000, 0x1000, time=0)
        recording.sample([0x400010], time=time)
    assert merge(cut(recording, 3)).rows("SELECT comm, module, utid FROM perf_script") == [
        ("first", "first", 1), ("second", "second", 1)]


def test_a_task_forked_after_the_last_sample_of_a_file_is_one_task(merge):
    recording = Recording()
    recording.sample([1], time=1000)
    recording.fork(pid=200, time=2000)
    recording.fork(pid=200, synthesized=True, time=0)
    recording.comm("child", pid=200, time=0)
    recording.sample([1], pid=200, time=3000)
    assert merge(cut(recording, 2)).rows("SELECT name, start_ts FROM thread WHERE tid = 200") == [("child", 2000)]


def test_a_copy_of_a_run_is_another_run(merge):
    db = merge(cut(steady(20), 10) * 2)
    assert db.column("SELECT group_concat(DISTINCT perf_file_id(id)) FROM perf_sample GROUP BY utid") == ["0,1", "2,3"]


def test_a_second_launch_with_the_same_ids_is_another_run(merge):
    recording = Recording()
    for time in 1000, 2000:
        recording.comm("perf-exec", time=0)
        recording.sample([1], time=time)
    assert merge(cut(recording, 2)).value("SELECT count(DISTINCT utid) FROM perf_sample") == 2


def test_a_program_that_runs_perf_starts_no_run(merge):
    recording = Recording()
    recording.comm("perf-exec", time=0)
    recording.sample([1])
    recording.comm("perf-exec", pid=200)
    recording.sample([1])
    assert merge(cut(recording, 2)).value("SELECT count(DISTINCT utid) FROM perf_sample") == 1


@pytest.mark.parametrize("name", ["perf.data", "perf.data.3"])  # perf itself leaves the first, which sorts first
@pytest.mark.parametrize("make", [tasks, counters, scheduling, steady])
def test_an_unfinished_last_file(load, db, tmp_path, make, name):
    recording = make()
    *finished, last = cut_compressed(recording, 1001, 7) if make is steady else cut(recording, 2, 4)
    for n, piece in enumerate(finished, 1):
        (tmp_path / f"perf.data.{n}").write_bytes(file_bytes(piece))
    (tmp_path / name).write_bytes(file_bytes(last, finished=False))
    with pytest.raises(sqlite3.OperationalError, match=f"{name}' is from a perf record that did not finish"):
        db.attach(tmp_path / "perf.data*", merge=1)
    db.attach(tmp_path / "perf.data*", merge=1, salvage=1)
    assert db.health("truncated", "subject") == [(str(tmp_path / name),)]
    assert contents(db) == contents(load(holding(recording, recording.records)))


@pytest.mark.parametrize("kind", [Record.COMPRESSED, Record.COMPRESSED2])
def test_a_stream_and_its_records_run_on_across_files(load, merge, kind):
    recording = tasks()
    pieces = cut_compressed(recording, 101, 2, kind)
    assert len(pieces) > 3
    db = merge(pieces)
    assert contents(db) == contents(load(holding(recording, recording.records)))
    assert not [advice for advice, in db.health("truncated", "advice") if "dropped" in advice]


def test_a_whole_stream_gives_no_warning(merge):
    db = merge(cut_compressed(steady(), 3203, 1))
    assert (db.value("SELECT count(*) FROM perf_sample"), db.health("truncated")) == (600, [])


def test_a_later_compressed_file_alone(load, merge):
    pieces = cut_compressed(steady(), 3200, 1)
    with pytest.raises(sqlite3.OperationalError, match=CONTINUES):
        load(pieces[1])
    with pytest.raises(sqlite3.OperationalError, match="run.01' " + CONTINUES):
        merge([None, *pieces[1:]])
    db = merge([None, *pieces[1:]], salvage=1)
    assert (db.value("SELECT count(*) FROM perf_sample"), len(db.health("truncated"))) == (0, 5)


@pytest.mark.parametrize("step", [3200, 3203])  # whole records in each file, or not
@pytest.mark.parametrize("missing", range(1, 5))
def test_a_missing_compressed_file_is_never_passed_in_silence(merge, step, missing):
    pieces = cut_compressed(steady(), step, 1)
    pieces[missing] = None
    try:
        said = str(merge(pieces).health("truncated", "advice"))
    except sqlite3.OperationalError as error:
        said = str(error)
    assert re.search(f"a file is missing|{CONTINUES}", said)


@pytest.mark.parametrize("flags, is_refused", [(0, True), (1 << 27, False)], ids=["forward", "write_backward"])
def test_time_that_runs_back_shows_a_gap_in_the_stream(merge, flags, is_refused):
    recording = Recording(Event(fields=Field.IP | Field.TID | Field.TIME, flags=BASIC_FLAGS | flags))
    for milliseconds in 1, 2, 3, 4, 5, 8, 7, 6, 9, 10, 11, 12:
        recording.sample([1], time=milliseconds * 10**6)
    pieces = cut_compressed(recording, 4 * 32, 1)
    assert merge(pieces, salvage=1).column("SELECT samples FROM perf_file") == ([4, 0, 0] if is_refused else [4, 4, 4])
    if is_refused:
        with pytest.raises(sqlite3.OperationalError, match="run.01' " + CONTINUES):
            merge(pieces)


def test_a_truncated_compressed_file_costs_those_after_it(merge):
    first, second, *rest = cut_compressed(steady(), 1600, 2)
    db = merge([first, file_bytes(second, finished=False)[:-5], *rest], salvage=1)
    assert db.column("SELECT samples FROM perf_file") == [100, 50, 0, 0, 0, 0]
    assert len(db.health("truncated")) == 5


def test_the_wall_clock_of_a_run(merge):
    recording = Recording(Event("cpu-clock", Type.SOFTWARE))
    recording.clock_data(wall_ns=5 * 10**9, clock_ns=0)
    recording.sample([1], time=10**9)
    recording.sample([1], time=2 * 10**9)
    assert merge(cut(recording, 1)).rows("SELECT perf_wall_time(ts), perf_utid(?, ts) FROM perf_sample", PID) == [
        (6.0, 1), (7.0, 1)]


# Real recordings of workloads/rotate.c

SPINNERS = ["in_main", "in_thread", "in_child", "after_exec"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_binary(tmp_path_factory.mktemp("rotate") / "rotate", WORKLOADS / "rotate.c", "-O0", "-pthread").path


@pytest.fixture
def record(db, program, tmp_path):
    """Attaches the files of a fresh run, and gives their paths."""
    def record_files(*options):
        perftool.record(tmp_path / "perf.data", [program], "--switch-output=signal",
                        "-e", "cpu-clock/period=250000/u", *options)
        db.attach(tmp_path / "perf.data.[0-9]*", merge=1)
        paths = sorted(tmp_path.glob("perf.data.*"))
        if len(paths) < 2:
            pytest.skip("perf was too slow to start a new file")
        return paths

    return record_files


def assert_tasks_carry_over(db):
    rows = db.rows(f"""SELECT function, comm, utid, upid FROM perf_script WHERE function IN {tuple(SPINNERS)}
                       GROUP BY 1, 2, 3, 4 ORDER BY min(ts)""")
    assert [row[:2] for row in rows] == [(function, "rotate") for function in SPINNERS]
    main, thread, child, after_exec = (row[2:] for row in rows)
    assert main[0] != thread[0] and main[1] == thread[1] and child == after_exec
    assert db.value("SELECT parent_upid FROM process WHERE upid = ?", child[1]) == main[1]
    assert db.value("SELECT count(*) FROM thread WHERE name = 'rotate'") == 3


def test_real_files_equal_perf_script_of_each(db, record):
    paths = record()
    assert_tasks_carry_over(db)
    assert Counter(db.rows("SELECT perf_file_id(sample_id), pid, tid, ts, period FROM perf_script")) == Counter(
        (file, *sample[:4]) for file, path in enumerate(paths) for sample in perftool.script(path))


def test_real_compressed_files(db, record):
    paths = record("-z", "-g")
    assert_tasks_carry_over(db)
    assert db.value("SELECT samples FROM perf_file WHERE id = 0") == len(perftool.script(paths[0]))
    last = db.value("SELECT path FROM perf_file WHERE samples ORDER BY id DESC LIMIT 1")
    with pytest.raises(sqlite3.OperationalError, match=CONTINUES):
        db.attach(last, "alone")


@pytest.mark.parametrize("options", ["--switch-events", "-e sched:sched_switch --switch-events"])
def test_real_scheduling_carries_over(db, record, options):
    if "sched:" in options and "sched:sched_switch" not in run("perf", "list", "--raw-dump", "tracepoint"):
        pytest.skip("tracepoints may not be recorded here")
    record("--sample-cpu", *options.split())
    assert_tasks_carry_over(db)
    assert db.column(f"""SELECT DISTINCT (SELECT state FROM thread_state t WHERE t.utid = s.utid AND t.ts <= s.ts
                                          ORDER BY t.ts DESC LIMIT 1)
                         FROM perf_script s WHERE function IN {tuple(SPINNERS[1:])}""") == ["Running"]
    # The main thread sleeps through its first call for a new file.
    assert db.value("""SELECT max(dur) FROM thread_state WHERE state != 'Running'
                       AND utid = (SELECT utid FROM perf_script WHERE function = 'in_main')""") > 25e6


def test_real_counters_carry_over(db, tmp_path):
    """Older kernels let no child inherit a counter that is read, so one shell does all the work."""
    script = "for file in 1 2 3; do i=0; while [ $i -lt 5000 ]; do i=$((i+1)); done; kill -USR2 $PPID; sleep .03; done"
    perftool.record(tmp_path / "perf.data", ["sh", "-c", script], "--switch-output=signal", "--per-thread", "-T",
                    "-c", "250000", "-e", "{cpu-clock,task-clock}:S")
    db.attach(tmp_path / "perf.data.*", merge=1)
    # Alone, a file's first sample is given all that the counter has counted, so its periods add up to the last value.
    last = db.value("SELECT path FROM perf_file WHERE samples ORDER BY id DESC LIMIT 1")
    expected = Counter()
    for sample in perftool.script(last):
        expected[sample.event] += sample.period
    assert len(expected) == 2
    assert dict(db.rows("SELECT name, sum(period) FROM perf_script JOIN perf_event ON id = event_id GROUP BY 1")
                ) == expected


def test_real_files_of_which_only_the_last_are_kept(db, record):
    paths = record("--switch-max-files=3")
    assert db.rows("SELECT path, samples FROM perf_file") == [(str(path), len(perftool.script(path))) for path in paths]
    assert "after_exec" in db.functions()
    assert db.value("SELECT count(*) FROM perf_script WHERE perf_utid(tid, ts) IS NOT utid") == 0
