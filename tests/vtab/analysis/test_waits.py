"""The stacks of waits, where they slept, and waits for a child: in made-up recordings, and in real ones."""
import re
import sqlite3

import pytest

from support import ROOT, WORKLOADS, perfabi as abi, perftool
from support.binaries import compile_binary
from support.perfdata import KERNEL_TEXT, Recording
from support.perfevent import Event
from support.perffile import file_bytes
from support.programs import run
from support.tracepoints import HARD_IRQ, Schedule, traced

pytestmark = pytest.mark.usefixtures("either_source")

MS = 10**6
OUT, PREEMPTED = abi.MISC_SWITCH_OUT, abi.MISC_SWITCH_OUT | abi.MISC_SWITCH_PREEMPT
LINKS = """SELECT t.ts, state, s.ts FROM thread_state t LEFT JOIN perf_sample s ON s.id = t.sample_id
           WHERE state != 'Running' ORDER BY t.id"""
NO_STACKS = "SELECT advice FROM perf_health WHERE topic = 'sched' AND subject = 'no stacks'"


def switches(name="context-switches", period=1):
    return Event(name, abi.Type.SOFTWARE, 3, period=period)


def test_a_sample_belongs_to_its_own_threads_next_switch(load):
    clock, counted = Event("cpu-clock", abi.Type.SOFTWARE), switches()
    recording = Recording(counted, clock)
    recording.sample([1], time=10, pid=1)
    recording.sample([1], time=11, pid=2, cpu=1)
    recording.switch(PREEMPTED, time=12, pid=2, cpu=1)
    recording.switch(OUT, time=13, pid=1)
    recording.switch(time=20, pid=1)
    recording.sample([1], time=21, pid=1, event=clock)
    recording.switch(OUT, time=22, pid=1)
    recording.switch(time=30, pid=1)
    recording.sample([1], time=31, pid=1)
    recording.lost(3, time=40, pid=1)
    recording.switch(OUT, time=40, pid=1)
    assert load(recording).rows(LINKS) == [(12, "R+", 11), (13, "S", 10), (22, "S", None), (40, "S", None)]


def test_a_recording_of_whole_cpus_is_linked_too(load):
    recording = Recording(switches())
    for time, previous, following in (10, 1, 2), (20, 2, 0), (30, 0, 1), (40, 1, 0):
        recording.sample([1], time=time, pid=previous)
        recording.switch(OUT, (following, following), time=time + 1, pid=previous)
        recording.switch(0, (previous, previous), time=time + 2, pid=following)
    assert load(recording).rows(LINKS) == [(11, "S", 10), (21, "S", 20), (41, "S", 40)]


@pytest.mark.parametrize("traced_stack, expected", [([1], 11), ([1, 2], 10)])
def test_the_tracepoint_keeps_the_link_unless_it_has_no_stack(load, traced_stack, expected):
    switch, counted = Schedule().events["switch"], switches()
    recording = Recording(switch, counted)
    recording.features[abi.Feature.TRACING_DATA] = traced(switch).features[abi.Feature.TRACING_DATA]
    recording.sample(traced_stack, time=10, pid=1, raw=switch.payload(recording.out, b"a", 1, 2, b"b", 0, 120, tid=1))
    recording.sample([1, 2, 3], time=11, pid=1, event=counted)
    recording.switch(OUT, time=12, pid=1)
    assert load(recording).rows(LINKS) == [(10, "D", expected)]


@pytest.mark.parametrize("stack, misc, expected", [
    ("schedule do_nanosleep hrtimer_nanosleep do_syscall_64", OUT, ("hrtimer_nanosleep", 0)),
    ("perf_trace_sched_switch __schedule schedule io_schedule folio_wait_bit", OUT, ("folio_wait_bit", 1)),
    ("schedule schedule_timeout io_schedule_timeout __iomap_dio_rw", OUT, ("__iomap_dio_rw", 1)),
    ("schedule schedule_preempt_disabled __mutex_lock.constprop.0 pipe_write", OUT, ("pipe_write", 0)),
    ("schedule schedule_on_each_cpu vmstat_refresh", OUT, ("schedule_on_each_cpu", 0)),
    ("schedule io_schedule", OUT, (None, 1)),
    ("schedule schedule_timeout", OUT, (None, None)),
    ("do_syscall_64 entry_SYSCALL_64", OUT, (None, None)),
    ("schedule exit_to_user_mode_loop", PREEMPTED, (None, None))])
