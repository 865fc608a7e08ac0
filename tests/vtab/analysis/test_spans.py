"""perf_span equals a search for each sample's partner, and never pairs across what is missing."""
import json
import random
import re
import sqlite3

import pytest

from support import RECORDINGS
from support.perfabi import Field, Flag
from support.perffile import file_bytes
from support.perftool import require_readable
from support.programs import run
from support.saved import TO_FORMAT_1, edited
from support.spans import BEGIN, END, LAYOUTS, Pairs
from support.tracepoints import Tracepoint, traced

ENTRY, RETURN = "probe_server:parse", "probe_server:parse__return"
ISSUE, COMPLETE = "block:block_rq_issue", "block:block_rq_complete"
IRQ = "irq:irq_handler_entry", "irq:irq_handler_exit"
REAL = RECORDINGS / "spans/perf.data"


def spans(db, begin=BEGIN, end=END, key=None, columns="ts, dur"):
    return db.rows(f"SELECT {columns} FROM perf_span(?, ?, ?)", begin, end, key)


def searched(events, losses, key):
    """Events are (ts, is_begin, values), and losses (since, until)."""
    def values(index):
        return [events[index][2][name] for name in (key or "tid").split(",")]

    def following(index):
        """The samples of the same key, up to the first that a loss may precede."""
        return [later for later in range(index + 1, len(events)) if values(later) == values(index)
                and not any(since < events[later][0] and until > events[index][0] for since, until in losses)]

    rows, taken, depths = [], set(), [0] * len(events)
    for index, (ts, is_begin, own) in enumerate(events):
        if index in taken:
            continue
        end, level = None, 0
        for later in following(index) if is_begin else []:
            if not events[later][1] and not level:
                end = later
                break
            if key:
                taken.add(later)
            else:
                level += 1 if events[later][1] else -1
                depths[later] += events[later][1]
        taken.add(end)
        rows.append((len(rows), ts, end and events[end][0] - ts, own["tid"], depths[index],
                     key and values(index),
                     *((index, end) if is_begin else (None, index))))
    return rows


@pytest.mark.parametrize("seed", range(6))
def test_random_events_equal_a_search(load, either_source, seed):
    rng, pairs = random.Random(seed), Pairs(order=["little", "big"][seed % 2])
    events, losses, last = [], [], {}
    for ts in range(10, 3000, 10):
        cpu, is_begin = rng.randrange(3), rng.random() < 0.5
        values = {"tid": rng.randrange(1, 4), "dev": rng.randrange(2), "sector": rng.choice([0, 8, 2**40]),
                  "rwbs": rng.choice(["R", 'W",}', "\\"])}
        if seed > 1 and cpu in last and rng.random() < 0.03:
            pairs.recording.lost(1, time=ts, cpu=cpu, pid=values["tid"])
            losses.append((last[cpu], ts))
        pairs.add(ISSUE if is_begin else COMPLETE, ts, values["dev"], values["sector"], ts, values["rwbs"].encode(),
                  tid=values["tid"], cpu=cpu)
        events.append((ts, is_begin, values))
        last[cpu] = ts
    db = load(pairs.recording)
    for key in None, "tid", "dev,sector", "rwbs,tid":
        rows = db.rows("SELECT s.id, ts, dur, tid, depth, key, sample_id, end_sample_id FROM perf_span(?, ?, ?) s "
                       "CROSS JOIN thread USING (utid)", ISSUE, COMPLETE, key)
        assert [(*row[:5], row[5] and json.loads(row[5]), *row[6:]) for row in rows] == searched(events, losses, key)


@pytest.mark.parametrize("tid, traced_tids, cpus", [(0, (0, 0), (0, 1)), (0, (7, 8), (0, 0)), (-1, (7, 8), (0, 0))],
                         ids=["idle", "another pid namespace", "exiting"])
@pytest.mark.parametrize("key", [None, "tid,irq"])
def test_tasks_that_share_a_thread_are_told_apart(load, either_source, tid, traced_tids, cpus, key):
    pairs = Pairs()
    for name, time, task in (IRQ[0], 10, 0), (IRQ[0], 20, 1), (IRQ[1], 30, 0), (IRQ[1], 70, 1):
        pairs.add(name, time, tid=tid, traced_tid=traced_tids[task], cpu=cpus[task])
    assert spans(load(pairs.recording), *IRQ, key, "ts, dur, depth") == [(10, 20, 0), (20, 50, 0)]


