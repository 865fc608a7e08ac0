"""Newer layouts of a sample, and containers that are not quite as perf wrote them."""
import sqlite3

import pytest

from support.layouts import SAMPLES, known_recording, samples_of
from support.perfabi import Branch, Field
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, BranchEntry, Event
from support.perffile import file_bytes, pipe_bytes, write_directory


def test_branch_counters_follow_the_branches_of_the_whole_group(load):
    fields = BASIC_FIELDS | Field.BRANCH_STACK | Field.WEIGHT
    leader, member, alone = (Event(name, config=config, fields=fields, branch_type=Branch.ANY)
                             for config, name in enumerate(["leader", "member", "alone"]))
    member.branch_type |= Branch.COUNTERS
    recording = Recording(leader, member, alone)
    recording.groups([leader, member])
    leader.branch_type |= Branch.COUNTERS  # only to lay its sample out as the kernel does
    for weight, event in enumerate(recording.events, 70):
        recording.sample(event=event, branches=[BranchEntry(0x10, 0x20)] * 2, weight=weight)
    leader.branch_type = Branch.ANY
    assert load(recording).column("SELECT mem_weight FROM perf_sample") == [70, 71, 72]


@pytest.mark.parametrize("which", ["regs_user", "regs_intr"])
def test_fields_after_vector_registers(load, which):
    event = Event(fields=BASIC_FIELDS | Field[which.upper()] | Field.PHYS_ADDR, **{f"{which}_mask": 1})
    recording = Recording(event, attr_size=176)
    vectors_and_predicates = [2, 4, 3, 1, *range(2 * 4 + 3 * 1)]
    recording.sample(phys_addr=77, **{which: [0xabcdef, *vectors_and_predicates]})
    recording.records[0] = recording.records[0].replace(recording.out.words(2, 0xabcdef),
                                                        recording.out.words(2 | 4, 0xabcdef))
    recording.sample(phys_addr=78, **{which: [0xabcdef]})
    assert load(recording).column("SELECT perf_sample_field(id, 'phys_addr') FROM perf_sample") == [77, 78]


@pytest.mark.parametrize("name", ["threads", "threads/data"])
def test_a_missing_number_in_a_directory(db, tmp_path, name):
    folder = tmp_path / "threads"
    write_directory(known_recording(), folder, parts=3)
    (folder / "data.2").rename(folder / "data.12")
    (folder / "data.0").rename(folder / "data.5")
    for other in "data.1.old", "data.01", "data.", "notes.7":
        (folder / other).write_text("no records")
    db.attach(tmp_path / name)
    assert samples_of(db) == SAMPLES
    (advice,), = db.health("truncated", "advice")
    assert "lacks its part data.0" in advice


@pytest.mark.parametrize("stray", [b"\n", bytes(3), bytes(8), bytes(40), b"\xff" * 7, b"\1\xfe" * 9, b"Terminated\n"])
def test_stray_bytes_after_a_pipe(load, stray):
    db = load(pipe_bytes(known_recording()) + stray)
    assert samples_of(db) == SAMPLES
    (advice,), = db.health("truncated", "advice")
    assert f" {len(stray)} bytes were dropped" in advice


def test_much_more_than_stray_bytes_is_refused(load):
    recording = known_recording()
    with pytest.raises(sqlite3.Error, match="salvage=1"):
        load(pipe_bytes(recording) + bytes(8) + b"".join(recording.records))
    recording.records.append(bytes(3))
    with pytest.raises(sqlite3.Error, match="salvage=1"):
        load(file_bytes(recording))
