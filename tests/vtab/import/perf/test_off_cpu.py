"""perf record --off-cpu, as it is written before version 6.16 and from then on."""
import sqlite3

import pytest

from support.binaries import functions, library
from support.perfabi import CONTEXT_USER, Field, Mode, Type
from support.perfdata import KERNEL_TEXT, PID, Recording
from support.perfevent import BASIC_FIELDS, Event

pytestmark = pytest.mark.usefixtures("either_source")

AT_THE_END = 2**64 - 2**32
WORKER = PID + 1
ROWS = "SELECT ts, cpu, pid, tid, comm, stack, period FROM perf_script WHERE event = 'offcpu-time' ORDER BY period"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return library(tmp_path_factory.mktemp("off_cpu") / "app", functions("main", "wait_for_db"))


def recorded(app, fields, order="little"):
    event = Event("offcpu-time", Type.SOFTWARE, 10, fields, period=1)
    recording = Recording(Event("cycles"), event, order=order)
    recording.comm("app", time=10)
    recording.fork(tid=WORKER, time=20)
    recording.comm("worker", tid=WORKER, time=500)
    app.map(recording, time=600)
    recording.exit(tid=WORKER, time=9000)
    recording.comm("bystander", pid=555, time=30)  # another CPU's buffer comes last, with an earlier time
    return recording, event


def payload(recording, app, ids, nanoseconds, depth=2, cgroup=0):
    chain = [CONTEXT_USER, app["wait_for_db"] + 1, *[app["main"] + 5] * (depth - 1)]
    return recording.out.pack("ii", *ids) + recording.out.words(nanoseconds, len(chain), *chain, cgroup)


def test_sums_have_the_final_names_and_mappings(load, app):
    recording, event = recorded(app, BASIC_FIELDS)
    recording.sample([app["wait_for_db"], app["main"] + 5], event=event, tid=WORKER, time=AT_THE_END, period=300)
    db = load(recording)
    assert db.rows(ROWS) == [(None, None, PID, WORKER, "worker", "main;wait_for_db", 300)]
    assert db.value("SELECT unit FROM perf_event WHERE name = 'offcpu-time'") == "ns"


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("ids", [(PID, WORKER), (WORKER, PID)], ids=["straight", "swapped"])
def test_the_payload_replaces_the_outer_fields(load, app, order, ids):
    recording, event = recorded(app, BASIC_FIELDS & ~Field.CALLCHAIN | Field.RAW | Field.CGROUP, order)
    recording.cgroup(9, "/db")
    recording.sample(event=event, pid=555, time=2000, cpu=3, ip=KERNEL_TEXT, mode=Mode.KERNEL, period=0,
                     raw=payload(recording, app, ids, 700, cgroup=9))
    recording.sample(event=event, pid=0, time=AT_THE_END + 1, period=0,
                     raw=payload(recording, app, (PID, PID), 300, cgroup=9))
    db = load(recording)
    assert db.rows(ROWS) == [(None, None, PID, PID, "app", "main;wait_for_db", 300),
                             (2000, 3, PID, WORKER, "worker", "main;wait_for_db", 700)]
    assert db.rows("SELECT DISTINCT cgroup, cpu_mode FROM perf_script") == [("/db", "user")]
    assert db.value("SELECT total_period FROM perf_event WHERE name = 'offcpu-time'") == 1000


def test_a_stack_at_the_limit_is_reported(load, app):
    recording, event = recorded(app, BASIC_FIELDS & ~Field.CALLCHAIN | Field.RAW)
    for depth in 31, 32:
        recording.sample(event=event, time=2000, raw=payload(recording, app, (PID, PID), 1, depth))
    assert load(recording).health("stacks") == [("off-cpu depth", 1)]


def test_a_short_payload_is_damage(load, app):
    recording, event = recorded(app, BASIC_FIELDS & ~Field.CALLCHAIN | Field.RAW)
    recording.sample(event=event, raw=payload(recording, app, (PID, PID), 1)[:-16])
    with pytest.raises(sqlite3.Error, match="too short for its fields"):
        load(recording)


def test_other_output_of_bpf_is_left_as_it_is(load):
    recording = Recording(Event("my-output", Type.SOFTWARE, 10, BASIC_FIELDS | Field.RAW))
    recording.sample(period=5, raw=bytes(range(60)))
    assert load(recording).rows("SELECT tid, period FROM perf_script") == [(PID, 5)]
