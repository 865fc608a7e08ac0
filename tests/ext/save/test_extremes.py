"""Saving deep stacks and very many counters."""
import os
import sqlite3

import pytest

from support.perfabi import Field, Read
from support.perfdata import KERNEL_TEXT, Recording
from support.perfevent import BASIC_FIELDS, Event, Reading


def test_a_deep_stack_has_the_hash_of_its_text(load, connect, tmp_path):
    """A scan computes each hash from its parent's, while a lookup computes one from the stack's text."""
    recording = Recording()
    recording.kernel_mmap()
    recording.mmap("/lib/a-library-with-a-long-name.so", 0x1000, 0x1000)
    for depth in range(1, 200):
        recording.sample([0x1010] + [0x1020] * depth, [KERNEL_TEXT + 8] * (depth % 2))
    db, saved = load(recording), connect()
    saved.attach(db.save(tmp_path / "saved.db"))
    for callsite in range(0, db.value("SELECT count(*) FROM perf_stack"), 23):
        for query in ["SELECT stack, stack_hash FROM perf_stack WHERE callsite_id = ?",
                      "SELECT * FROM perf_frame WHERE callsite_id = ? ORDER BY depth"]:
            assert saved.rows(query, callsite) == db.rows(query, callsite)
    assert saved.value("SELECT count(*) FROM _run") < 2 * 200


@pytest.mark.parametrize("count", [1987, 1988])
def test_the_limit_on_counters(load, tmp_path, count):
    events = [Event(f"c{index}", config=index, fields=BASIC_FIELDS | Field.READ, read_format=Read.ID)
              for index in range(count)]
    recording = Recording(*events)
    recording.sample([0x1000], readings=[Reading(5, events[0].ids[0])])
    db = load(recording)
    if count == 1987:
        db.attach(db.save(tmp_path / "saved.db"), "saved", readonly=1)
        assert db.rows("SELECT c0 FROM saved.perf_sample_counters") == db.rows("SELECT c0 FROM perf_sample_counters")
    else:
        with pytest.raises(sqlite3.Error, match="at most 1987 different counters"):
            db.save(tmp_path / "saved.db")
        assert os.listdir(tmp_path) == ["perf0.data"]