def test_where_a_thread_slept(load, tmp_path, stack, misc, expected):
    addresses = {name: KERNEL_TEXT + 0x100 * index for index, name in enumerate(["_text", *stack.split(), "_etext"])}
    (tmp_path / "kallsyms").write_text("".join(f"{address:x} T {name}\n" for name, address in addresses.items()))
    recording = Recording(switches())
    recording.kernel_mmap()
    recording.sample([0x1000], [addresses[name] + 8 for name in stack.split()])
    recording.switch(misc)
    assert load(recording, kallsyms=tmp_path / "kallsyms").rows(
        "SELECT blocked_function, io_wait FROM thread_state") == [expected]


def test_symbols_wait_until_a_column_needs_them(db, tmp_path):
    def name_the_caller(name):
        (tmp_path / "kallsyms").write_text("".join(f"{KERNEL_TEXT + 0x100 * index:x} T {symbol}\n" for index, symbol in
                                                   enumerate(["_text", "schedule", name, "_etext"])))

    recording = Recording(switches())
    recording.kernel_mmap()
    recording.sample(kernel=[KERNEL_TEXT + 0x108, KERNEL_TEXT + 0x208])
    recording.switch(OUT)
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    name_the_caller("early")
    db.rows("ATTACH ? AS perf", f"file:{tmp_path}/perf.data?vfs=perf&kallsyms={tmp_path}/kallsyms")
    assert db.rows("SELECT state, sample_id FROM thread_state") == [("S", 0)]
    name_the_caller("late")
    assert db.value("SELECT blocked_function FROM thread_state") == "late"


@pytest.mark.parametrize("event, has_switch, has_sample, rows", [
    (("context-switches:u", 1), False, False, 1), (("context-switches", 1), True, False, 1),
    (("context-switches", 1), True, True, 0), (("context-switches", 1), False, False, 0),
    (("context-switches", 1000), True, False, 0), (("context-switches:u", 0), True, False, 0)])
def test_health_tells_why_switches_have_no_samples(load, event, has_switch, has_sample, rows):
    recording = Recording(switches(*event))
    recording.comm("server")
    if has_sample:
        recording.sample([1])
    if has_switch:
        recording.switch(OUT)
    assert ["perf_event_paranoid" in advice for advice in load(recording).column(NO_STACKS)] == [True] * rows


def live(recording, pid, parent, start, end, sleep=None):
    """A process on a CPU of its own. Times are milliseconds."""
    task = {"pid": pid, "cpu": pid}
    recording.fork(parent, time=start * MS, **task)
    recording.switch(time=start * MS, **task)
    if sleep:
        recording.switch(OUT, time=sleep[0] * MS, **task)
        recording.switch(time=sleep[1] * MS, **task)
    recording.exit(parent, time=end * MS, **task)


def path(db, tid=1):
    return db.rows(f"""SELECT ts / {MS}, (ts + dur) / {MS}, tid, state FROM perf_critical_path(
                       (SELECT utid FROM thread WHERE tid = ?), 0, -1) JOIN thread USING (utid) ORDER BY ts""", tid)


def test_the_path_goes_through_the_child_that_exited_last_and_on_through_its_own(load):
    recording = Recording()
    live(recording, 1, 9, 1, 1000, sleep=(10, 900))
    live(recording, 2, 1, 20, 890, sleep=(30, 800))
    live(recording, 3, 2, 25, 795)
    live(recording, 4, 1, 5, 880)
    live(recording, 5, 9, 5, 899)
    assert path(load(recording)) == [(1, 10, 1, "Running"), (10, 20, 1, "S"), (20, 30, 2, "Running"),
                                     (30, 795, 3, "Running"), (795, 800, 2, "S"), (800, 890, 2, "Running"),
                                     (890, 900, 1, "S"), (900, 1000, 1, "Running")]


