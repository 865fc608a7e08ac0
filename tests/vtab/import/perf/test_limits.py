"""Files that end early or claim too much."""
import contextlib
import itertools
import sqlite3
import struct

import pytest

from support import sweeps, world
from support.perfabi import Record
from support.perfdata import Recording
from support.perfevent import Event
from support.perffile import file_bytes, pipe_bytes, zstd_pieces

SAMPLES = "SELECT ts, cpu, ip, period, event_id FROM perf_sample"
HUGE = [2**31 - 1, 2**32 - 1, 2**40, 2**63, 2**64 - 1]
CAP = 256 << 20


@pytest.fixture
def capped(db, sqlite_library):
    sqlite_library.sqlite3_hard_heap_limit64(CAP)
    yield db
    sqlite_library.sqlite3_hard_heap_limit64(0)
    sqlite_library.sqlite3_soft_heap_limit64(0)


def samples_or_none(db, path, content, **options):
    """Any failure must name the file, so one for lack of memory is not let through."""
    path.write_bytes(content)
    try:
        db.attach(path, **options)
    except sqlite3.Error as error:
        assert path.name in str(error)
        return None
    with contextlib.closing(db.execute(SAMPLES)) as cursor:
        rows = cursor.fetchall()
    db.execute("SELECT perf_detach()")
    return rows


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["perf.data", "packed.data"])
def test_every_prefix(db, small_world, tmp_path, name):
    content, path = (small_world / name).read_bytes(), tmp_path / "cut.data"
    options = dict(kallsyms=small_world / "kallsyms.txt")
    whole, counts = samples_or_none(db, path, content, **options), set()
    for size in sweeps.some(range(len(content)), 400):
        strict = samples_or_none(db, path, content[:size], **options)
        salvaged = samples_or_none(db, path, content[:size], salvage=1, **options) or []
        assert salvaged == whole[:len(salvaged)]
        assert strict is None or (name == "packed.data" and strict == salvaged)  # a pipe may end after any record
        counts.add(len(salvaged))
    assert len(counts) > 2


@pytest.mark.sweep
@pytest.mark.parametrize("encode", [file_bytes, pipe_bytes])
def test_a_huge_count_anywhere_takes_no_memory(capped, tmp_path, encode):
    recording = world.schedule()
    del recording.records[2:]
    content = encode(recording)
    patches = list(itertools.product(range(0, len(content) - 8, 4), HUGE))
    tried, refused = sweeps.some(patches, 250), 0
    for at, value in tried:
        patched = content[:at] + struct.pack("<Q" if value >> 32 else "<I", value)
        refused += samples_or_none(capped, tmp_path / "huge.data", patched + content[len(patched):]) is None
    assert refused > 100 * len(tried) / len(patches)


@pytest.mark.parametrize("kind", ["samples", "bytes"])
def test_a_compression_bomb(capped, tmp_path, kind):
    recording = Recording()
    recording.sample() if kind == "samples" else recording.add(9999, bytes(65000))
    record = recording.records.pop()
    block = record * (2**22 // len(record))
    *start, again = zstd_pieces(block * 3, len(block))
    for piece in [*start, *[again] * 300]:
        recording.add(Record.COMPRESSED, piece)
    (tmp_path / "bomb.data").write_bytes(file_bytes(recording))
    with pytest.raises(sqlite3.Error, match="bomb.data.*unpacks to more.*limit"):
        capped.attach(tmp_path / "bomb.data")


def test_too_many_events(load):
    recording = Recording()
    attr = recording.out.record(Record.ATTR, recording.attr(Event()))
    with pytest.raises(sqlite3.Error, match="65535 events"):
        load(pipe_bytes(recording) + attr * 65535)


def test_the_deepest_stack_that_a_record_holds(load):
    recording = Recording()
    recording.sample(user=range(16, 8196))
    assert load(recording).rows("SELECT count(*), max(depth) FROM perf_frame WHERE callsite_id = "
                                "(SELECT callsite_id FROM perf_sample)") == [(8180, 8179)]
