"""perf_export's arguments, and its Firefox profiles against SQL. check_readers.py opens them in the real reader."""
import json
import sqlite3
from collections import Counter

import pytest

from support import RECORDINGS
from support.firefox import FirefoxProfile, number, rows
from support.perfabi import Field
from support.perfdata import Recording
from support.perfevent import Event

BUNDLED = ["sched-pipeline.data", "sched-stacks.data", "switch-counters.data", "two-groups-counters.data",
           "syscalls/perf.data"]


def export(db, arguments=""):
    return FirefoxProfile(db.value(f"SELECT perf_export('firefox'{arguments})"))


def event_of(track):
    return track["name"].removesuffix(")").partition(" (")[2]


@pytest.mark.parametrize("inlines", [0, 1])
@pytest.mark.parametrize("name", BUNDLED)
def test_each_sample_is_on_the_track_of_its_thread_and_event(bundled, either_source, name, inlines):
    db = bundled(name, inlines=inlines)
    profile = export(db)
    found = Counter((number(track["tid"]), event_of(track), time, weight, len(frames), *frames[-1][:2])
                    for track, time, weight, stack in profile.samples() for frames in [profile.stack(stack)])
    assert found and found == Counter(db.rows("""
        SELECT tid, event, ts - trace_start(), period,
          max(1, (SELECT count(*) FROM perf_frame f WHERE f.callsite_id = s.callsite_id)),
          ifnull(function, '[unknown]'), ifnull(module, '[unknown]') FROM perf_script s"""))


def test_stacks_have_their_categories_and_lines(bundled, either_source):
    db = bundled("sched-pipeline.data", inlines=1)
    profile = export(db)
    stacks = Counter(profile.folded(stack) for *_, stack in profile.samples())
    known = Counter(db.column("""SELECT stack FROM perf_script WHERE callsite_id NOT IN
        (SELECT callsite_id FROM perf_frame WHERE function = '[unknown]')"""))
    assert known and known == {stack: count for stack, count in stacks.items() if "[unknown]" not in stack}
    lines = Counter(leaf[3:] for *_, stack in profile.samples() if (leaf := profile.stack(stack)[-1]).line)
    assert lines and lines == Counter(db.rows("SELECT source_file, line FROM perf_script WHERE line"))


