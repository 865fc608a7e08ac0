"""Each kind of bad file has its own message, and salvage=1 reads what is whole."""
import contextlib
import gzip
import os
import random
import sqlite3

import pytest

from support import sweeps
from support.layouts import EVERY_FIELD, FULL_EVENT, SAMPLES, known_recording, samples_of
from support.perfabi import Record
from support.perfdata import Recording
from support.perffile import file_bytes, pipe_bytes, write_directory

NOBODY = 65534
RECORDING = known_recording()
WHOLE, PIPE, KILLED = file_bytes(RECORDING), pipe_bytes(RECORDING), file_bytes(RECORDING, finished=False)

BAD_FILES = {
    "missing": (None, ["No such file"]),
    "empty": (b"", ["is empty"]),
    "gzip": (gzip.compress(WHOLE), ["gunzip"]),
    "text": (b"These are words, and no recording.\n" * 9, ["not a perf.data"]),
    "elf": (b"\x7fELF" + bytes(200), ["not a perf.data"]),
    "cut-in-header": (WHOLE[:50], ["truncated"]),
    "cut-in-data": (WHOLE[:len(KILLED) - 5], ["truncated", "salvage=1"]),
    "cut-in-features": (WHOLE[:-5], ["truncated", "salvage=1"]),
    "cut-pipe": (PIPE[:-5], ["truncated", "salvage=1"]),
    "killed": (KILLED, ["did not finish", "salvage=1"]),
}


@contextlib.contextmanager
def unprivileged():
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


def read_everything(db):
    return [db.rows(f"SELECT * FROM {table}") for table in db.plain_tables()]


@pytest.fixture(params=BAD_FILES)
def bad_file(request, tmp_path):
    """The path of a bad file, and the words that its message must have."""
    content, words = BAD_FILES[request.param]
    path = tmp_path / "bad.data"
    if content is not None:
        path.write_bytes(content)
    return path, [str(path), *words]


def test_perf_attach_fails_at_once(db, bad_file):
    path, words = bad_file
    with pytest.raises(sqlite3.Error) as failure:
        db.attach(path)
    assert [word for word in words if word not in str(failure.value)] == [], failure.value
    assert db.schemas() == []


def test_after_attach_every_query_fails(db, bad_file):
    path, words = bad_file
    db.execute(f"ATTACH 'file:{path}?vfs=perf' AS p")
    for table in "perf_sample", "perf_report", "perf_sample":
        with pytest.raises(sqlite3.Error) as failure:
            db.rows(f"SELECT * FROM p.{table}")
        assert [word for word in words if word not in str(failure.value)] == [], failure.value
    db.execute("DETACH p")


def test_an_unreadable_file(db, tmp_path):
    (tmp_path / "secret.data").write_bytes(WHOLE)
    (tmp_path / "secret.data").chmod(0)
    with unprivileged(), pytest.raises(sqlite3.Error, match="secret.data.*Permission denied"):
        db.attach(tmp_path / "secret.data")


def test_a_directory_that_is_no_recording(db, tmp_path):
    with pytest.raises(sqlite3.Error, match=tmp_path.name):
        db.attach(tmp_path)


@pytest.mark.parametrize("content, kept", [
    (WHOLE[:len(KILLED) - 5], -1), (WHOLE[:len(KILLED) - len(RECORDING.records[-1])], -1), (WHOLE[:-5], None),
    (PIPE[:-5], -1), (KILLED, None), (KILLED[:-5], -1), (KILLED + bytes(64), None),
    (file_bytes(RECORDING, Record.COMPRESSED, finished=False), None)],
    ids=["in-record", "between-records", "in-features", "pipe", "killed", "killed-in-record", "killed-zeros", "zstd"])
def test_salvage(load, content, kept):
    db = load(content, salvage=1)
    assert samples_of(db) == SAMPLES[:kept]
    assert len(db.health("truncated")) == 1


def test_salvage_of_a_whole_file_reports_nothing(load):
    db = load(WHOLE, salvage=1)
    assert samples_of(db) == SAMPLES
    assert db.health("truncated") == []


def test_a_truncated_part_of_a_directory(db, tmp_path):
    write_directory(RECORDING, tmp_path / "threads", parts=1)
    os.truncate(tmp_path / "threads/data.0", (tmp_path / "threads/data.0").stat().st_size - 5)
    with pytest.raises(sqlite3.Error, match="truncated"):
        db.attach(tmp_path / "threads")
    db.attach(tmp_path / "threads", salvage=1)
    assert samples_of(db) == SAMPLES[:-1]


@pytest.mark.parametrize("damage", [
    lambda recording: recording.records.append(recording.out.pack("IHH", Record.SAMPLE, 0, 0)),
    lambda recording: recording.add(Record.SAMPLE, recording.out.words(recording.events[0].ids[0], 0x10)),
    lambda recording: recording.add(Record.SAMPLE, recording.records[0][8:-8] + recording.out.words(2**61)),
    lambda recording: recording.add(Record.FORK, bytes(8)),
    lambda recording: recording.add(Record.COMPRESSED, b"these bytes are not zstd")],
    ids=["size-0", "short-sample", "endless-chain", "short-fork", "bad-zstd"])
def test_a_damaged_record_is_an_error_and_not_a_shorter_answer(load, damage):
    recording = Recording()
    recording.sample()
    damage(recording)
    recording.sample()
    with pytest.raises(sqlite3.Error, match=r"perf0\.data"):
        load(recording)


@pytest.mark.parametrize("encode", [file_bytes, pipe_bytes])
def test_salvage_at_any_length_gives_the_first_samples(db, tmp_path, encode):
    content, counts = encode(RECORDING), [0]
    for length in range(0, len(content), 37):
        (tmp_path / "cut.data").write_bytes(content[:length])
        try:
            counts.append(db.attach(tmp_path / "cut.data", salvage=1))
        except sqlite3.Error:
            assert counts[-1] == 0
        else:
            assert samples_of(db) == SAMPLES[:counts[-1]]
            db.value("SELECT perf_detach('perf')")
    assert counts == sorted(counts) and counts[-1] >= len(SAMPLES) - 1


@pytest.mark.sweep
@pytest.mark.parametrize("encode", [file_bytes, pipe_bytes])
@pytest.mark.parametrize("compression", [None, Record.COMPRESSED2])
def test_random_damage_gives_rows_or_a_message(db, tmp_path, encode, compression):
    recording = known_recording(EVERY_FIELD, FULL_EVENT)
    del recording.records[8:]
    recording.cmdline("perf", "record")
    recording.groups(recording.events)
    recording.build_id("/missing/server", bytes(range(20)))
    original, chance = encode(recording, compression), random.Random(3)
    for _ in range(sweeps.size(200, quick=40)):
        content = bytearray(original)
        for _ in range(chance.randrange(1, 6)):
            content[chance.randrange(len(content))] = chance.choice([0, 1, 0x7f, 0x80, 0xff])
        (tmp_path / "damaged.data").write_bytes(content)
        try:
            count = db.attach(tmp_path / "damaged.data", salvage=chance.randrange(2))
        except sqlite3.Error as error:
            assert "damaged.data" in str(error)
        else:
            assert db.value("SELECT count(*) FROM perf_sample") == count
            read_everything(db)
            db.value("SELECT perf_detach('perf')")


def test_a_file_that_is_emptied_while_attached(connect, tmp_path):
    path = tmp_path / "perf.data"
    path.write_bytes(WHOLE)
    early, late = connect(), connect()
    early.attach(path)
    late.attach(path)
    expected = read_everything(early)
    os.truncate(path, 0)
    assert read_everything(late) == expected