@pytest.mark.parametrize("sleep, is_followed", [((10, 600), True), ((10, 601), False), ((10, 499), False),
                                                ((501, 510), False)])
def test_only_an_exit_just_before_the_end_counts(load, sleep, is_followed):
    recording = Recording()
    live(recording, 1, 9, 1, 1000, sleep)
    live(recording, 2, 1, 5, 500)
    assert {tid for _, _, tid, _ in path(load(recording))} == ({1, 2} if is_followed else {1})


@pytest.mark.parametrize("flags, blamed", [(0, (3, "Running")), (HARD_IRQ, (1, "S"))])
def test_a_recorded_waker_goes_before_a_child(load, flags, blamed):
    events = Schedule()
    events.recording.fork(1, pid=2, time=MS)
    events.switch(2 * MS, 1, 0, "R", 3)
    events.switch(2 * MS, 0, 1, "S", 2)
    events.recording.exit(1, pid=2, time=9 * MS)
    events.wake(10 * MS, 1, 3, 1, flags)
    assert path(load(events.recording))[0] == (2, 10, *blamed)


def test_without_wakeups_or_children_there_is_no_path(load):
    recording = Recording()
    live(recording, 1, 9, 1, 1000, sleep=(10, 900))
    with pytest.raises(sqlite3.Error, match="sched:sched_waking"):
        path(load(recording))


@pytest.fixture(scope="module")
def waited(tmp_path_factory):
    """A real recording of waits.c, and where the kernel said that each wait was."""
    folder = tmp_path_factory.mktemp("waits")
    program = compile_binary(folder / "waits", WORKLOADS / "waits.c", "-O0", "-pthread").path
    command = perftool.record_command(folder / "perf.data", [program], "-g", "--switch-events", "-e",
                                      "context-switches", "-c", "1")
    with open("/proc/kallsyms") as symbols:
        if not any(int(line.split()[0], 16) for line, _ in zip(symbols, range(2000))):
            pytest.skip("the kernel may not be profiled here")
    with perftool.turn_to_record():
        return folder / "perf.data", dict(line.split() for line in run(*command).splitlines())


def test_real_waits_are_where_the_kernel_says(serve, waited):
    db = serve(waited[0])
    assert db.value("SELECT count(*) FROM thread_state WHERE state != 'Running' AND sample_id IS NULL") == 0
    assert db.column(NO_STACKS) == []
    longest = db.rows("""SELECT blocked_function, io_wait FROM thread_state JOIN thread USING (utid)
                         WHERE tid = (SELECT min(tid) FROM thread WHERE name = 'waits') AND state = 'S' AND dur > 1e8
                         ORDER BY ts""")
    assert longest[-1] == (waited[1]["child"], 0)
    assert (waited[1]["lock"], 0) in longest


def test_a_real_wait_for_a_child(serve, waited):
    db = serve(waited[0])
    parent, child = db.column("SELECT pid FROM process WHERE name = 'waits' ORDER BY start_ts")
    assert sum(end - start for start, end, tid, state in path(db, parent) if (tid, state) == (child, "S")) >= 395


def test_each_recipe_for_waits_gives_rows(serve, waited):
    db = serve(waited[0])
    db.create_function("writefile", 2, lambda _, content: "do_wait" in str(content))
    blocks = re.findall(r"```sql\n(.*?)```", "".join(page.read_text() for page in ROOT.glob("docs/*.md")), re.S)
    recipes = [query for block in blocks for query in block.split(";\n")
               if "thread_state" in query and re.search("sample_id|blocked_function", query)]
    assert len(recipes) >= 6
    for query in recipes:
        rows = db.rows(re.sub("'pipeline'|'storage'", "'waits'", query).replace("'worker_main'", "'hold_lock'"))
        assert rows and rows[0][-1], query
