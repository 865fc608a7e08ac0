"""Thread states and critical paths of real recordings, beside perf, Perfetto and the workload's own log."""
import re
import sqlite3

import pytest

from support import RECORDINGS, TESTS, table
from support.programs import run

pytestmark = pytest.mark.usefixtures("either_source")

PERF_TID = 220
CLIENT = "(SELECT utid FROM thread WHERE name = 'client')"


def numbers(name, *columns):
    return [tuple(int(row[column]) for column in columns) for row in table(f"expected/{name}")]


def test_states_are_perfettos(pipeline):
    """Perfetto ends a Running row of perf's own thread at its next switch-in, though no switch-out was recorded."""
    expected = [(int(row["tid"]), row["state"], int(row["rows"]), int(row["dur_ns"]))
                for row in table("expected/sched-pipeline.thread-state.tsv")]
    rows = pipeline.rows("""SELECT tid, state, count(*), sum(dur) FROM thread_state JOIN thread USING (utid)
                            WHERE dur != -1 GROUP BY 1, 2""")
    assert {row[:2] for row in set(rows) ^ set(expected)} == {(PERF_TID, "Running")}


def test_stays_are_perfs(pipeline):
    assert pipeline.rows("""SELECT tid, count(*), sum(dur != -1), sum(iif(dur = -1, 0, dur))
                            FROM sched JOIN thread USING (utid) WHERE utid GROUP BY 1""") == numbers(
        "sched-pipeline.threads.tsv", "tid", "switches_in", "complete_slices", "running_ns")


def test_wakers_are_perfs(pipeline):
    expected = sorted((int(row["waker_tid"]), int(row["wakee_tid"]), int(row["from_interrupt"]))
                      for row in table("expected/sched-pipeline.wakeups.tsv") for _ in range(int(row["count"]))
                      if row["event"] != "sched:sched_wakeup" and int(row["wakee_tid"]) > PERF_TID + 1)
    assert pipeline.rows("""SELECT w.tid, t.tid, irq_context FROM thread_state JOIN thread t USING (utid)
      JOIN thread w ON w.utid = waker_utid WHERE t.tid > ? ORDER BY 1, 2, 3""", PERF_TID + 1) == expected


def test_off_cpu_stacks(bundled):
    rows = bundled("sched-stacks.data").rows("""
      SELECT name, stack, count(*) FROM thread_state JOIN thread USING (utid) JOIN perf_script USING (sample_id)
      WHERE stack LIKE 'start_thread%' GROUP BY 1, 2""")
    assert {(name, stack.replace("_[k]", ""), count) for name, stack, count in rows} == {
        (row["comm"], row["stack"], int(row["switches_out"])) for row in table("expected/sched-stacks.stacks.tsv")
        if row["stack"].startswith("start_thread")}


def test_switch_records_alone(bundled):
    db = bundled("switch-events.data")
    assert db.rows("""SELECT tid, sum(state = 'Running'), sum(state != 'Running'), sum(state = 'R+')
                      FROM thread_state JOIN thread USING (utid) GROUP BY 1""") == numbers(
        "switch-events.threads.tsv", "tid", "switches_in", "switches_out", "out_preempt")
    assert db.value("SELECT count(waker_utid) FROM thread_state") == 0
    with pytest.raises(sqlite3.Error, match="perf record .*sched:sched_waking"):
        db.rows("SELECT * FROM perf_critical_path(1, 0, 1)")


def test_perf_sched_timehist_agrees(bundled):
    """timehist books a thread's last stay to tid -1, so each stay is matched by its CPU and its end."""
    text = run("perf", "sched", "timehist", "-f", "-i", RECORDINGS / "perf-sched-record.data")
    lines = re.findall(r"^ *(\d+)\.(\d{6}) \[(\d+)\] +(?!<idle>)\S.* (\d+)\.(\d{3}) *$", text, re.M)
    theirs = {(int(cpu), int(s + us)): int(ms + rest) for s, us, cpu, ms, rest in lines if int(ms + rest)}
    assert len(theirs) > 200
    assert {(cpu, end): dur for cpu, end, dur in bundled("perf-sched-record.data").rows(
        "SELECT cpu, ts_end / 1000, dur / 1000 FROM sched WHERE utid AND dur >= 1000")} == theirs


@pytest.mark.parametrize("function, column", [
    ("perf_critical_path", "dur_ns_v58_2"), ("_thread_executing_span_critical_path", "dur_ns_v58_2"),
    ("span_path", "dur_ns_v50_1")])
def test_critical_path_durations(pipeline, function, column):
    pipeline.perfetto("INCLUDE PERFETTO MODULE sched.thread_executing_span")
    pipeline.perfetto((TESTS / "scripts/span_paths.sql").read_text())
    assert pipeline.rows(f"""SELECT tid, sum(dur) FROM {function}({CLIENT}, trace_start(), trace_dur())
      JOIN thread USING (utid) GROUP BY 1""") == numbers("sched-pipeline.critical-path.tsv", "tid", column)


def test_the_wakeup_graph_equals_one_made_by_joins(pipeline):
    pipeline.perfetto((TESTS / "scripts/span_paths.sql").read_text())
    assert pipeline.perfetto("""INCLUDE PERFETTO MODULE sched.thread_executing_span;
      SELECT id, utid, ts, idle_dur, waker_id, is_idle_reason_self, prev_id, next_id, is_next_idle_reason_self, dur
      FROM _wakeup_graph""") == pipeline.rows("SELECT * FROM spans")


def test_the_path_names_the_compactor_in_the_requests_that_waited(pipeline):
    requests = table("requests.tsv")
    pipeline.rows("CREATE TABLE request(id INTEGER, tid INTEGER, start_ns INTEGER, end_ns INTEGER)")
    pipeline.executemany("INSERT INTO request VALUES (:request, :client_tid, :start_ns, :end_ns)", requests)
    assert pipeline.rows("""SELECT sum(p.dur) = end_ns - start_ns, max(t.name = 'compactor') FROM request r
      JOIN perf_critical_path(perf_utid(r.tid, r.start_ns), r.start_ns, r.end_ns - r.start_ns) p
      JOIN thread t ON t.utid = p.utid GROUP BY r.id""") == [(1, int(row["waited_for_compactor"])) for row in requests]
