"""The modules under sched, on a schedule that is small enough to work out on paper and against brute force."""
import collections
import random

import pytest

from support.tracepoints import HARD_IRQ, Schedule


def two_threads():
    """
    Thread 1: Running 100-130, S 130-150, R 150-160, Running 160-170, R+ 170-200, Running from 200.
    Thread 2: R 110-120, Running 120-155, D 155-165, R 165-170, Running 170-200, X from 200.
    """
    schedule = Schedule()
    schedule.switch(100, 0, 0, "R", 1)
    schedule.wake(110, 0, 1, 2, name="wakeup_new")
    schedule.switch(120, 1, 0, "R", 2)
    schedule.switch(130, 0, 1, "S", 0)
    schedule.wake(150, 1, 2, 1)
    schedule.switch(155, 1, 2, "D", 0)
    schedule.switch(160, 0, 0, "R", 1)
    schedule.wake(165, 0, 1, 2, HARD_IRQ)
    schedule.switch(170, 0, 1, "R+", 2)
    schedule.switch(200, 0, 2, "X", 1)
    return schedule


@pytest.fixture
def small(load, either_source):
    db = load(two_threads().recording)
    db.perfetto("INCLUDE PERFETTO MODULE sched.*")
    return db


def start_of(column, table="thread_state"):
    return f"(SELECT ts FROM {table} WHERE id = x.{column})"


@pytest.mark.parametrize("source, columns", {
    "sched_with_thread_process": "id ts dur utid thread_name upid process_name cpu end_state priority",
    "sched_time_in_state_for_thread": "utid total_runtime state time_in_state percentage_in_state",
    "sched_percentage_of_time_in_state":
        "utid running runnable runnable_preempted sleeping uninterruptible_sleep other",
    "sched_time_in_state_for_thread_in_interval(0, 1, 1)": "state io_wait blocked_function dur",
    "sched_time_in_state_and_cpu_for_thread_in_interval(0, 1, 1)": "state io_wait cpu blocked_function dur",
    "sched_time_in_state_for_cpu_in_interval(0, 0, 1)": "end_state dur",
    "sched_previous_runnable_on_thread": "id prev_runnable_id prev_wakeup_runnable_id",
    "sched_latency_for_running_interval": "thread_state_id sched_id utid runnable_latency_id latency_dur",
    "sched_runnable_thread_count": "ts runnable_thread_count",
    "sched_uninterruptible_sleep_thread_count": "ts uninterruptible_sleep_thread_count",
    "sched_active_cpu_count": "ts active_cpu_count"}.items())
def test_columns(small, source, columns):
    assert small.column_names(source) == columns.split()


def test_every_stay_has_its_context(pipeline, either_source):
    threads = {utid: rest for utid, *rest in pipeline.rows("SELECT utid, name, upid FROM thread")}
    processes = dict(pipeline.rows("SELECT upid, name FROM process"))
    expected = [(*row[:4], *threads[row[3]], processes.get(threads[row[3]][1]), *row[4:])
                for row in pipeline.rows("SELECT id, ts, dur, utid, cpu, end_state, priority FROM sched")]
    assert pipeline.perfetto(
        "INCLUDE PERFETTO MODULE sched.with_context; SELECT * FROM sched_with_thread_process") == expected


def test_time_in_state(small):
    assert small.rows("SELECT tid, total_runtime, state, time_in_state, percentage_in_state "
                      "FROM sched_time_in_state_for_thread CROSS JOIN thread USING (utid)") == [
        (1, 100, "R", 10, 10), (1, 100, "R+", 30, 30), (1, 100, "Running", 40, 40), (1, 100, "S", 20, 20),
        (2, 90, "D", 10, 11), (2, 90, "R", 15, 16), (2, 90, "Running", 65, 72), (2, 90, "X", 0, 0)]
    assert [row[1:] for row in small.rows("SELECT * FROM sched_percentage_of_time_in_state")] == [
        (40, 10, 30, 20, None, None), (72, 16, None, None, 11, 0)]


def test_time_in_a_window(small):
    of_thread = "SELECT state, {} dur FROM sched_time_in_state_{}for_thread_in_interval(?, ?, perf_utid(2, 120))"
    assert small.rows(of_thread.format("", ""), 140, 40) == [("Running", 25), ("D", 10), ("R", 5)]
    assert small.rows(of_thread.format("cpu,", "and_cpu_"), 140, 42) == [
        ("Running", 1, 15), ("Running", 0, 12), ("D", None, 10), ("R", None, 5)]
    assert small.rows(of_thread.format("", ""), 168, -1) == [("Running", 30), ("R", 2)]
    for window in (0, 110), (200, 50), (140, -2), (None, 5), (140, None):
        assert small.rows(of_thread.format("", ""), *window) == []
    assert small.rows("SELECT * FROM sched_time_in_state_for_cpu_in_interval(0, 125, 1000)") == [
        ("R", 30), ("R+", 10), ("S", 5), ("X", 30)]


def test_windows_against_brute_force(pipeline, either_source):
    def clipped(query, key, start, end):
        sums = collections.Counter()
        for ts, dur, *group in pipeline.rows(query, key):
            sums[tuple(group)] += max(0, min(ts + dur, end) - max(ts, start))
        return {(*group, dur) for group, dur in sums.items() if dur}

    pipeline.perfetto("INCLUDE PERFETTO MODULE sched.time_in_state")
    rng = random.Random(1)
    for ts, utid, cpu in rng.sample(pipeline.rows("SELECT ts, utid, cpu FROM sched"), 30):
        start, dur = ts - rng.choice([0, 1, 10**6]), rng.randrange(1, 10**8)
        assert set(pipeline.rows("SELECT * FROM sched_time_in_state_and_cpu_for_thread_in_interval(?, ?, ?)",
                                 start, dur, utid)) == clipped(
            "SELECT ts, dur, state, io_wait, cpu, blocked_function FROM thread_state WHERE utid = ?",
            utid, start, start + dur)
        assert set(pipeline.rows("SELECT * FROM sched_time_in_state_for_cpu_in_interval(?, ?, ?)", cpu, start, dur)
                   ) == clipped("SELECT ts, dur, end_state FROM sched WHERE cpu = ?", cpu, start, start + dur)


