"""A selection gives the same whether it is a bitmap or a list, and whether it is small or most of the profile."""
import sqlite3
import struct

import pytest

from support.perfdata import Recording


@pytest.fixture
def numbered(load):
    """Each sample's period is its id plus 1, and two samples that follow each other share a stack."""
    recording = Recording()
    recording.mmap("/lib/a.so", 0x10000, 0x10000)
    for index in range(400):
        recording.sample([0x10010 + index // 2, 0x10008, 0x10004], period=index + 1)
    return load(recording)


@pytest.mark.parametrize("ids", [[5], [8, 9], [3, 4, 10, 11, 12, 40], [0, 399], range(7, 400, 3)])
def test_the_streams_of_a_selection(numbered, ids):
    selection = numbered.value("SELECT perf_selection(value) FROM json_each(?)", str(list(ids)))
    periods = {}
    for index in ids:
        periods[index // 2] = periods.get(index // 2, 0) + index + 1
    assert numbered.column("SELECT period FROM perf_stream(?)", selection) == sorted(periods.values(), reverse=True)
    assert len(selection) <= min(8 + 4 * len(ids), 13 + 400 // 8)


@pytest.mark.parametrize("count, first, bits, message", [
    (1, 0, b"", "not a selection"), (3, 0, b"\3", "not a selection"), (1, 0, b"\1\0", "not a selection"),
    (2, 2**32 - 1, b"\3", "not a selection"), (2, 399, b"\3", "has sample 400")])
def test_a_bad_bitmap_is_refused(numbered, count, first, bits, message):
    with pytest.raises(sqlite3.Error, match=message):
        numbered.rows("SELECT * FROM perf_report(?)", b"SELb" + struct.pack("<II", count, first) + bits)


def test_the_utid_of_a_tid_that_was_reused_often(load):
    recording = Recording()
    for _ in range(300):
        recording.fork(tid=7)
        recording.sample([0x1000], tid=7)
        recording.exit(tid=7)
    assert load(recording).rows("SELECT count(DISTINCT utid), sum(perf_utid(7, ts) = utid) FROM perf_sample") == [
        (300, 300)]
