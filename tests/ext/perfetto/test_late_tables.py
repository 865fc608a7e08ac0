"""A table of the library is filled when it is first read."""
import contextlib
import sqlite3

import pytest

from support import RECORDINGS, growing

SPANS = "INCLUDE PERFETTO MODULE sched.thread_executing_span;"
READ = "SELECT count(*) FROM _executing_span_start"


def test_the_work_waits_for_a_reader(meter, tmp_path):
    steps = []
    for size in 10, 100:
        (tmp_path / str(size)).mkdir()
        with contextlib.closing(meter.connect()) as db:
            db.attach(growing.write(tmp_path / str(size), size, 1) / "perf.data")
            steps.append([db.work("INCLUDE PERFETTO MODULE *", is_script=True).steps,
                          db.work(READ).steps, db.work(READ).steps])
    (small_include, small_fill, _), (include, fill, again) = steps
    assert include == small_include
    assert fill > 5 * small_fill and fill > 10 * again


def test_a_failed_fill_is_reported_and_tried_again(db):
    db.execute("CREATE TABLE thread_state(id, ts, dur, utid, state, waker_id, irq_context, io_wait, blocked_function)")
    db.execute("INSERT INTO thread_state(id, ts, dur, utid, state) VALUES (0, 1, 1, 1, 'R'), (1, 1, 1, 'x', 'R')")
    db.perfetto(SPANS)
    with pytest.raises(sqlite3.Error, match="utid mixes text"):
        db.rows(READ)
    db.execute("UPDATE thread_state SET utid = id")
    assert db.value(READ) == 2


def test_an_interrupt_stops_a_fill(pipeline):
    pipeline.perfetto(SPANS)
    answers = iter([False, True])
    pipeline.set_progress_handler(lambda: next(answers, False), 5000)
    with pytest.raises(sqlite3.OperationalError, match="interrupt"):
        pipeline.rows(READ)
    assert pipeline.value(READ) == pipeline.value("SELECT count(*) FROM _wakeup_graph") > 0


def test_a_table_reads_the_profile_of_its_include(pipeline):
    pipeline.attach(RECORDINGS / "perf-sched-record.data", "other")
    pipeline.perfetto(SPANS, "other")
    assert pipeline.value("SELECT count(*) FROM _wakeup_graph w JOIN other.thread_state USING (id, ts)") == \
        pipeline.value(READ) > 0
