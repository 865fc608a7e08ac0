"""The module linux.perf.recipes, against loops in Python and recordings with a known answer."""
import random
from collections import Counter

import pytest

from support import RECORDINGS
from support.perfdata import PID, Recording
from support.perfevent import Event

INCLUDE = "INCLUDE PERFETTO MODULE linux.perf.recipes;"
SAMPLES = "SELECT sample_id, ts, utid, cpu, event, period, callsite_id FROM perf_script"


@pytest.fixture
def library(pipeline, either_source):
    pipeline.perfetto(INCLUDE)
    return pipeline


def add_spans(db):
    """Adds spans that start and end on samples, that overlap, and that are empty in each possible way."""
    rng, moments = random.Random(1), db.rows("SELECT ts, utid FROM perf_sample")
    spans = []
    for id, (ts, utid) in enumerate(rng.sample(moments, 40)):
        end = rng.choice([later for later, own in moments if own == utid and later >= ts][:20])
        spans.append((id, ts, [0, -1, None][id % 10] if id % 10 < 3 else end - ts, utid))
    db.execute("CREATE TABLE span(id, ts, dur, utid)")
    db.executemany("INSERT INTO span VALUES (?, ?, ?, ?)", [*spans, (98, None, 5, 1), (99, 0, -1, None)])
    return [(id, ts, 2**63 if dur == -1 else ts + dur, utid) for id, ts, dur, utid in spans if dur is not None]


def sleeps(db):
    return [(sample, ts, end, utid) for sample, ts, end, utid, state
            in db.rows("SELECT sample_id, ts, ts_end, utid, state FROM thread_state")
            if state in ("S", "D") and None not in (sample, end)]


def assert_weighs(db, selection, weights):
    """Checks the weight of each sample, through a report by thread and time that has a row for each."""
    moments = {id: (utid, ts) for id, utid, ts in db.rows("SELECT id, utid, ts FROM perf_sample")}
    rows = db.perfetto(f"SELECT utid, ts, self_period FROM perf_report_by('utid,ts', {selection})")
    assert rows and sorted(rows) == sorted((*moments[id], weight) for id, weight in weights.items() if weight)


@pytest.mark.parametrize("name", ["worker_main", "merge_segments"])
def test_samples_under_a_function(library, name):
    stacks = dict(library.rows("SELECT sample_id, stack FROM perf_script"))
    expected = [row for row in library.rows(SAMPLES) if name in stacks[row[0]].split(";")]
    assert expected and library.rows("SELECT * FROM linux_perf_samples_under(?)", name) == expected
    assert library.rows("SELECT * FROM linux_perf_samples_under('absent')") == []


def test_samples_in_spans(library):
    samples = library.rows(SAMPLES)
    expected = [(id, *row) for id, start, end, utid in add_spans(library) for row in samples
                if row[2] == utid and start <= row[1] < end]
    assert expected and sorted(library.perfetto("SELECT * FROM linux_perf_samples_in!(span)")) == expected


def test_off_cpu_time(library):
    assert_weighs(library, "linux_perf_off_cpu_selection()", {id: end - ts for id, ts, end, _ in sleeps(library)})


def test_off_cpu_time_in_spans(library):
    weights, slept = Counter(), sleeps(library)
    for _, start, end, utid in add_spans(library):
        for id, ts, woken, sleeper in slept:
            weights[id] += max(0, min(end, woken) - max(start, ts)) if sleeper == utid else 0
    assert_weighs(library, "linux_perf_off_cpu_selection_in!(span)", weights)


@pytest.fixture
def hybrid(load, tmp_path, either_source):
    """Two kinds of core, each with its cycles and instructions, and cache misses in one function."""
    events = {name: Event(name, config=config) for name, config in {
        "big_cycles": 4 << 32, "big_work": 4 << 32 | 1, "small_cycles": 8 << 32, "small_work": 8 << 32 | 1,
        "misses": 3}.items()}
    recording = Recording(*events.values())
    recording.mmap("//anon", 0x1000, 0x1000)
    (tmp_path / f"perf-{PID}.map").write_text("1000 10 f\n1010 10 g\n1020 10 h\n")
    for name, periods in {"big_cycles": [50, 200, 10], "big_work": [150, 100], "small_cycles": [40], "small_work": [10],
                          "misses": [0, 8]}.items():
        for index, period in 2 * [pair for pair in enumerate(periods) if pair[1]]:
            recording.sample([0x1000 + 16 * index], event=events[name], period=period)
    db = load(recording, symfs=tmp_path)
    db.perfetto(INCLUDE)
    return db


def test_ipc_keeps_the_kinds_of_core_apart(hybrid):
    assert [(row[0], *row[2:]) for row in hybrid.rows("SELECT * FROM linux_perf_ipc_by_function")] == [
        ("g", 200, 400, 0.5, "big_work", "big_cycles"), ("f", 300, 100, 3.0, "big_work", "big_cycles"),
        ("f", 20, 80, 0.25, "small_work", "small_cycles")]


def test_a_ratio_needs_both_events(hybrid):
    query = "SELECT function, numerator, denominator, ratio FROM linux_perf_ratio_by_function(?, ?)"
    assert hybrid.rows(query, "misses", "big_cycles") == [("g", 16, 400, 0.04), ("f", 0, 100, 0.0), ("h", 0, 20, 0.0)]
    assert hybrid.rows(query, "absent", "big_cycles") == hybrid.rows(query, "misses", "absent") == []


def test_a_plain_saved_file_beside_another_profile(pipeline, connect, tmp_path):
    script = f"""{INCLUDE} INCLUDE PERFETTO MODULE stacks.cpu_profiling; INCLUDE PERFETTO MODULE counters.intervals;
        SELECT (SELECT sum(sample_id) FROM linux_perf_samples_under('worker_main')),
          (SELECT sum(sample_id) FROM linux_perf_samples_in!(_profile!(sched))),
          linux_perf_off_cpu_selection(), linux_perf_off_cpu_selection_in!(linux_perf_sleeps),
          (SELECT sum(denominator) FROM linux_perf_ratio_by_function('cpu-clock', 'cpu-clock')),
          (SELECT count(*) FROM linux_perf_ipc_by_function), (SELECT sum(id) FROM cpu_profiling_samples),
          (SELECT sum(cumulative_count) FROM cpu_profiling_summary_tree),
          (SELECT sum(dur) FROM counter_leading_intervals!(_profile!(counter)))"""
    both = connect()
    both.attach(RECORDINGS / "switch-counters.data", "first")
    both.execute("ATTACH ? AS second", [str(pipeline.save(tmp_path / "saved.db"))])
    assert both.perfetto(script, "first") != pipeline.perfetto(script) == both.perfetto(script, "second")
