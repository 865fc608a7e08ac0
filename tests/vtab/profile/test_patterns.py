"""Which files merge=1 opens, and what it does about those that are damaged, changed or many."""
import os
import resource
import sqlite3
from urllib.parse import quote

import pytest

from support.perfdata import Recording
from support.perffile import file_bytes


def content(host="testhost", samples=1):
    recording = Recording()
    recording.describe(hostname=host)
    for _ in range(samples):
        recording.sample([0x10])
    return file_bytes(recording)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, whose own name would be a pattern."""
    path = tmp_path / "runs [1]"
    path.mkdir()
    for name in "a.1", "a.2", "b 1", "c[1]", "c1":
        (path / name).write_bytes(content(name))
    (path / "link").symlink_to("a.2")
    os.link(path / "a.1", path / "same")
    monkeypatch.chdir(path)
    return path


@pytest.mark.parametrize("way", ["function", "uri"])
@pytest.mark.parametrize("lines, names", [
    ("a.*", ["a.1", "a.2"]), ("a.[2-9]", ["a.2"]), ("c1\na.?", ["a.1", "a.2", "c1"]),
    ("a.2\r\na.1\r\n", ["a.1", "a.2"]), ("a.2\n\n \t\r\nb*\n", ["a.2", "b 1"]), ("b 1", ["b 1"]),
    ("c[1]", ["c[1]"]), ("c[12]", ["c1"]), ("c\\[*", ["c[1]"]),
    ("a.1\na.*\n./a.1", ["a.1", "a.2"]), ("link\nsame\na.*", ["a.1", "a.2"]), ("link", ["link"])])
def test_lines_and_patterns(db, folder, way, lines, names):
    if way == "uri":
        db.execute("ATTACH ? AS perf", [f"file:{quote(lines)}?vfs=perf&merge=1"])
    else:
        assert db.attach(lines, merge=1) == len(names)
    assert db.rows("SELECT id, path FROM perf_file") == [(n, str(folder / name)) for n, name in enumerate(names)]


@pytest.mark.parametrize("lines, message", [("a.*\nz*", r"no file matches 'z\*'"), ("a.3", "no file matches 'a.3'"),
                                            ("\n \n", "was given no file")])
def test_no_match(db, folder, lines, message):
    with pytest.raises(sqlite3.OperationalError, match=message):
        db.attach(lines, merge=1)
    assert db.schemas() == []


def test_without_merge_a_path_is_no_pattern(db, folder):
    with pytest.raises(sqlite3.OperationalError, match=r"cannot open '.*a\.\*'"):
        db.attach("a.*")


def test_a_link_to_nothing_is_named(db, folder):
    (folder / "a.3").symlink_to("gone")
    with pytest.raises(sqlite3.OperationalError, match=r"cannot open '.*a\.3'"):
        db.attach("a.*", merge=1)
    assert db.attach("a.*", merge=1, salvage=1) == 2


def with_bad_record():
    recording = Recording()
    recording.sample([0x10])
    recording.records.append(bytes(8))
    recording.sample([0x10])
    return file_bytes(recording)


@pytest.mark.parametrize("damaged, kept", [
    (b"", 0), (b"some notes on the runs", 0), (content()[:50], 0), (content(samples=3)[:-10], 3),
    (with_bad_record(), 1), (b"SQLite format 3\0" + bytes(200), 0)],
    ids=["empty", "text", "header", "features", "record", "database"])
@pytest.mark.parametrize("name", ["a.0", "a.15"])
def test_a_damaged_file(db, folder, damaged, kept, name):
    (folder / name).write_bytes(damaged)
    with pytest.raises(sqlite3.OperationalError, match=f"/{name}'"):
        db.attach("a.*", merge=1)
    assert db.attach("a.*", merge=1, salvage=1) == 2 + kept
    assert db.health("truncated", "subject") == [(str(folder / name),)]
    assert dict(db.rows("SELECT path, samples FROM perf_file")) == {
        str(folder / "a.1"): 1, str(folder / "a.2"): 1, str(folder / name): kept}
    db.rows("SELECT perf_save('kept.db')")
    db.attach("kept.db", "kept", readonly=1)
    assert db.rows("SELECT * FROM kept.perf_file") == db.rows("SELECT * FROM perf.perf_file")


def test_nothing_to_salvage(db, folder):
    for name in "a.1", "a.2":
        (folder / name).write_bytes(b"")
    with pytest.raises(sqlite3.OperationalError, match="none of the files can be read.*a.1' is empty"):
        db.attach("a.*", merge=1, salvage=1)


@pytest.mark.parametrize("change, message", [
    (lambda path: path.write_bytes(content(samples=2)), "changed while it was read"),
    (lambda path: os.replace("c1", path), "changed while it was read"), (os.unlink, "No such file")],
    ids=["rewritten", "replaced", "removed"])
def test_a_file_that_changes_after_its_header_was_read(db, folder, change, message):
    db.execute("ATTACH 'file:a.*?vfs=perf&merge=1' AS perf")
    assert db.column("SELECT name FROM perf_event") == ["cycles"]
    change(folder / "a.2")
    for _ in range(2):
        with pytest.raises(sqlite3.OperationalError, match=f"a.2'.*{message}"):
            db.rows("SELECT * FROM perf_sample")


@pytest.mark.parametrize("runs", [1, 1000], ids=["one run", "many runs"])
def test_a_thousand_files_need_few_descriptors(db, tmp_path, runs):
    recording = Recording()
    for n in range(1000):
        recording.cmdline("perf", "record", "--switch-output", str(n % runs))
        recording.records.clear()
        recording.sample([0x10], period=n)
        (tmp_path / f"{n:03}.data").write_bytes(file_bytes(recording))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, os.listdir("/proc/self/fd"))) + 8, limits[1]))
    try:
        db.attach(tmp_path / "*.data", merge=1)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert db.rows("SELECT count(DISTINCT utid), sum(period = perf_file_id(id)) FROM perf_sample") == [(runs, 1000)]