def test_a_loss_reaches_back_to_the_last_sample_of_its_cpu(load, either_source):
    pairs = Pairs().add(BEGIN, 10).add(END, 20).add(ENTRY, 25, cpu=1).add(BEGIN, 30).add(END, 40)
    pairs.recording.lost(2, time=50, cpu=1)
    pairs.add(BEGIN, 50, cpu=1).add(END, 60)
    assert spans(load(pairs.recording)) == [(10, 10), (30, None), (40, None), (50, 10)]


def test_a_loss_may_be_stamped_after_the_sample_that_follows_it(load):
    """Kernels before 5.10 read the clock again for the record of the loss."""
    pairs = Pairs().add(BEGIN, 10)
    pairs.recording.lost(2, time=51)
    assert spans(load(pairs.add(END, 50).recording)) == [(10, None), (50, None)]


@pytest.mark.parametrize("has_loss", [False, True])
def test_format_1_does_not_say_when_records_were_lost(load, serve, tmp_path, has_loss):
    pairs = Pairs().add(BEGIN, 10).add(END, 20)
    if has_loss:
        pairs.recording.lost(1)
    load(pairs.recording).save(tmp_path / "new.db")
    db = serve(edited(tmp_path / "new.db", tmp_path / "old.db", TO_FORMAT_1), readonly=1)
    assert spans(db) == ([(10, None), (20, None)] if has_loss else [(10, 10)])


def test_exec_ends_only_what_user_code_began(load, either_source):
    execve = "syscalls:sys_enter_execve", "syscalls:sys_exit_execve"
    pairs = Pairs().add(ENTRY, 10).add(ISSUE, 11).add(execve[0], 12)
    pairs.recording.comm("next", exec=True, time=20)
    db = load(pairs.add(execve[1], 22).add(COMPLETE, 31).add(ENTRY, 40).add(RETURN, 45).add(RETURN, 50).recording)
    for key in None, "tid":
        assert spans(db, ENTRY, RETURN, key, "ts, dur, depth") == [(10, None, 0), (40, 5, 0), (50, None, 0)]
    assert spans(db, ISSUE, COMPLETE, "dev,sector") == [(11, 20)]
    assert spans(db, *execve) == [(12, 10)]


@pytest.mark.parametrize("key", [None, "tid", "common_flags"])
def test_a_killed_thread_leaves_nothing_to_the_next_with_its_tid(load, either_source, key):
    pairs = Pairs().add(ENTRY, 10, tid=7)
    pairs.recording.exit(pid=7, time=20)
    pairs.recording.fork(pid=7, time=30)
    assert spans(load(pairs.add(ENTRY, 40, tid=7).add(RETURN, 45, tid=7).recording), ENTRY, RETURN, key,
                 "ts, dur, depth") == [(10, None, 0), (40, 5, 0)]


def test_calls_beyond_the_kernels_64_return_probes_take_no_end(load, either_source):
    pairs = Pairs()
    for name, first, count in (ENTRY, 100, 70), (RETURN, 1000, 64):
        for time in range(first, first + count):
            pairs.add(name, time)
    assert spans(load(pairs.recording), ENTRY, RETURN, columns="ts + dur, depth") == [
        *((1063 - depth, depth) for depth in range(64)), *[(None, 64)] * 6]


def test_a_short_payload_may_have_ended_any_span(load, either_source):
    pairs = Pairs().add(BEGIN, 10, 5).add(END, 20, 5, size=12).add(BEGIN, 30, 5).add(END, 45, 5)
    assert spans(load(pairs.recording), key=" lock_addr , tid", columns="ts, dur, key") == [
        (10, None, "[5,100]"), (20, None, "[null,100]"), (30, 15, "[5,100]")]


@pytest.mark.parametrize("is_saved", [False, True])
def test_runs_share_neither_spans_nor_losses(db, connect, tmp_path, is_saved):
    first, second = Pairs().add(ISSUE, 10).add(COMPLETE, 50).add(ISSUE, 60), Pairs().add(ISSUE, 20)
    second.recording.lost(1, time=30)
    second.add(COMPLETE, 40).add(COMPLETE, 70).recording.describe(hostname="other")
    for name, pairs in ("a", first), ("b", second):
        (tmp_path / f"{name}.data").write_bytes(file_bytes(pairs.recording))
    db.attach(tmp_path / "*.data", merge=1)
    if is_saved:
        db.save(tmp_path / "saved.db")
        (db := connect()).attach(tmp_path / "saved.db", readonly=1)
    assert spans(db, ISSUE, COMPLETE, "dev,sector") == [(10, 40), (20, None), (40, None), (60, None), (70, None)]


