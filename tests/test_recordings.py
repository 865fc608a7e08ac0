"""The bundled recordings give what perf and the workload's own log say of them."""
import os
from collections import Counter

import pytest

from support import RECORDINGS, perftool, table

FILES = sorted(path.name for path in RECORDINGS.glob("*.data"))


@pytest.mark.parametrize("name", FILES)
def test_events(bundled, name):
    db = bundled(name)
    events = [row for row in table("expected/event-counts.tsv") if row["file"] == name]
    assert db.rows("SELECT name, group_id, (SELECT count(*) FROM perf_sample WHERE event_id = e.id) "
                   "FROM perf_event e") == [
        (row["event"], int(row["group"]) if row["group"] else None, int(row["samples"])) for row in events]
    for row in events:
        if row["readings"] == "0":
            totals = [(int(row["samples"]), int(row["period_sum"]))]
            for query in ("samples, total_period FROM perf_event WHERE id",
                          "count(*), total(period) FROM perf_sample WHERE event_id",
                          "total(self_samples), total(self_period) FROM perf_report WHERE event_id"):
                assert db.rows(f"SELECT {query} = {row['event_index']}") == totals
    assert db.rows("SELECT * FROM perf_health WHERE topic IN ('lost', 'throttled', 'truncated', 'skipped')") == []


@pytest.mark.parametrize("name", ["sched-pipeline.data", "two-groups-cgroups.data", "switch-events.data"])
def test_samples_equal_perf_script(bundled, name):
    def comparable(pid, tid, ts, period, event, function, path):
        """A binary that is not bundled has names only on a machine with the same build."""
        module = os.path.basename(path)
        return pid, tid, ts, period, event, module, function if module in ("pipeline", "[kernel.kallsyms]") else ""

    samples = perftool.script(RECORDINGS / name, "--hide-call-graph", "--symfs", RECORDINGS / "symfs",
                              "--kallsyms", RECORDINGS / "kallsyms.txt")
    rows = bundled(name).rows("SELECT pid, tid, ts, period, name, function, module FROM perf_script "
                              "JOIN perf_event ON id = event_id")
    assert sorted(comparable(*row) for row in rows) == sorted(
        comparable(*sample[:-1], *sample.frames[0]) for sample in samples)


def test_stacks_at_switch_out(bundled):
    rows = bundled("sched-stacks.data").rows("""
        SELECT name, replace(stack, '_[k]', '') FROM perf_script JOIN thread USING (utid)
        WHERE event = 'sched:sched_switch' AND user_function IS NOT NULL
          AND name IN ('client', 'worker', 'storage', 'compactor')""")
    assert Counter(rows) == {(row["comm"], row["stack"]): int(row["switches_out"])
                             for row in table("expected/sched-stacks.stacks.tsv") if "do_exit" not in row["stack"]}


def test_thread_names(pipeline):
    expected = {(int(row["tid"]), row["comm"]) for row in table("expected/sched-pipeline.threads.tsv")}
    names = dict(pipeline.rows("SELECT tid, name FROM thread"))
    assert {(tid, comm) for tid, comm in expected if not names[tid].startswith(comm)} == set()


def test_a_selection_finds_the_requests_that_waited_for_the_compactor(pipeline):
    requests = table("requests.tsv")
    query = """
        SELECT count(*) FROM perf_report((SELECT perf_selection(id) FROM perf_sample WHERE ts BETWEEN ? AND ?))
        WHERE event = 'sched:sched_switch' AND function = '__lll_lock_wait'"""
    waited = [pipeline.value(query, row["start_ns"], row["end_ns"]) for row in requests]
    assert waited == [int(row["waited_for_compactor"]) for row in requests]
