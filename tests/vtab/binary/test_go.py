"""A stripped Go program has the names and lines of the same one unstripped."""
import os
import re

import pytest

from support import WORKLOADS, go, sweeps
from support.binaries import Binary, library
from support.lines import LINES, recording_of
from support.programs import require, run


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    environment = {**os.environ, "GOTOOLCHAIN": "local", "GOPROXY": "off", "GOCACHE": str(folder / "cache")}

    def build_program(name, link_flags):
        run("go", "build", f"-ldflags=-B 0x{name.encode().hex():0<40.40} {link_flags}", "-o", folder / name,
            WORKLOADS / "tally.go", env=environment)
        return Binary(folder / name)

    return build_program


@pytest.mark.sweep
@pytest.mark.parametrize("link", sweeps.size(["", "-linkmode=external"], quick=[""]))
def test_stripped_equals_unstripped(load, build, link):
    whole, stripped = build("whole", link), build("stripped", f"-s -w {link}")
    assert not any(name.startswith("main.") for name, _ in stripped.symbols)
    listed = [(int(start, 16), int(size, 16), name) for start, size, name
              in re.findall(r"^(\w+) (\w+) [Tt] (.+\..+)$", run("nm", "-S", whole.path), re.M) if int(size, 16)]
    shift = stripped.vaddr - whole.vaddr

    # Up to Go 1.20, the table leaves out the types of a generic function.
    ends = [(address, name) for start, size, name in listed for address in (start, start + size - 1)
            if "[" not in name and not name.startswith(("x_cgo", "_cgo"))]
    db = load(recording_of(stripped, [address + shift for address, _ in ends]))
    assert db.functions() == [name for _, name in ends] and len(ends) > 1000
    assert db.health("symbols") == []

    own = [address for start, size, name in listed if name.startswith("main.")
           for address in range(start, start + size)]
    rows = [row[1:] for row in load(recording_of(stripped, [address + shift for address in own])).rows(LINES)]
    assert rows == [row[1:] for row in load(recording_of(whole, own)).rows(LINES)]
    assert [("main.mix", 6), ("main.stir", 8), ("main.(*book).audit", 13)] in (
        [(name, line) for name, _, line in rows[at:at + 3]] for at in range(len(rows)))


def synthetic(path, source):
    """lld leaves the pointers of a library only in its relocations."""
    require("ld.lld")
    binary = library(path, source, flags=["-fuse-ld=lld"])
    run("strip", path)
    return recording_of(binary, [binary["code"] - binary.base + offset for offset in go.SOURCES])


@pytest.mark.parametrize("version", go.MAGIC)
def test_each_layout(load, either_source, tmp_path, version):
    recording = synthetic(tmp_path / "app", go.program(version))
    db = load(recording)
    assert db.functions() == [sources[-1][0] if sources else "[unknown]" for sources in go.SOURCES.values()]
    assert [row[1:] for row in db.rows(LINES)] == [row for sources in go.SOURCES.values() for row in sources]


def test_a_layout_that_is_not_known_is_reported(load, tmp_path):
    recording = synthetic(tmp_path / "app", go.program(20, magic=0xfffffff2))
    db = load(recording)
    assert set(db.functions()) == {"[unknown]"} and db.rows(LINES) == []
    assert ("app", 1) in db.health("symbols", "subject, advice LIKE '%Go program%'")
