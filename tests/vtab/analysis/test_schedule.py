"""Thread states and critical paths of made-up schedules, whose truth is known at every nanosecond."""
import random
import sqlite3

import pytest

from support import perfabi as abi
from support.tracepoints import HARD_IRQ, Schedule

pytestmark = pytest.mark.usefixtures("either_source")

CPUS, END = 3, 400
STATES = "SELECT tid, ts, dur, state FROM thread_state JOIN thread USING (utid) WHERE tid = ? ORDER BY thread_state.id"


class Simulation:
    """One random event each nanosecond. `history[t]` maps each live tid to its state from t on."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.schedule = Schedule(order=self.rng.choice(["little", "big"]))
        self.on_cpu, self.states = [0] * CPUS, {1: "R"}
        self.history, self.wakers, self.creators = {}, {}, {}
        self.switch(1, 0)
        for time in range(1, END):
            if time > 1:
                self.rng.choice([self.switch, self.switch, self.wake])(time, self.rng.randrange(CPUS))
            self.history[time] = dict(self.states)
        self.schedule.wake(END, 0, 0, 0)

    def tids_in(self, *states):
        return [tid for tid, state in self.states.items() if state in states]

    def switch(self, time, cpu):
        previous, following = self.on_cpu[cpu], self.rng.choice(self.tids_in("R", "R+") or [0])
        state = self.rng.choice(["S", "S", "D", "R+"]) if previous else "R"
        if previous or following:
            self.schedule.switch(time, cpu, previous, state, following)
        self.states.update({previous: state, following: "Running"})
        self.states.pop(0, None)
        self.on_cpu[cpu] = following

    def wake(self, time, cpu):
        waker = self.on_cpu[cpu]
        if waker and self.rng.random() < 0.2:
            target = len(self.states) + 1
            self.schedule.wake(time, cpu, waker, target, name="wakeup_new")
            self.creators[target] = waker
        elif sleepers := self.tids_in("S", "D"):
            target, by_interrupt = self.rng.choice(sleepers), not waker or self.rng.random() < 0.2
            self.schedule.wake(time, cpu, waker, target, HARD_IRQ * by_interrupt)
            self.wakers[target, time] = None if by_interrupt else waker
        else:
            return
        self.states[target] = "R"

    def blamed(self, tid, time):
        if tid not in self.history[time]:
            return self.blamed(self.creators[tid], time)
        state = self.history[time][tid]
        woken_at = min((at for target, at in self.wakers if target == tid and at > time), default=None)
        waker = self.wakers.get((tid, woken_at)) if state in "SD" else None
        return self.blamed(waker, time) if waker else (tid, state)


def moments(rows):
    return [(time, *rest) for start, end, *rest in rows for time in range(start, end)]


@pytest.mark.parametrize("seed", range(25))
def test_generated_schedule(load, seed):
    truth = Simulation(seed)
    db = load(truth.schedule.recording)
    expected = [(time, tid, state) for time, states in truth.history.items() for tid, state in states.items()]
    assert sorted(moments(db.rows("SELECT ts, ts_end, tid, state FROM thread_state JOIN thread USING (utid)"))
                  ) == sorted(expected)
    stays = moments(db.rows("SELECT ts, ts_end, cpu, tid FROM sched JOIN thread USING (utid)"))
    assert len({(time, cpu) for time, cpu, _ in stays}) == len(stays)
    assert sorted((time, tid, "Running") for time, _, tid in stays if tid) == sorted(
        row for row in expected if row[2] == "Running")

    db.perfetto("INCLUDE PERFETTO MODULE sched.thread_executing_span")
    for tid in truth.states:
        start, dur = truth.rng.randrange(1, END // 2), truth.rng.randrange(END // 2)
        path = [(time, *truth.blamed(tid, time)) for time in range(start, start + dur) if tid in truth.history[time]]
        query = "SELECT ts, ts + dur, tid{} FROM {}(perf_utid(?1, ?2), ?2, ?3) JOIN thread USING (utid) ORDER BY ts"
        assert moments(db.rows(query.format(", state", "perf_critical_path"), tid, start, dur)) == path
        assert moments(db.rows(query.format("", "_thread_executing_span_critical_path"), tid, start, dur)) == [
            step[:2] for step in path]


def test_letters_come_from_the_file(load):
    old = ('REC->prev_state & (1024-1) ? __print_flags(REC->prev_state & (1024-1), "|", { 1, "S"} , { 2, "D" }, '
           '{ 16, "Z" }, { 128, "K" }) : "R", REC->prev_state & 1024 ? "+" : ""')
    bits = {"R": 0, "R+": 1024, "DK": 130, "Z": 16}
    schedule = Schedule(old, bits)
    for time, state in enumerate(bits, 1):
        schedule.switch(time, 0, time, state, time + 1)
    assert load(schedule.recording).column("SELECT state FROM thread_state WHERE state != 'Running'") == list(bits)


def test_a_wakeup_just_before_the_switch_ends_the_sleep_at_once(load):
    schedule = Schedule()
    schedule.switch(10, 0, 0, "R", 1)
    schedule.switch(11, 1, 0, "R", 2)
    schedule.wake(20, 1, 2, 1)
    schedule.switch(21, 0, 1, "S", 0)
    schedule.switch(30, 0, 0, "R", 1)
    db = load(schedule.recording)
    assert db.rows(STATES, 1) == [(1, 10, 11, "Running"), (1, 21, 0, "S"), (1, 21, 9, "R"), (1, 30, -1, "Running")]
    assert db.column("SELECT tid FROM thread_state JOIN thread t ON t.utid = waker_utid") == [2]


def test_a_wakeup_that_kept_its_thread_running_ends_no_later_sleep(load):
    schedule = Schedule()
    schedule.switch(10, 0, 0, "R", 1)
    schedule.wake(20, 1, 2, 1)
    schedule.switch(21, 0, 1, "S", 0)
    schedule.wake(50, 1, 3, 1)
    assert load(schedule.recording).rows(STATES, 1) == [(1, 10, 11, "Running"), (1, 21, 29, "S"), (1, 50, -1, "R")]


def test_lost_events_leave_a_gap(load):
    schedule = Schedule()
    schedule.switch(10, 0, 2, "S", 1)
    schedule.recording.lost(7, time=50, cpu=0)
    schedule.switch(50, 0, 1, "S", 2)
    schedule.switch(60, 0, 2, "S", 1)
    db = load(schedule.recording)
    assert db.rows("SELECT ts, dur, ts_end FROM thread_state WHERE ts < 60") == [
        (10, -1, None), (10, -1, None), (50, 10, 60), (50, 10, 60)]
    assert db.rows("SELECT ts, dur FROM perf_critical_path(perf_utid(1, 10), 0, 100)") == [(50, 10)]
    assert [samples for _, samples in db.health("sched")] == [2]


@pytest.mark.parametrize("cpu_wide", [True, False])
def test_a_switch_recorded_both_ways_counts_once(load, cpu_wide):
    plain, both = Schedule(), Schedule()
    for time, previous, following in (100, 1, 2), (200, 2, 1), (300, 1, 2):
        plain.switch(time, 0, previous, "D", following)
        both.switch(time, 0, previous, "D", following)
        both.recording.switch(abi.MISC_SWITCH_OUT, cpu_wide and (following, following), pid=previous, time=time + 1)
        both.recording.switch(0, cpu_wide and (previous, previous), pid=following, time=time + 2)
    for tid in 1, 2:
        assert load(both.recording).rows(STATES, tid) == load(plain.recording).rows(STATES, tid) != []


def test_a_tracepoint_ends_a_stay_that_began_on_no_known_cpu(load):
    """SWITCH records have the fields of perf's first event, which lacks the CPU in -e cpu-clock -e sched:..."""
    schedule = Schedule()
    without_cpu = schedule.events["wakeup_new"]
    without_cpu.fields &= ~abi.Field.CPU
    for start, cpu in (100, 0), (200, 1), (300, 0):
        schedule.recording.switch(0, event=without_cpu, pid=1, time=start)
        schedule.switch(start + 30, cpu, 1, "S", 0)
        schedule.recording.switch(abi.MISC_SWITCH_OUT, event=without_cpu, pid=1, time=start + 31)
    db, expected = load(schedule.recording), [(100, 30, 0), (200, 30, 1), (300, 30, 0)]
    assert db.rows("SELECT ts, dur, cpu FROM thread_state WHERE state = 'Running'") == expected
    assert db.rows("SELECT ts, dur, cpu FROM sched WHERE utid > 0") == expected


@pytest.mark.parametrize("arguments, message", [
    ("999, 0, 1", "no thread has the utid 999"), ("NULL, 0, 1", "the utid NULL"), ("1, 0, -2", "none is below"),
    ("1, NULL, 1", "whole nanoseconds"), ("1, 2", "lacks its argument")])
def test_bad_arguments(pipeline, arguments, message):
    with pytest.raises(sqlite3.Error, match=message):
        pipeline.rows(f"SELECT * FROM perf_critical_path({arguments})")
