"""A program built with -gsplit-dwarf has the lines and inlined functions of the same one built without."""
import functools
import os
import shutil

import pytest

from support import WORKLOADS
from support.binaries import Binary
from support.lines import in_order, instructions, recording_of
from support.programs import run

SOURCES = [WORKLOADS / "namesakes.cc", WORKLOADS / "frames.c"]
FUNCTIONS = r"(?:checksum|descend|sort_numbers|main|frames_main)[.\w]*"


def build(folder, compiler, *flags):
    """Two units, so that the second starts in the middle of each section."""
    folder.mkdir()
    run(compiler, "-O2", *flags, "-c", SOURCES[0], cwd=folder)
    run(compiler, "-O2", *flags, "-c", SOURCES[1], "-Dmain=frames_main", cwd=folder)
    run("cc", "-Wl,--build-id", "namesakes.o", "frames.o", "-o", "app", cwd=folder)
    return Binary(folder / "app")


def recording(binary, path=None):
    return recording_of(binary, instructions(binary, FUNCTIONS), path)


@pytest.fixture(scope="module")
def unsplit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unsplit")
    return functools.cache(lambda compiler: recording(build(folder / compiler, compiler, "-g")))


def check(db, reference):
    rows = in_order(db)
    assert rows == in_order(reference)
    assert {"mix", "stir"} < {name for _, name, *_ in rows}
    assert db.health("symbols") == []


def pack(packer, folder):
    run(packer, "-o", "app.dwp", "namesakes.dwo", "frames.dwo", cwd=folder)
    for path in folder.glob("*.dwo"):
        path.unlink()


@pytest.mark.parametrize("compiler, flags, packer", [
    ("cc", "-gdwarf-4", "dwp"), ("cc", "-gdwarf-5", None), ("cc", "-gdwarf-5 -gz -fdebug-types-section", None),
    ("clang", "-gdwarf-4 -fsplit-dwarf-inlining", "llvm-dwp"), ("clang", "-gdwarf-5", "llvm-dwp"),
    ("clang", "-gdwarf-5 -gsplit-dwarf=single", None)])
def test_split_equals_unsplit(load, unsplit, tmp_path, compiler, flags, packer):
    samples = recording(build(tmp_path / "build", compiler, "-gsplit-dwarf", *flags.split()))
    reference = load(unsplit(compiler))
    check(load(samples), reference)
    if packer:
        pack(packer, tmp_path / "build")
        check(load(samples), reference)


def test_the_places_that_are_searched(load, unsplit, tmp_path):
    folder, root, reference = tmp_path / "build", tmp_path / "root", load(unsplit("cc"))
    binary = build(folder, "cc", "-gsplit-dwarf", "-gdwarf-4")
    local, remote = recording(binary, tmp_path / "moved/app"), recording(binary, "/srv/app (deleted)")
    folder.rename(tmp_path / "moved")
    check(load(local), reference)
    shutil.copytree(tmp_path / "moved", root / folder.relative_to("/"))
    shutil.copy(tmp_path / "moved/app", root)
    check(load(remote, symfs=root), reference)
    check(load(remote, symfs=tmp_path / "moved"), reference)
    pack("dwp", tmp_path / "moved")
    check(load(remote, symfs=tmp_path / "moved"), reference)
    (tmp_path / "other").mkdir()
    (tmp_path / "moved").rename(tmp_path / "other/srv")
    check(load(remote, symfs=tmp_path / "other"), reference)


def test_a_file_that_cannot_be_used_costs_only_its_inlined_functions(load, tmp_path):
    folder = tmp_path / "build"
    samples, dwo = recording(build(folder, "cc", "-gsplit-dwarf", "-gdwarf-4")), folder / "frames.dwo"
    lines = load(samples).rows("SELECT function, source_file, line FROM perf_script")

    def check_cause(subject, words):
        db = load(samples)
        assert db.rows("SELECT function, source_file, line FROM perf_script") == lines
        names = {name for _, name, *_ in in_order(db)}
        assert "(anonymous namespace)::Parser::run" in names and "mix" not in names
        assert db.health("symbols", f"subject, advice LIKE '%{words}%'") == [(subject, 1)]

    dwo.write_bytes(dwo.read_bytes()[:900])
    check_cause("frames.dwo", "damaged")
    dwo.unlink()
    check_cause("app", "a .dwo file of it is missing")
    os.mkfifo(dwo)
    check_cause("app", "a .dwo file of it is missing")
    dwo.unlink()
    run("cc", "-O1", "-gsplit-dwarf", "-gdwarf-4", "-c", SOURCES[1], cwd=folder)
    check_cause("frames.dwo", "the build that ran")
    pack("dwp", folder)
    check_cause("app.dwp", "the build that ran")


def test_rust(load, tmp_path):
    def rows(kind):
        run("rustc", "-O", "-g", f"-Csplit-debuginfo={kind}", "-o", tmp_path / kind, WORKLOADS / "ledger.rs")
        binary = Binary(tmp_path / kind)
        audit, = (address for name, address in binary.symbols if "audit" in name)
        return in_order(load(recording_of(binary, range(audit, audit + 64))))

    packed = rows("packed")
    assert packed == rows("off") and "ledger::ledger::mix" in {name for _, name, *_ in packed}
