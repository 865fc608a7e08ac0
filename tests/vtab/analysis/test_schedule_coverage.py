"""A state has a length only if the recording would have seen its end, and a switch counts once however it came."""
import copy
import random

import pytest

from support import perfabi as abi
from support.perfabi import Feature, Flag, Record
from support.perfdata import Recording
from support.perfevent import Event
from support.tracepoints import Schedule

pytestmark = pytest.mark.usefixtures("either_source")

STATES = """SELECT ts, dur, ts_end, state FROM thread_state JOIN thread USING (utid) WHERE tid = ?
            ORDER BY thread_state.id"""
ALL_STATES = "SELECT tid, ts, dur, state, waker_id FROM thread_state JOIN thread USING (utid) ORDER BY thread_state.id"
OURS = {1, 2}
STEP = 20_000_000


def machine(seed):
    """The switches and wake-ups of six threads on two CPUs, as (method, time, cpu, current thread, more arguments)."""
    rng, on_cpu, states = random.Random(seed), [0, 0], dict.fromkeys(range(1, 7), "S")
    for time in range(STEP, 300 * STEP, STEP):
        cpu = rng.randrange(2)
        sleepers, waiting = ([tid for tid in states if states[tid] == state] for state in "SR")
        if sleepers and rng.random() < 0.5:
            target = rng.choice(sleepers)
            states[target] = "R"
            yield "wake", time, cpu, on_cpu[cpu], target
        elif on_cpu[cpu] or waiting:
            previous, on_cpu[cpu] = on_cpu[cpu], rng.choice(waiting or [0])
            yield "switch", time, cpu, previous, "S" if previous else "R", on_cpu[cpu]
            states.update({tid: state for tid, state in [(previous, "S"), (on_cpu[cpu], "Running")] if tid})


def played(events):
    schedule = Schedule()
    for method, *arguments in events:
        getattr(schedule, method)(*arguments)
    return schedule


def follow_tasks(recording, told_by):
    if told_by == "index":
        recording.add(Record.ID_INDEX, recording.out.words(1, recording.events[0].ids[0], 0, 0, 1))
    elif told_by == "exec":
        recording.events[0].flags |= Flag.ENABLE_ON_EXEC
    else:
        recording.cmdline("perf", "record", "-e", "sched:sched_switch", *told_by.split())


@pytest.mark.parametrize("told_by", ["index", "exec", "-gp 1", "--pid=1", "-a -G shop"])
@pytest.mark.parametrize("seed", range(3))
def test_a_recording_of_one_program_invents_no_wait(load, seed, told_by):
    whole = load(played(machine(seed)).recording)
    part = played(event for event in machine(seed) if event[3] in OURS or event[0] == "wake" and event[4] in OURS)
    follow_tasks(part.recording, told_by)
    db = load(part.recording)
    for tid in range(1, 7):
        timed = {row for row in db.rows(STATES, tid) if row[2] is not None and row[1] != -1}
        assert timed <= set(whole.rows(STATES, tid)) and bool(timed) == (tid in OURS)
    assert db.column("SELECT DISTINCT tid FROM thread_state JOIN thread USING (utid) WHERE ts_end NOT NULL "
                     "AND tid > 2") == []
    assert [subject for subject, _ in db.health("sched")] == ["gaps", "other threads"]


def test_a_followed_thread_runs_until_its_exit(load):
    schedule = Schedule()
    follow_tasks(schedule.recording, "index")
    schedule.recording.switch(pid=1, time=10)
    schedule.recording.exit(pid=1, time=25)
    schedule.recording.switch(pid=2, time=40)
    db = load(schedule.recording)
    assert db.rows(STATES, 1) == [(10, 15, 25, "Running")] and db.health("sched") == []


def test_a_second_wakeup_shows_that_the_thread_ran_on_another_cpu(load):
    schedule = played([("wake", STEP, 0, 1, 2), ("wake", 60 * STEP, 0, 1, 2), ("wake", 60 * STEP + 5, 0, 1, 2),
                       ("switch", 64 * STEP, 0, 1, "S", 2)])
    schedule.recording.cmdline("perf", "record", "-C", "0,2-3")
    schedule.recording.features[Feature.NRCPUS] = schedule.recording.out.pack("II", 4, 4)
    db = load(schedule.recording)
    assert db.rows(STATES, 2)[:2] == [(STEP, -1, None, "R"), (60 * STEP, 4 * STEP, 64 * STEP, "R")]
    assert ("other CPUs", None) in db.health("sched")
    schedule.recording.cmdline("perf", "record", "-C", "0,1-3")
    assert ("other CPUs", None) not in load(schedule.recording).health("sched")