def test_the_waits_before_running(small):
    """Neither a preemption nor an interrupt's wake-up counts as a wake-up."""
    starts = ", ".join(map(start_of, ["id", "prev_runnable_id", "prev_wakeup_runnable_id"]))
    assert small.rows(f"SELECT {starts} FROM sched_previous_runnable_on_thread x") == [
        (100, None, None), (120, 110, 110), (160, 150, 150), (170, 165, 110)]
    assert small.rows(f"SELECT {start_of('thread_state_id')}, {start_of('sched_id', 'sched')}, tid, "
                      f"{start_of('runnable_latency_id')}, latency_dur "
                      "FROM sched_latency_for_running_interval x CROSS JOIN thread USING (utid)") == [
        (120, 120, 2, 110, 10), (160, 160, 1, 150, 10), (170, 170, 2, 165, 5)]


def test_parallelism(small):
    assert small.rows("SELECT * FROM sched_runnable_thread_count") == [
        (110, 1), (120, 0), (150, 1), (160, 0), (165, 1), (170, 0)]
    assert small.rows("SELECT * FROM sched_uninterruptible_sleep_thread_count") == [(155, 1), (165, 0)]
    assert small.rows("SELECT * FROM sched_active_cpu_count") == [
        (100, 1), (120, 2), (130, 1), (155, 0), (160, 1), (170, 1), (200, 1)]


def test_a_stay_whose_end_was_missed_does_not_count_for_ever(load):
    schedule = Schedule()
    schedule.switch(10, 0, 0, "R", 1)
    schedule.switch(20, 0, 0, "R", 2)
    schedule.switch(30, 0, 2, "S", 0)
    db = load(schedule.recording)
    assert db.value("SELECT dur FROM sched WHERE ts = 10") == -1
    assert db.perfetto("INCLUDE PERFETTO MODULE sched.thread_level_parallelism; SELECT * FROM sched_active_cpu_count"
                       ) == [(10, 1), (20, 1), (30, 0)]


def test_names_of_states(small):
    names = ("R=Runnable,R+=Runnable (Preempted),S=Sleeping,D=Uninterruptible Sleep,T=Stopped,t=Traced,X=Exit (Dead),"
             "Z=Exit (Zombie),x=Task Dead,I=Idle,K=Wakekill,W=Waking,P=Parked,N=No Load,Running=Running,s=s")
    for state, name in [pair.split("=") for pair in names.split(",")] + [(None, None)]:
        assert small.value("SELECT sched_state_to_human_readable_string(?)", state) == name
    assert [small.value("SELECT sched_state_io_to_human_readable_string('S', ?)", io_wait)
            for io_wait in (1, 0, None)] == ["Sleeping (IO)", "Sleeping (non-IO)", "Sleeping"]


def test_critical_paths_of_many_windows(small):
    """Thread 1 waits for thread 2 from 130 to 150."""
    one, two = small.column("SELECT utid FROM thread WHERE tid IN (1, 2) ORDER BY tid")
    rows = small.perfetto(f"""WITH asked(utid, ts, dur) AS (VALUES ({one}, 135, 20), ({two}, 125, 10))
                              SELECT * FROM _critical_path_by_intervals!(asked, _wakeup_graph)""")
    first_of_two, woken = (small.value("SELECT id FROM thread_state WHERE ts = ?", ts) for ts in (110, 150))
    assert rows == [(one, two, woken, first_of_two, 135, 15, 135, 20), (one, one, woken, woken, 150, 5, 135, 20),
                    (two, two, first_of_two, first_of_two, 125, 10, 125, 10)]


def test_a_saved_file_as_a_plain_database(load, connect, tmp_path):
    recording, saved = load(two_threads().recording), connect()
    saved.attach(recording.save(tmp_path / "saved.db"))
    includes = "".join(f"INCLUDE PERFETTO MODULE sched.{module};"
                       for module in ["with_context", "time_in_state", "latency", "thread_level_parallelism"])
    for source in ["sched_with_thread_process", "sched_percentage_of_time_in_state", "sched_active_cpu_count",
                   "sched_latency_for_running_interval", "sched_runnable_thread_count",
                   "sched_time_in_state_for_thread_in_interval(140, 40, 1)",
                   "sched_time_in_state_for_cpu_in_interval(0, 140, 40)"]:
        script = f"{includes} SELECT * FROM {source}"
        assert saved.perfetto(script) == recording.perfetto(script) != []


def test_the_second_of_two_profiles(compare):
    other = Schedule()
    other.switch(1, 0, 0, "R", 7)
    db = compare(other.recording, two_threads().recording)
    assert db.perfetto("""INCLUDE PERFETTO MODULE sched.*;
        SELECT (SELECT count(*) FROM sched_with_thread_process), (SELECT count(*) FROM sched_active_cpu_count),
          (SELECT sum(latency_dur) FROM sched_latency_for_running_interval),
          (SELECT sum(time_in_state) FROM sched_time_in_state_for_thread),
          (SELECT sum(dur) FROM sched_time_in_state_for_cpu_in_interval(0, 0, -1))""", "new") == [(7, 7, 25, 190, 100)]
