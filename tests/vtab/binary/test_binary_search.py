"""Which file gives a mapping its symbols, and what perf_health says when none does."""
import os
import shutil

import pytest

from support.binaries import function, library
from support.perfdata import Recording
from support.perffile import file_bytes, pipe_bytes
from support.programs import run


def build(path, name="wanted", flags=()):
    return library(path, function(name, binding="local"), flags=flags)


def place(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)


def under(root, path):
    return root / path.relative_to("/")


def recording_of(binary, path=None, sized=True):
    recording = Recording()
    recording.build_id(path or binary.path, binary.build_id, sized=sized)
    binary.map(recording, path)
    recording.sample([binary["wanted"]])
    return recording


def assert_unresolved(db, reason):
    assert db.functions() == ["[unknown]"]
    (module, samples, advice), = db.health("symbols", "subject, samples, advice")
    assert (module, samples) == ("libapp.so", 1)
    assert reason in advice


@pytest.fixture
def binary(tmp_path):
    return build(tmp_path / "lib/libapp.so")


@pytest.fixture
def debug_file(binary, tmp_path):
    """Strips the binary, and holds its symbols."""
    path = tmp_path / "libapp.so.debug"
    run("objcopy", "--only-keep-debug", binary.path, path)
    run("strip", binary.path)
    return path


def test_the_recorded_path(load, binary):
    db = load(recording_of(binary))
    assert db.functions() == ["wanted"]
    assert db.health("symbols") == []
    assert db.value("SELECT build_id FROM stack_profile_mapping WHERE name = ?", str(binary.path)) == (
        binary.build_id.hex())


def test_missing(load, binary):
    binary.path.unlink()
    assert_unresolved(load(recording_of(binary)), "missing")


def test_stripped(load, binary, debug_file):
    assert_unresolved(load(recording_of(binary)), "stripped")


@pytest.mark.parametrize("encode", [file_bytes, pipe_bytes])
def test_rebuilt(load, binary, encode):
    build(binary.path, "impostor")
    assert_unresolved(load(encode(recording_of(binary))), "build id")


def test_a_build_id_in_the_mmap_record_tells_two_builds_at_one_path_apart(load, binary):
    recording = Recording()
    for version in binary, build(binary.path, "rebuilt"):
        version.map(recording, build_id=version.build_id)
        recording.sample([binary["wanted"]])
    assert load(recording).functions() == ["[unknown]", "rebuilt"]


@pytest.mark.parametrize("sized", [True, False], ids=["sized", "padded"])
def test_a_short_build_id(load, tmp_path, sized):
    binary = build(tmp_path / "libapp.so", flags=["-Wl,--build-id=0x0123456789abcdef"])
    assert load(recording_of(binary, sized=sized)).functions() == ["wanted"]


def test_a_deleted_file_whose_build_id_is_still_there(load, binary):
    assert load(recording_of(binary, f"{binary.path} (deleted)")).functions() == ["wanted"]


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.touch(),
                                  lambda path: path.write_bytes(b"\x7fELF\2\1\1" + b"\xff" * 200)],
                         ids=["fifo", "directory", "empty", "damaged"])
def test_something_else_at_the_path(load, binary, make):
    binary.path.unlink()
    make(binary.path)
    assert load(recording_of(binary)).functions() == ["[unknown]"]


def test_the_build_id_cache_outlives_a_rebuild(load, binary, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    run("perf", "buildid-cache", "--add", binary.path)
    build(binary.path, "impostor")
    assert load(recording_of(binary)).functions() == ["wanted"]


def test_a_debug_file_in_the_build_id_cache(load, binary, debug_file, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    digits = binary.build_id.hex()
    place(debug_file, tmp_path / ".debug/.build-id" / digits[:2] / digits[2:] / "debug")
    assert load(recording_of(binary)).functions() == ["wanted"]


def test_symfs_comes_first(load, binary, tmp_path):
    build(under(tmp_path / "root", binary.path), "from_symfs")
    recording = Recording()
    binary.map(recording)
    recording.sample([binary["wanted"]])
    assert load(recording, symfs=tmp_path / "root").functions() == ["from_symfs"]


def test_a_wrong_build_under_symfs_is_passed_over(load, binary, tmp_path):
    build(under(tmp_path / "root", binary.path), "impostor")
    assert load(recording_of(binary), symfs=tmp_path / "root").functions() == ["wanted"]


@pytest.mark.parametrize("where", [".build-id/{head}/{tail}.debug", "opt/libapp.so.debug", "opt/libapp.so"])
def test_usr_lib_debug(load, binary, debug_file, tmp_path, where):
    root, digits = tmp_path / "root", binary.build_id.hex()
    place(binary.path, root / "opt/libapp.so")
    place(debug_file, root / "usr/lib/debug" / where.format(head=digits[:2], tail=digits[2:]))
    assert load(recording_of(binary, "/opt/libapp.so"), symfs=root).functions() == ["wanted"]