def test_jit_code_has_its_category(load, tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp/perf-77.map").write_text('1000 100 say "hi\\"\n')
    recording = Recording()
    recording.mmap("//anon", 0x1000, 0x1000, pid=77)
    recording.sample([0x1010], pid=77)
    profile = export(load(recording, symfs=tmp_path))
    frame, = profile.stack(profile.samples()[0][3])
    assert (frame.function, frame.category) == ('say "hi\\"', "JIT")


def test_thread_states_are_markers(pipeline, either_source):
    found = Counter((marker.tid, marker.start, marker.end, marker.data.get("state"),
                     marker.data.get("blocked_function"), marker.data.get("waker"))
                    for marker in export(pipeline).markers("Thread state"))
    assert found and found == Counter(pipeline.rows("""
        SELECT t.tid, ts - trace_start(), iif(dur >= 0, ts + dur - trace_start(), NULL), state, blocked_function, w.name
        FROM thread_state s JOIN thread t USING (utid) LEFT JOIN thread w ON w.utid = waker_utid"""))


def test_tracepoints_are_markers_with_fields_and_stacks(pipeline, either_source):
    profile = export(pipeline)
    found = {(marker.tid, marker.name, marker.start):
             (json.loads("{" + marker.data["fields"] + "}"), len(profile.stack(marker.data["cause"]["stack"])))
             for marker in profile.markers("Tracepoint")}
    assert found and found == {
        (tid, event, time): ({key: value for key, value in json.loads(fields).items() if "common_" not in key}, depth)
        for tid, event, time, fields, depth in pipeline.rows("""
            SELECT tid, event, ts - trace_start(), fields, (SELECT count(*) FROM perf_frame f
              WHERE f.callsite_id = s.callsite_id) FROM perf_script s WHERE fields NOT NULL""")}


def test_a_system_call_is_one_marker(bundled, either_source):
    db = bundled("syscalls/perf.data")
    profile = export(db)
    found = Counter((*marker[:2], *marker[3:5], *map(marker.data.get, ["args", "ret", "error"]))
                    for marker in profile.markers("System call"))
    assert found and found == Counter(db.rows("""
        SELECT tid, ifnull(name, 'syscall'), ts - trace_start(), ts + dur - trace_start(), args, CAST(ret AS TEXT),
          error FROM perf_syscall"""))
    assert profile.markers("Tracepoint") == []


def test_a_selection_keeps_its_threads_and_its_time(pipeline):
    pipeline.execute("""CREATE TABLE picked AS SELECT sample_id, utid, tid, ts, period FROM perf_script
        WHERE comm = 'worker' AND event = 'cpu-clock' ORDER BY ts LIMIT 20 OFFSET 50""")
    profile = export(pipeline, ", (SELECT perf_selection(sample_id) FROM picked), 'perf'")
    assert [(number(track["tid"]), time, weight) for track, time, weight, _ in profile.samples()] == pipeline.rows(
        "SELECT tid, ts - trace_start(), period FROM picked")
    assert [marker.start for marker in profile.markers("Thread state")] == pipeline.column("""
        SELECT ts - trace_start() FROM thread_state WHERE utid IN (SELECT utid FROM picked)
        AND ts <= (SELECT max(ts) FROM picked) AND ts_end >= (SELECT min(ts) FROM picked)""")
    assert len(profile.tracks) == 1 and profile.markers("Tracepoint") == []


@pytest.mark.parametrize("weight", ["id * 1000003", "id / 7.0", "1e300"])
def test_a_selections_weights_replace_the_periods(pipeline, weight):
    profile = export(pipeline, f", (SELECT perf_selection(id, {weight}) FROM perf_sample)")
    assert sorted(float(weight) for _, _, weight, _ in profile.samples()) == pytest.approx(
        pipeline.column(f"SELECT {weight} FROM perf_sample ORDER BY 1"), rel=1e-14)


def test_an_empty_selection_gives_one_empty_track(pipeline):
    profile = export(pipeline, ", (SELECT perf_selection(id) FROM perf_sample WHERE 0)")
    assert len(profile.tracks) == 1 and profile.samples() == []


def test_only_one_event_counts_as_cpu_use(pipeline):
    tracks = export(pipeline).tracks
    assert sum(row.get("threadCPUDelta", 0) for track in tracks for row in rows(track["samples"])) == pipeline.value(
        "SELECT sum(period) FROM perf_script WHERE event = 'cpu-clock' AND NOT is_idle")


def test_unrelated_runs_start_together_and_share_no_process(db, tmp_path):
    for name, source in ("a", "sched-pipeline.data"), ("b", "sched-pipeline.data"), ("c", "sched-stacks.data"):
        db.attach(RECORDINGS / source, name)
        db.save(tmp_path / f"{name}.db", name)
    db.attach(tmp_path / "*.db", merge=1)
    profile = export(db, ", 'perf'")
    assert Counter(time for _, time, _, _ in profile.samples()) == Counter(db.column("""
        SELECT ts - start_ts FROM perf.perf_script JOIN perf.perf_file ON id = perf_file_id(sample_id, 'perf')"""))
    assert len({track["pid"] for track in profile.tracks}) == db.value(
        "SELECT count(DISTINCT ifnull(upid, -1 - utid)) FROM perf.perf_script")


def test_samples_without_times_or_threads_follow_one_another(load, either_source):
    recording = Recording(Event(fields=Field.IP | Field.PERIOD))
    for period in 3, 5, 1:
        recording.sample([0x1000], period=period)
    assert [(track["name"], time, weight) for track, time, weight, _ in export(load(recording)).samples()] == [
        ("all", 0, 3), ("all", 10 ** 6, 5), ("all", 2 * 10 ** 6, 1)]


def test_names_stay_text(load):
    recording = Recording()
    recording.comm('"}\\\n\x01%s')
    recording.sample([0x1000])
    assert [track["name"] for track in export(load(recording)).tracks] == ['"}\\\n\x01%s']


def test_the_length_limit_is_named(pipeline):
    size = pipeline.value("SELECT length(perf_export('firefox'))")
    pipeline.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, size)
    assert pipeline.value("SELECT length(perf_export('FireFox'))") == size
    for limit in size - 1, 10000:
        pipeline.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limit)
        with pytest.raises(sqlite3.OperationalError, match=f"larger than {limit} bytes.*select fewer"):
            export(pipeline)


@pytest.mark.parametrize("arguments, message", [
    ("'svg'", "no format 'svg'; use 'firefox' or 'pprof'"), ("NULL", "the format, is not text"),
    ("'firefox', NULL", "NULL, not a selection"), ("'firefox', x'00'", "not a selection"),
    ("'firefox', 'other'", "no profile is attached as 'other'"),
    ("'firefox', 'perf', x'00'", "the schema, is not text")])
def test_bad_arguments(pipeline, arguments, message):
    with pytest.raises(sqlite3.OperationalError, match=message):
        pipeline.value(f"SELECT perf_export({arguments})")
