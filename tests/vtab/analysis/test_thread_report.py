"""perf_thread_report beside plain SQL over thread_state, and beside perf."""
import random
import re

import pytest

from support import RECORDINGS
from support import perfabi as abi
from support.perfdata import Recording
from support.programs import run
from support.tracepoints import STATE_BITS, Schedule

pytestmark = pytest.mark.usefixtures("either_source")

REPORT = "SELECT * FROM perf_thread_report"
BY_SQL = """WITH ended AS (
      SELECT *, first_value(ts) OVER (PARTITION BY utid, state ORDER BY dur DESC, ts) AS max_ts
      FROM thread_state WHERE dur != -1)
    SELECT utid, tid, name, state, count(*), sum(dur), max(dur), max_ts FROM ended JOIN thread USING (utid)
    GROUP BY utid, state ORDER BY utid, state"""


def disorder(seed):
    """Events that often contradict each other, as those of a recording with gaps do."""
    rng, on_cpu, time = random.Random(seed), [0, 0], 1
    schedule = Schedule(bits={**STATE_BITS, "unnamed": 4, "also unnamed": 8})
    recording, tids = schedule.recording, [0, 1, 2, 3, 1025]
    if seed % 2:
        recording.events[0].flags |= abi.Flag.ENABLE_ON_EXEC
    for _ in range(400):
        time += rng.choice([0, 1, 1, 2, 3, 20_000_000])
        cpu, tid, dice = rng.randrange(2), rng.choice(tids), rng.random()
        if dice < 0.5:
            previous = on_cpu[cpu] if dice > 0.03 else rng.choice(tids)
            schedule.switch(time, cpu, previous, rng.choice([*schedule.bits, *"SSSS"]), tid)
            on_cpu[cpu] = tid
        elif dice < 0.9:
            name = rng.choice(["waking"] * 8 + ["wakeup", "wakeup_new"])
            schedule.wake(time, cpu, on_cpu[cpu], tid if dice > 0.52 else rng.randrange(50, 55), name=name)
        elif dice < 0.92:
            recording.lost(1, time=time)
        elif dice < 0.93 and tid:
            recording.exit(pid=tid, time=time)
        elif dice < 0.94 and tid:
            recording.fork(pid=tid, time=time)
        elif seed % 3 == 0:
            recording.switch(rng.choice([0, abi.MISC_SWITCH_OUT]), pid=tid, time=time)
    return recording


def check_against_sql(connect_to_profile):
    """The report sums the events themselves if it comes first, and otherwise the rows of thread_state."""
    first, second = connect_to_profile(), connect_to_profile()
    expected = second.rows(BY_SQL)
    assert expected and first.rows(REPORT) == expected == second.rows(REPORT)


def test_a_known_schedule(load):
    """Thread 1 is in R once after a wake-up, and once, for as long, after it yields."""
    schedule = Schedule()
    schedule.switch(10, 0, 0, "R", 1)
    schedule.switch(15, 0, 1, "S", 2)
    schedule.wake(35, 0, 2, 1)
    schedule.switch(38, 0, 2, "D", 1)
    schedule.switch(45, 0, 1, "R", 0)
    schedule.switch(48, 0, 0, "R", 1)
    assert load(schedule.recording).rows(
        "SELECT tid, state, count, total_dur, max_dur, max_ts FROM perf_thread_report ORDER BY tid, state") == [
        (1, "R", 2, 6, 3, 35), (1, "Running", 2, 12, 7, 38), (1, "S", 1, 20, 20, 15), (2, "Running", 1, 23, 23, 15)]


@pytest.mark.parametrize("shift", [0, 5000])
def test_equal_payloads_of_two_threads_with_one_tid(load, shift):
    """With a shift, the payloads have the tids of an outer pid namespace. 1 and 1025 share a place in a cache."""
    schedule = Schedule()
    recording, event = schedule.recording, schedule.events["switch"]
    for start, dur in (100, 3), (200, 7):
        recording.fork(pid=1, time=start - 1)
        for time, previous, following in (start, 1025, 1), (start + dur, 1, 1025):
            recording.sample(time=time, pid=previous, raw=event.payload(
                recording.out, b"a", previous + shift, 1, b"b", following + shift, 120, tid=previous + shift))
        recording.exit(pid=1, time=start + 50)
    assert load(recording).rows("""SELECT tid, count, total_dur FROM perf_thread_report WHERE state = 'Running'
                                   ORDER BY max_ts""") == [(1, 1, 3), (1025, 1, 97), (1, 1, 7)]


def test_a_recording_without_switches(load):
    recording = Recording()
    recording.sample()
    assert load(recording).rows(REPORT) == []


@pytest.mark.parametrize("seed", range(12))
def test_generated_events(load, seed):
    recording = disorder(seed)
    check_against_sql(lambda: load(recording))


@pytest.mark.parametrize("name", ["sched-pipeline", "sched-stacks", "switch-events", "perf-sched-record"])
def test_real_recordings(serve, name):
    check_against_sql(lambda: serve(RECORDINGS / f"{name}.data", symfs=RECORDINGS / "symfs"))


def test_perf_sched_timehist_agrees(bundled):
    """timehist books the last stay of a thread that exits to tid -1, and counts perf's stays that lack a start."""
    text = run("perf", "sched", "timehist", "-s", "-f", "-i", RECORDINGS / "perf-sched-record.data")
    lines = re.findall(r"\[(-?\d+)(?:/\d+)?\] +-?\d+ +(\d+) +([\d.]+) +\S+ +\S+ +([\d.]+) ", text)
    theirs = {int(tid): [int(figure.replace(".", "")) for figure in figures] for tid, *figures in lines}
    ours = {tid: figures for tid, *figures in bundled("perf-sched-record.data").rows(
        "SELECT tid, count, total_dur / 1000, max_dur / 1000 FROM perf_thread_report WHERE state = 'Running'")}
    perf, exited, last_stays = 269, range(272, 276), theirs.pop(-1)
    assert len(ours) == 16 and {tid: ours[tid][2] for tid in ours} == {tid: theirs[tid][2] for tid in theirs}
    assert {tid for tid in ours if ours[tid] != theirs[tid]} == {perf, *exited} and ours[perf][1] == theirs[perf][1]
    assert [ours[tid][0] - theirs[tid][0] for tid in exited] == [1] * last_stays[0]
    assert sum(ours[tid][1] - theirs[tid][1] for tid in exited) == pytest.approx(last_stays[1], abs=len(exited))