def test_switches_that_the_kernel_passed_over_leave_gaps(load):
    schedule = Schedule()
    event, out = schedule.events["switch"], schedule.recording.out
    event.flags |= Flag.FREQ
    for time, period, previous, following in (10, 1, 1, 2), (20, 1, 2, 1), (90, 7, 1, 2):
        schedule.recording.sample(time=time, pid=previous, period=period,
                                  raw=event.payload(out, b"", previous, 1, b"", following, 120, tid=previous))
    db = load(schedule.recording)
    assert db.rows(STATES, 2)[:2] == [(10, 10, 20, "Running"), (20, -1, None, "S")]
    assert "period=1" in db.health("sched", "advice")[0][0]


@pytest.mark.parametrize("is_partial, has_records, has_loss, advised", [
    (True, False, False, ["--switch-events"]), (True, True, False, []), (False, False, False, []),
    (False, False, True, ["-m"]), (True, False, True, ["--switch-events", "-m"])])
def test_advice_on_gaps_is_only_what_was_not_done(load, is_partial, has_records, has_loss, advised):
    schedule = played([("switch", 10, 0, 1, "S", 0), ("switch", 20, 0, 1, "S", 0)])
    if is_partial:
        follow_tasks(schedule.recording, "index")
    if has_records:
        schedule.recording.switch(abi.MISC_SWITCH_OUT, pid=1, time=21)
    if has_loss:
        schedule.recording.lost(1, time=15)
    advice = dict(load(schedule.recording).health("sched", "subject, advice"))["gaps"]
    assert [option for option in ["-a", "--switch-events", "-m"] if option in advice] == advised


def with_second_events(schedule):
    seconds = {name: copy.copy(event) for name, event in schedule.events.items()}
    for event in seconds.values():
        event.ids = [event.ids[0] + 1000]
    schedule.recording.events += tuple(seconds.values())
    return seconds


@pytest.mark.parametrize("seed", range(3))
def test_two_events_on_a_tracepoint_count_once(load, seed):
    """Either event may lack a sample, as it does if it has a filter."""
    rng, twice = random.Random(seed), Schedule()
    both = [twice.events, with_second_events(twice)]
    for method, time, *arguments in machine(seed):
        for delay, twice.events in enumerate(rng.sample(both, rng.choice([1, 2, 2]))):
            getattr(twice, method)(time + delay, *arguments)
    db, once = load(twice.recording), load(played(machine(seed)).recording)
    assert db.rows(ALL_STATES) == once.rows(ALL_STATES)
    stays = "SELECT ts, dur, cpu, tid FROM sched JOIN thread USING (utid) ORDER BY ts"
    assert db.rows(stays) == once.rows(stays) and db.health("sched") == []


def test_of_two_samples_a_state_keeps_the_one_with_a_stack(load):
    schedule = Schedule()
    event = with_second_events(schedule)["switch"]
    schedule.switch(10, 0, 1, "S", 2)
    schedule.recording.sample([0x10, 0x20], event=event, time=11, pid=1,
                              raw=event.payload(schedule.recording.out, b"t1", 1, 1, b"t2", 2, 120, tid=1))
    assert load(schedule.recording).rows("SELECT ts, sample_id FROM thread_state WHERE state = 'S'") == [(10, 1)]


@pytest.mark.parametrize("event, first_stay", [
    (Event("cpu-clock", abi.Type.SOFTWARE), [(10, 30, 40, "Running")]), (Event("cycles"), [(10, 30, 40, "Running")]),
    (Event("bpf-output", abi.Type.SOFTWARE, 10), [])])
def test_a_programs_first_stay_begins_at_its_first_sample(load, event, first_stay):
    recording = Recording(copy.copy(event))
    follow_tasks(recording, "exec")
    for time in 10, 20:
        recording.sample([1], time=time, pid=1)
    recording.switch(abi.MISC_SWITCH_OUT, time=40, pid=1)
    recording.switch(time=90, pid=1)
    recording.sample([1], time=95, pid=1)
    assert load(recording).rows(STATES, 1) == [*first_stay, (40, 50, 90, "S"), (90, -1, 95, "Running")]