@pytest.mark.parametrize("arguments, message", [
    (("lock:contention_start", END), f"no event 'lock:contention_start'.*closest names are .*'{END}'"),
    ((BEGIN, "contention_end"), f"closest names are '{END}'"),
    ((BEGIN, "zzz"), "no event 'zzz' in the profile; perf_event"),
    ((None, END), "given NULL for an event"), ((BEGIN, BEGIN), "twice"),
    ((BEGIN, END, "lock_addr,flags"), f"no field 'flags' in the event '{END}'"),
    ((BEGIN, END, "lock"), "no field 'lock'"), ((BEGIN, END, 1), "not text"),
    *[((BEGIN, END, key), "1 to 16 fields") for key in ["", "tid,", ",".join(["tid"] * 17)]]])
def test_bad_arguments(load, either_source, arguments, message):
    with pytest.raises(sqlite3.OperationalError, match=message):
        spans(load(Pairs().add(BEGIN, 10).add(END, 20).recording), *arguments)


def test_events_that_were_not_recorded(load):
    assert spans(load(Pairs().add(BEGIN, 10).add(END, 20).recording), ISSUE, COMPLETE, "dev,sector") == []


@pytest.mark.parametrize("fields", ["{", '{"lock_addr"', '{"lock_addr":', '{"lock_addr":[5}', '{"lock_addr":"\\', "5"])
def test_an_edited_payload_has_no_key(load, serve, tmp_path, fields):
    load(Pairs().add(BEGIN, 10).recording).save(tmp_path / "good.db")
    db = serve(edited(tmp_path / "good.db", tmp_path / "bad.db", f"UPDATE _shown SET fields = '{fields}'"), readonly=1)
    with pytest.raises(sqlite3.OperationalError, match="no field 'lock_addr'"):
        spans(db, key="lock_addr")


def test_events_without_samples_have_no_spans(load, either_source):
    assert spans(load(Pairs().add(ENTRY, 10).recording), key="tid,lock_addr") == []


@pytest.mark.parametrize("flags, dropped, message", [(Flag.FREQ, Field(0), "only some of its events"),
                                                     (Flag(0), Field.TIME, "no times")])
def test_events_that_cannot_be_paired(load, either_source, flags, dropped, message):
    events = [Tracepoint(name, config, LAYOUTS[name]) for config, name in enumerate([BEGIN, END], 1)]
    for event in events:
        event.flags |= flags
        event.fields &= ~dropped
    recording = traced(*events)
    recording.sample(period=3, raw=events[0].payload(recording.out, 0, 0))
    with pytest.raises(sqlite3.OperationalError, match=message):
        spans(load(recording))


def test_a_real_program_has_the_calls_of_its_source(serve, either_source):
    db = serve(REAL)
    assert db.rows("""
        SELECT depth, count(*), count(dur), sum(EXISTS (
          SELECT 1 FROM perf_span('probe_server:handle_request', 'probe_server:handle_request__return') r
          WHERE r.utid = p.utid AND r.ts < p.ts AND r.ts + r.dur > p.ts + p.dur))
        FROM perf_span(?, ?) p GROUP BY 1""", ENTRY, RETURN) == [(depth, 48, 48, 48) for depth in range(3)]


def test_lock_waits_equal_perf_lock_contention(serve, either_source):
    require_readable(REAL)
    units = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
    report = run("sh", "-c", 'perf lock contention -f -t -i "$0" 2>&1', REAL)
    expected = {int(tid): (int(count), *(pytest.approx(float(number) * units[unit], abs=units[unit] / 100)
                                         for number, unit in re.findall(r"(\S+) (\S+)", times)))
                for count, times, tid in re.findall(r"^ *(\d+)((?: +[\d.]+ [num]?s){3}) +(\d+) ", report, re.M)}
    rows = serve(REAL).rows("SELECT key ->> 0, count(sample_id), sum(dur), max(dur), avg(dur) "
                            "FROM perf_span(?, ?, 'tid,lock_addr') GROUP BY 1", BEGIN, END)
    assert expected and {tid: tuple(figures) for tid, *figures in rows} == expected
