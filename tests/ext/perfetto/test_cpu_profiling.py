"""The module stacks.cpu_profiling."""
from collections import Counter

from support.perfabi import Type
from support.perfdata import Recording
from support.perfevent import Event

INCLUDE = "INCLUDE PERFETTO MODULE stacks.cpu_profiling;"
WORK = [(Type.HARDWARE, 0), (Type.HARDWARE, 1), (Type.HARDWARE, 6), (Type.HARDWARE, 9), (Type.HARDWARE, 8 << 32),
        (Type.SOFTWARE, 0), (Type.SOFTWARE, 1), (4, 0x11), (8, 3)]
OTHERS = [(Type.HARDWARE, 3), (Type.HARDWARE, 8 << 32 | 5), (Type.SOFTWARE, 2), (Type.SOFTWARE, 6),
          (Type.TRACEPOINT, 1), (3, 0), (5, 0)]


def test_only_events_of_cpu_work_count(load, either_source):
    events = [Event(f"e{index}", *kind) for index, kind in enumerate(WORK + OTHERS)]
    recording = Recording(*events)
    recording.comm("app", tid=7)
    for index, event in enumerate(reversed(events)):
        recording.sample([0x1000], event=event, time=10**9 + index, tid=7, cpu=3)
    db = load(recording)
    utid, callsite = db.rows("SELECT utid, callsite_id FROM perf_sample")[0]
    assert db.perfetto(f"{INCLUDE} SELECT * FROM cpu_profiling_samples") == [
        (id, 10**9 + id, utid, 7, "app", 3, 3, callsite, "linux.perf") for id in range(len(OTHERS), len(events))]
    assert db.column("SELECT name FROM pragma_table_info('perfetto_result')") == (
        "id ts utid tid thread_name ucpu cpu callsite_id source".split())


def test_the_tree_counts_the_clock_samples(pipeline, bundled, either_source):
    own, below, inlined = Counter(), Counter(), bundled("sched-pipeline.data", inlines=1)
    for callsite in inlined.column("SELECT callsite_id FROM perf_script WHERE event = 'cpu-clock'"):
        path = tuple(inlined.column("SELECT iif(function = '[unknown]', 'unknown', function) FROM perf_frame "
                                    "WHERE callsite_id = ? ORDER BY depth", callsite))
        own[path] += 1
        below.update(path[:length + 1] for length in range(len(path)))
    rows = pipeline.perfetto(f"{INCLUDE} SELECT * FROM cpu_profiling_summary_tree")
    nodes = {row[0]: row for row in rows}

    def path_of(id):
        return () if id is None else (*path_of(nodes[id][1]), nodes[id][2])

    for id, *_, self_count, cumulative_count in rows:
        own[path_of(id)] -= self_count
        below[path_of(id)] -= cumulative_count
    assert rows and list(nodes) == sorted(nodes)
    assert set(own.values()) == set(below.values()) == {0}
